"""Gives a class the fields, methods and constructor of its native type."""

from __future__ import annotations

import sys

from tvm_ffi import core
from tvm_ffi._reflection import fields, lineage
from tvm_ffi._values.instance_doc import InstanceDoc
from tvm_ffi._values.object import Object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# A class cannot take a member under these names without ceasing to work.
_RESERVED = {"__dict__", "__class__", "__name__", "__qualname__", "__bases__", "__mro__"}
_COMPARISONS = {"__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"}


class TypedField(core.FFIProperty):
    """A field whose doc ends with its type, for classes that need not annotate it."""

    def __init__(self, record: core.FieldRecord, setter: Any, frozen: bool) -> None:
        super().__init__(record.getter, setter, frozen)
        self.__dict__ = {"_record": record}  # without the `__doc__` that `property` puts there

    def _describe(self) -> str | None:
        from tvm_ffi._values import description

        return description.field_doc(vars(self)["_record"])

    __doc__: Any = InstanceDoc(__doc__, _describe)


def attach_fields(cls: type, record: core.TypeRecord) -> None:
    """Add the type's own fields, except under names that the class already defines."""
    for field in record.fields:
        if field.name not in vars(cls) and field.name not in _RESERVED:
            setattr(cls, field.name, TypedField(field, field.setter, fields.is_on(field, "frozen")))


def attach_methods(cls: type, record: core.TypeRecord) -> None:
    """Add the type's own methods and `__ffi_init__`, except under names that it already defines."""
    added: dict[str, Any] = {
        name: _method(name, overloads)
        for name, overloads in lineage.methods(record).items()
        if name not in vars(cls) and name not in _RESERVED
    }
    if "__eq__" in added:
        # As in a class statement. Those of `Object` go by identity, and would disagree.
        implied = {"__ne__": object.__ne__, "__hash__": None}
        added = {name: it for name, it in implied.items() if name not in vars(cls)} | added
    for name, member in added.items():
        setattr(cls, name, member)
    if "__ffi_init__" not in vars(cls) and (init := make_init(record)):
        type.__setattr__(cls, "__ffi_init__", init)


def attach_init(cls: type, record: core.TypeRecord) -> None:
    """Add the constructor, unless the class defines one. A parent's would make the wrong type."""
    if "__init__" not in vars(cls) and issubclass(cls, Object):
        type.__setattr__(cls, "__init__", make_init(record) or _refuse_construction)


def _refuse_construction(self: object, *args: object, **kwargs: object) -> None:
    raise TypeError(
        f"`{type(self).__name__}` cannot be constructed directly. "
        "Its native type has no constructor, so write an __init__ or use a factory function."
    )


def _method(name: str, records: list[core.MethodRecord]) -> Any:
    if all(map(fields.is_static, records)):
        return staticmethod(_one_of([record.function for record in records], name))
    functions = [record._method for record in records]
    if name in _COMPARISONS:
        from tvm_ffi._classes import overloads

        return overloads.comparison(functions, name)
    return _one_of(functions, name)


def make_init(record: core.TypeRecord) -> Callable[..., None] | None:
    """Return an `__init__` that runs the type's constructor, or None if it has none."""
    name, found = f"{record.key}.__init__", lineage.constructors(record)
    if isinstance(found, core.Function):
        constructor = core._new_constructor(found, record.index, True)
        core._label(constructor, name, "", record.doc)
        vars(constructor)["_generated_for"] = record.key
        constructor.release_gil = _runs_unlocked(record)
        return constructor
    constructors = [core._new_constructor(each.function, record.index, False) for each in found]
    for constructor, each in zip(constructors, found, strict=True):
        core._label(constructor, name, each.metadata, each.doc)
    return _one_of(constructors, "__init__") if constructors else None


def _runs_unlocked(record: core.TypeRecord) -> bool:
    """Keeping the GIL is the faster way. Where there is none, it takes the process's lock."""
    if "t" not in sys.abiflags:
        return False
    from tvm_ffi._classes import locking

    return not locking.needs_lock(record)


def _one_of(functions: list[core.Function], name: str) -> Callable[..., Any]:
    if len(functions) == 1:
        return functions[0]
    from tvm_ffi._classes import overloads

    return overloads.overloaded(functions, name)
