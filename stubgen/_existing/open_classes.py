"""Types the results whose class has subclasses, in a package that was written without checkers.

Its users treat such a value as the subclass that they know it to be. A class that also derives from
`Any` has the members of the declared class, lets any other pass, and is accepted anywhere.
"""

from collections.abc import Collection, Mapping

from .._emit.classes import ANY
from .._emit.scope import Scope, stacked_imports
from .._emit.stubs import paragraphs
from .._layout import OPEN
from .._model import Hint, Registry
from .._names import is_under, unused

_QUIET = ["# mypy: ignore-errors", "# pyright: basic, reportGeneralTypeIssues=false"]
_DOC = '"""Each class stands for a value of the class of its name, or of any subclass."""'


def choose(registry: Registry, packages: Collection[str]) -> dict[str, Hint]:
    """Return the open class of each type key that needs one."""
    bases = {base for key, cls in registry.classes.items() for base in cls.ancestors - {key}}
    chosen: dict[str, Hint] = {}
    for key in sorted(bases & registry.classes.keys()):
        cls = registry.classes[key].hint
        homes = [package for package in packages if is_under(cls.module, package)]
        if homes and registry.is_clients(key) and not registry.is_enum(key):
            name = unused(cls.name, {hint.name for hint in chosen.values()})
            chosen[key] = Hint(f"{homes[0]}.{OPEN}", name)
    return chosen


def text(registry: Registry, chosen: Mapping[str, Hint], package: str) -> str:
    """Return the package's module of open classes, or nothing if it has none."""
    names = {key: hint.name for key, hint in chosen.items() if hint.module == f"{package}.{OPEN}"}
    scope = Scope(f"{package}.{OPEN}", names.values())
    lines = [
        f"class {name}({scope.text(registry.classes[key].hint)}, {scope.text(ANY)}): ..."
        for key, name in names.items()
    ]
    return paragraphs(_QUIET, [_DOC], stacked_imports(scope.imports), lines) if lines else ""
