"""Gives a class the fields, methods and constructor of its native type."""

from __future__ import annotations

from tvm_ffi import core
from tvm_ffi._reflection import fields, lineage, metadata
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
        return staticmethod(_one_of(records, lambda record: record.function))
    return _one_of(records, lambda record: record._method, compares=name in _COMPARISONS)


def make_init(record: core.TypeRecord) -> Callable[..., None] | None:
    """Return an `__init__` that runs the type's constructor, or None if it has none."""

    def constructor(function: core.Function, described: str, doc: str) -> core.Function:
        made = core._new_constructor(function, record.index)
        core._label(made, f"{record.key}.__init__", described, doc)
        return made

    found = lineage.constructors(record)
    if not isinstance(found, core.Function):
        return (
            _one_of(found, lambda m: constructor(m.function, m.metadata, m.doc)) if found else None
        )
    generated = constructor(found, '{"keep_gil":true}', record.doc)
    vars(generated)["_generated_for"] = record.key
    # Without a GIL it locks only for objects among its arguments, and a default is not among them.
    if any(map(fields.may_default_to_object, lineage.all_fields(record.index))):
        generated.release_gil = False
    return generated


def _one_of(
    records: list[core.MethodRecord],
    make: Callable[[core.MethodRecord], core.Function],
    compares: bool = False,
) -> core.Function:
    """Any record of an `OverloadObjectDef` is its dispatcher, so calls go straight to one."""
    first = make(records[0])
    if len(records) == 1 and not compares:
        return first
    overloads = tuple(map(make, records))
    is_shared = all(each.same_as(first) for each in overloads)
    dispatches = is_shared or metadata.is_marked(records[0].metadata, "dispatches")
    chooses = compares or not dispatches or len({each.release_gil for each in overloads}) > 1
    has_contracts = any("arg_contracts" in record.metadata for record in records)
    core._label(first, vars(first)["_origin"][0], "{}", None, chooses or has_contracts)
    vars(first)["_overloads"] = overloads, chooses, compares
    return first
