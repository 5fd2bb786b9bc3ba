"""Learns from imported packages where the registry's names live in Python."""

import ast
import functools
import importlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import tvm_ffi
from tvm_ffi import core, registry

from .. import _header
from .._model import Binding, Hint, PythonClass
from .._names import by_prefix, is_dotted_name, split


def import_binding_modules(package: str, announce: Callable[[str], None]) -> list[str]:
    """Import the submodules that call `init_ffi_api`, and return those that failed, with why."""
    failed = []
    for name, file in _source_modules(package):
        if name not in sys.modules and _binds_functions(file):
            announce(f"importing {name}")
            try:
                importlib.import_module(name)
            except Exception as error:
                failed.append(f"{name} ({type(error).__name__})")
    return failed


def _source_modules(package: str) -> Iterator[tuple[str, Path]]:
    for folder in map(Path, getattr(sys.modules.get(package), "__path__", [])):
        for file in sorted(folder.rglob("*.py")):
            parts = file.relative_to(folder).with_suffix("").parts
            name = ".".join([package, *parts]).removesuffix(".__init__")
            if is_dotted_name(name) and parts[-1] != "__main__":
                yield name, file


def _binds_functions(file: Path) -> bool:
    source = file.read_bytes()
    if b"init_ffi_api" not in source or _header.read(file):
        return False
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError):
        return False
    return any(
        isinstance(statement, ast.Expr)
        and isinstance(statement.value, ast.Call)
        and ast.unparse(statement.value.func).endswith("init_ffi_api")
        for statement in statements
    )


@functools.cache
def _hand_written_file(module: str) -> str | None:
    file = getattr(sys.modules.get(module), "__file__", None)
    return os.path.abspath(file) if file and not _header.read(Path(file)) else None


def read_bindings(functions: list[str]) -> list[Binding]:
    groups = by_prefix(functions)
    bindings = []
    for prefix, module in sorted(set(registry._BOUND_MODULES)):
        if file := _hand_written_file(module):
            # A function registered after the call is absent, and a later definition replaces one.
            present = vars(sys.modules[module])
            names = (split(name)[1] for name in groups.get(prefix, []))
            bound = tuple(name for name in names if isinstance(present.get(name), core.Function))
            bindings.append(Binding(prefix, module, file, bound))
    return bindings


def bound_classes() -> dict[str, type]:
    records = map(core.type_record, core.list_type_keys())
    classes = {r.key: core._bound_class(r.index) for r in records if r.parent_key is not None}
    classes["Device"] = type(tvm_ffi.device("cpu"))
    return {key: cls for key, cls in classes.items() if cls is not None}


def read_classes(classes: dict[str, type]) -> dict[str, PythonClass]:
    """Describe the classes that a stub can import by name."""
    keys = {cls: key for key, cls in classes.items()}
    return {
        key: PythonClass(_hint(cls), frozenset(keys[base] for base in cls.__mro__ if base in keys))
        for key, cls in classes.items()
        if _is_importable(cls) and not _is_the_runtimes(key, cls)
    }


def _is_importable(cls: type) -> bool:
    return (
        _hand_written_file(cls.__module__) is not None
        and is_dotted_name(f"{cls.__module__}.{cls.__qualname__}")
        and vars(sys.modules[cls.__module__]).get(cls.__qualname__) is cls
    )


def _is_the_runtimes(key: str, cls: type) -> bool:
    """These load lazily and from private modules, so the emitter has their public names."""
    return cls.__module__.split(".")[0] == "tvm_ffi" and (key == "Device" or key.startswith("ffi."))


def _hint(cls: type) -> Hint:
    arguments = (Hint("typing", "Any"),) * len(getattr(cls, "__parameters__", ()))
    return Hint(cls.__module__, cls.__qualname__, arguments)
