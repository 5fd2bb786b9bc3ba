"""Chooses the class whose instances the objects of a native type become."""

from __future__ import annotations

import copyreg

from tvm_ffi import core
from tvm_ffi._classes import members
from tvm_ffi._classes.type_info import TypeInfo
from tvm_ffi._values.object import Object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_defaults: dict[int, type] = {}


def bind(cls: type, type_index: int) -> None:
    """Make objects of the type instances of `cls`."""
    type.__setattr__(cls, "__tvm_ffi_type_info__", TypeInfo._of(cls, type_index))
    core._bind_class(type_index, cls)
    core._shorten_construction(cls)


def bind_default(type_index: int) -> None:
    """Make a class for a type that has none, and bind it."""
    record = core.type_record(type_index)
    parent = core._class_of(core.type_record(record.parent_key or "ffi.Object").index)
    if core._bound_class(type_index) is None:
        # Of threads that race to make one, all bind the same.
        cls = _defaults.setdefault(type_index, _default_class(record, parent))
        if core._bound_class(type_index) is None:
            bind(cls, type_index)


def _default_class(record: core.TypeRecord, parent: type) -> type:
    module, _, name = record.key.rpartition(".")
    doc = record.doc or f"Stands in for `{record.key}`, which no class has been bound to."
    body = {"__module__": module, "__doc__": doc, "__slots__": ()}
    base = parent if issubclass(parent, core.CObject) else Object
    metaclass: Any = type(base)
    cls: type = metaclass(name, (base,), body)
    members.attach_fields(cls, record)
    members.attach_methods(cls, record)
    members.attach_init(cls, record)
    copyreg.pickle(cls, _reduce_without_class)
    return cls


def _reduce_without_class(obj: Object) -> tuple[Any, ...]:
    """Pickle cannot find a default class by its name."""
    from tvm_ffi.serialization import from_json_graph_str

    return from_json_graph_str, (obj.__getstate__()["handle"],)
