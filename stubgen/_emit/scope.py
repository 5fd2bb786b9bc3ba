"""Spells annotations in one module, and records the imports that they need."""

from collections.abc import Iterable, Mapping

from .._model import Hint
from .._names import relative, unused

Origin = tuple[str, str]
"""A module, and a name in it."""


class Scope:
    def __init__(
        self,
        module: str,
        defined: Iterable[str] = (),
        members: Iterable[str] = (),
        imported: Mapping[str, Origin] | None = None,
    ) -> None:
        """Avoid the names `defined` in the module and the `members` of its classes.

        `imported` holds the names that the module's own text already imports.
        """
        self._module = module
        self._members = set(members)
        self._taken = {*defined, *self._members, *(imported or {})}
        self._names = {
            origin: name for name, origin in (imported or {}).items() if name not in self._members
        }
        self._texts: dict[Hint, str] = {}
        self.imports: dict[str, Origin] = {}
        self.any_name_may_be_taken = False
        """Whether a star import brings public names that are unknown here."""

    def name(self, module: str, name: str) -> str:
        """Return how this module can refer to a name from another, or from itself."""
        if (module, name) not in self._names:
            self._names[module, name] = self._bind(module, name)
        return self._names[module, name]

    def _bind(self, module: str, name: str) -> str:
        if module == self._module and name not in self._members:
            return name
        local = name
        if local in self._taken or self.any_name_may_be_taken:
            local = "_" + name.lstrip("_")
        if local in self._taken:
            words = (word.strip("_") for word in module.split(".") if word != "_ffi_types")
            local = unused("_".join(["", *words, name]), self._taken)
        self._taken.add(local)
        if (module, local) != ("builtins", name):
            self.imports[local] = (module, name)
        return local

    def relative_imports(self) -> list[str]:
        """Write the imports of a generated package's stub."""
        imports = self.imports.items()
        return stacked_imports({n: (relative(m, self._module), name) for n, (m, name) in imports})

    def text(self, hint: Hint) -> str:
        if hint not in self._texts:
            self._texts[hint] = self._spell(hint)
        return self._texts[hint]

    def _spell(self, hint: Hint) -> str:
        args = list(map(self.text, hint.args))
        if hint.module:
            name = self.name(hint.module, hint.name)
            return f"{name}[{', '.join(args)}]" if args else name
        if hint.name == "|":
            return " | ".join(args)
        return f"[{', '.join(args)}]" if hint.name == "[]" else hint.name


def import_lines(imports: Mapping[str, Origin], indent: str = "    ") -> list[str]:
    """Write imports, those of the standard library first. An origin with no module is a module."""
    groups: dict[str, list[str]] = {}
    for local, (module, name) in sorted(imports.items(), key=lambda item: (item[1], item[0])):
        groups.setdefault(module, []).append(name if local == name else f"{name} as {local}")
    lines = [f"import {item}" for item in groups.pop("", [])]
    for module in sorted(groups, key=_rank):
        lines += _wrapped(f"from {module} import ", groups[module], indent)
    return lines


def stacked_imports(imports: Mapping[str, Origin]) -> list[str]:
    """The same with a line for each name, so that branches which add one can merge."""
    order = sorted(imports, key=lambda name: (_rank(imports[name][0]), imports[name], name))
    return [line for name in order for line in import_lines({name: imports[name]})]


def _rank(module: str) -> tuple[bool, bool]:
    return module.split(".")[0] not in _STANDARD, module.startswith(".")


# Fixed, rather than taken from the interpreter, so that every Python writes the same file.
_STANDARD = frozenset({"builtins", "collections", "ctypes", "os", "typing"})

WIDTH = 100


def _wrapped(start: str, items: list[str], indent: str = "    ") -> list[str]:
    line = start + ", ".join(items)
    if len(line) <= WIDTH:
        return [line]
    return [start + "(", *(f"{indent}{item}," for item in items), ")"]
