"""Learns from imported packages where the registry's functions live in Python."""

import ast
import functools
import importlib
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from tvm_ffi import core, registry

from .. import _header
from .._errors import StubError
from .._existing import sources
from .._model import Binding
from .._names import by_prefix, is_under, split

_BINDERS = ("init_ffi_api", "register_object", "c_class")


def import_binding_modules(package: str, announce: Callable[[str], None]) -> list[str]:
    """Import the submodules that bind functions or classes. Return those that failed, with why."""
    failed = []
    for folder in getattr(sys.modules.get(package), "__path__", []):
        for name, file in sources.modules(package, Path(folder)):
            if name not in sys.modules and _binds(file):
                announce(f"importing {name}")
                try:
                    importlib.import_module(name)
                except BaseException as error:  # A script may exit, and a test may skip itself.
                    failed.append(f"{name} ({type(error).__name__})")
    return failed


def _binds(file: Path) -> bool:
    source = file.read_bytes()
    if not any(word.encode() in source for word in _BINDERS) or _header.read(file):
        return False
    try:
        statements = sources.parse(file).body
    except StubError:
        return False
    values = [node.value for node in statements if isinstance(node, ast.Expr)]
    values += [d for n in statements if isinstance(n, ast.ClassDef) for d in n.decorator_list]
    aliases = (a for node in statements if isinstance(node, ast.ImportFrom) for a in node.names)
    binders = (*_BINDERS, *(a.asname for a in aliases if a.asname and a.name in _BINDERS))
    return any(isinstance(v, ast.Call) and ast.unparse(v.func).endswith(binders) for v in values)


def read_versions(imports: Sequence[str]) -> dict[str, str]:
    packages = (name for name in list(sys.modules) if any(is_under(i, name) for i in imports))
    return {name: str(getattr(sys.modules[name], "__version__", "")) for name in packages}


@functools.cache
def hand_written_file(module: str) -> str | None:
    file = getattr(sys.modules.get(module), "__file__", None)
    return os.path.abspath(file) if file and not _header.read(Path(file)) else None


def read_bindings(functions: list[str]) -> list[Binding]:
    groups = by_prefix(functions)
    bindings = []
    for prefix, module in sorted(set(registry._BOUND_MODULES)):
        if file := hand_written_file(module):
            # A function registered after the call is absent, and a later definition replaces one.
            present = vars(sys.modules[module])
            names = (split(name)[1] for name in groups.get(prefix, []))
            bound = tuple(name for name in names if isinstance(present.get(name), core.Function))
            bindings.append(Binding(prefix, module, file, bound))
    return bindings


def read_aliases(bindings: list[Binding]) -> dict[str, str]:
    """Packages pass their modules and bound functions on, by imports and by assignments."""
    roots = {binding.module.partition(".")[0] for binding in bindings}
    modules = {n: m for n, m in sorted(sys.modules.items()) if n.partition(".")[0] in roots}
    homes = {id(module): name for name, module in modules.items()}
    for binding in bindings:
        module = modules[binding.module]
        homes[id(module)] = binding.module
        homes |= {id(vars(module)[name]): f"{binding.module}.{name}" for name in binding.names}
    return {
        f"{name}.{attribute}": homes[id(value)]
        for name, module in modules.items()
        for attribute, value in getattr(module, "__dict__", {}).items()
        if id(value) in homes and value is not None
    }
