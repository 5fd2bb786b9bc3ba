"""Writes `_ffi_lib.py`, which loads the libraries and makes the classes.

All classes are made there because two prefixes may each derive from the other's, and their
modules could then be imported in neither order.
"""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from .._layout import LOADER, Package
from .._model import Hint, ObjectType, Registry
from .._names import is_identifier, relative
from .._order import parents_first
from .._settings import Settings
from .classes import ClassIndex
from .literals import string
from .members import Members

_HEAD = '''\
"""Loads the native code and binds its classes, once for all the generated modules."""

from __future__ import annotations

import importlib.util
import os
import sys
import types
from typing import Any

import tvm_ffi

_HERE = os.path.dirname(os.path.realpath(__file__))

CLASSES: dict[str, Any] = {}


def _load(near: str, installed: str = "") -> tvm_ffi.Module:
    """Find a library by its path from this folder, or else from an import root."""
    candidates = [os.path.normpath(os.path.join(_HERE, near))]
    candidates += [os.path.abspath(os.path.join(root, installed)) for root in sys.path if installed]
    for candidate in filter(os.path.isfile, candidates):
        return tvm_ffi.load_module(candidate)
    raise ImportError(
        f"{__name__} needs {installed or near}, which is none of {candidates}: "
        "build the library, or generate the stubs again if it has moved"
    )
'''

_NAMED = '''

def _named(module: str) -> str:
    """Return a generated module's present name, as it may have been vendored or renamed."""
    if module.startswith("."):
        return importlib.util.resolve_name(module, __package__)
    return ".".join([*__name__.split(".")[:-{depth}], module])
'''

_BIND = """

def _bind(
    key: str, parent: str, module: str, name: str, init: bool = True, /, **renamed: str
) -> None:
    members: dict[str, Any] = {"__module__": _named(module), "__slots__": (), "_ffi_open": True}
    if "__dict__" in renamed.values():
        members["__dict__"] = property(lambda self: {})
    cls: Any = types.new_class(name, (CLASSES[parent],), {}, lambda body: body.update(members))
    CLASSES[key] = tvm_ffi.register_object(key, init=init)(cls)
    if not init:
        cls.__init__ = cls.__ffi_init__
    fields = {field.name: field for field in cls.__tvm_ffi_type_info__.fields} if renamed else {}
    for new, old in renamed.items():
        if field := fields.get(old):
            setattr(cls, new, property(field.getter, None if field.frozen else field.setter))
        else:
            setattr(cls, new, vars(cls)[old])
"""

_BIND_ENUM = """

def _bind_enum(key: str, parent: str, module: str, name: str, /, **entries: str) -> None:
    bases, options = (CLASSES[parent],), {"type_key": key}
    members = {"__module__": _named(module)}
    cls: Any = types.new_class(name, bases, options, lambda body: body.update(members))
    CLASSES[key] = cls
    for new, old in entries.items():
        setattr(cls, new, cls.get(old))
"""


def loader(
    settings: Settings,
    home: Package,
    registry: Registry,
    classes: ClassIndex,
    members: Mapping[str, Members],
) -> str:
    """`members` has an entry for each class to make."""
    own_name = home.module(LOADER)

    def imported(module: str) -> str:
        name = relative(module, own_name)
        return f"importlib.import_module({string(name)}{', __package__' * (name != module)})"

    lines = list(map(imported, settings.imports))
    loads = []
    for library in settings.libraries:
        path, is_installed = location(settings, library)
        near = os.path.relpath(Path(_root(settings), path), _root(settings).joinpath(*home.parts))
        loads.append(f"    _load({', '.join(map(string, [near, path][: 1 + is_installed]))}),")
    lines += ["LIBRARIES: list[tvm_ffi.Module] = [", *loads, "]", ""]

    # An ancestor outside the chosen prefixes needs a class too, which holds its members.
    made = {t.key for key in members for t in registry.lineage(key) if t.key not in classes.by_key}
    made -= registry.builtin
    made |= members.keys()
    parents = {key: _parent(registry, classes, made, key) for key in made}
    for key in sorted(set(parents.values()) - made):
        hint = classes.by_key[key]
        lines.append(f"CLASSES[{string(key)}] = {imported(hint.module)}.{hint.name}")
    for key in parents_first(registry, made):
        hint = classes.by_key.get(key, Hint(own_name, "_Base"))
        module = relative(hint.module, own_name)
        arguments = list(map(string, (key, parents[key], module, hint.name)))
        own, is_enum = members.get(key), registry.is_enum(key)
        if not is_enum and _has_unspeakable_keyword(registry.types[key]):
            arguments.append("False")
        names = {} if own is None else own.constants if is_enum else own.renamed()
        arguments += [f"{new}={string(old)}" for new, old in names.items()]
        lines.append(f"{'_bind_enum' if is_enum else '_bind'}({', '.join(arguments)})")

    head = _HEAD + (_NAMED.format(depth=len(home.parts) + 1) + _BIND if made else "")
    head += _BIND_ENUM if any(map(registry.is_enum, made)) else ""
    return head + "\n\n" + "\n".join(lines).rstrip() + "\n"


def _has_unspeakable_keyword(type_: ObjectType) -> bool:
    """The peer fails to make an `__init__` from a field named like `def`."""
    derived = (signature for signature in type_.constructors if signature.from_fields)
    return not all(is_identifier(item.name) for each in derived for item in each.parameters)


def _parent(registry: Registry, classes: ClassIndex, made: set[str], key: str) -> str:
    parent = registry.types[key].parent
    return parent if parent in made else classes.nearest(parent)


def _root(settings: Settings) -> Path:
    return (settings.out or Path()).resolve()


def location(settings: Settings, library: Path) -> tuple[str, bool]:
    """Return a library's path from the output folder, and whether any import root may hold it."""
    if settings.lib_dir is not None:
        return Path(settings.lib_dir, library.name).as_posix(), True
    file, out = library.parent.resolve() / library.name, _root(settings)
    # `python -m` adds the current folder, which will be another when the stubs are imported.
    usual = (Path(entry).resolve() for entry in sys.path)
    roots = [root for root in (out, *usual) if root == out or root != Path.cwd().resolve()]
    if holders := [root for root in roots if file.is_relative_to(root)]:
        root = max(holders, key=lambda holder: len(holder.parts))
        return file.relative_to(root).as_posix(), True
    return os.path.relpath(file, out), False
