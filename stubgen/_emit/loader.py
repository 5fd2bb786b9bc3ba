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
from .._names import is_identifier
from .._order import parents_first
from .._settings import Settings
from .classes import ClassIndex
from .literals import string
from .members import Members

_HEAD = '''\
"""Loads the native code and binds its classes, once for all the generated modules."""

from __future__ import annotations

import importlib
import os
import sys
import types
from typing import Any

import tvm_ffi

_HERE = os.path.dirname(os.path.realpath(__file__))
_IMPORT_ROOTS = [os.path.normpath(os.path.join(_HERE, {up})), *sys.path]

CLASSES: dict[str, Any] = {{}}


def _load(path: str, folders: list[str]) -> tvm_ffi.Module:
    for folder in folders:
        if os.path.isfile(candidate := os.path.join(folder, path)):
            return tvm_ffi.load_module(os.path.abspath(candidate))
    raise ImportError(
        f"{{__name__}} needs {{path}}, which is under none of {{folders}}: "
        "build the library, or generate the stubs again if it has moved"
    )
'''

_BIND = """

def _bind(
    key: str, parent: str, module: str, name: str, init: bool = True, /, **renamed: str
) -> None:
    members: dict[str, Any] = {"__module__": module, "__slots__": (), "_ffi_open": True}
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
    cls: Any = types.new_class(name, bases, options, lambda body: body.update(__module__=module))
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
    lines = [f"importlib.import_module({string(name)})" for name in settings.imports]
    folder = (settings.out or Path()).joinpath(*home.parts)
    places = (location(settings, path, folder) for path in settings.libraries)
    loads = [f"    _load({string(path)}, {starts})," for path, starts in places]
    lines += ["LIBRARIES: list[tvm_ffi.Module] = [", *loads, "]", ""]

    # An ancestor outside the chosen prefixes needs a class too, which holds its members.
    made = {t.key for key in members for t in registry.lineage(key) if t.key not in classes.by_key}
    made -= registry.builtin
    made |= members.keys()
    parents = {key: _parent(registry, classes, made, key) for key in made}
    for key in sorted(set(parents.values()) - made):
        hint = classes.by_key[key]
        module = f"importlib.import_module({string(hint.module)})"
        lines.append(f"CLASSES[{string(key)}] = {module}.{hint.name}")
    for key in parents_first(registry, made):
        hint = classes.by_key.get(key, Hint(home.module(LOADER), "_Base"))
        arguments = list(map(string, (key, parents[key], hint.module, hint.name)))
        own, is_enum = members.get(key), registry.is_enum(key)
        if not is_enum and _has_unspeakable_keyword(registry.types[key]):
            arguments.append("False")
        names = {} if own is None else own.constants if is_enum else own.renamed()
        arguments += [f"{new}={string(old)}" for new, old in names.items()]
        lines.append(f"{'_bind_enum' if is_enum else '_bind'}({', '.join(arguments)})")

    head = _HEAD.format(up=string("/".join([".."] * len(home.parts)) or "."))
    head += _BIND if made else ""
    head += _BIND_ENUM if any(map(registry.is_enum, made)) else ""
    return head + "\n\n" + "\n".join(lines).rstrip() + "\n"


def _has_unspeakable_keyword(type_: ObjectType) -> bool:
    """The peer fails to make an `__init__` from a field named like `def`."""
    derived = (signature for signature in type_.constructors if signature.from_fields)
    return not all(is_identifier(item.name) for each in derived for item in each.parameters)


def _parent(registry: Registry, classes: ClassIndex, made: set[str], key: str) -> str:
    parent = registry.types[key].parent
    return parent if parent in made else classes.nearest(parent)


def location(settings: Settings, library: Path, here: Path) -> tuple[str, str]:
    """Return the arguments of `_load` in the folder `here`: a path, and where it starts from."""
    if settings.lib_dir is not None:
        return Path(settings.lib_dir, library.name).as_posix(), "_IMPORT_ROOTS"
    file = library.parent.resolve() / library.name
    out = (settings.out or Path()).resolve()
    # `python -m` adds the current folder, which will be another when the stubs are imported.
    usual = (Path(entry).resolve() for entry in sys.path)
    roots = [root for root in (out, *usual) if root == out or root != Path.cwd().resolve()]
    if holders := [root for root in roots if file.is_relative_to(root)]:
        root = max(holders, key=lambda holder: len(holder.parts))
        return file.relative_to(root).as_posix(), "_IMPORT_ROOTS"
    return os.path.relpath(file, here.resolve()), "[_HERE]"
