"""The fields and methods of a `TypeInfo`, with their metadata decoded."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from tvm_ffi import core
from tvm_ffi._reflection import fields, metadata, schema
from tvm_ffi._values.type_schema import TypeSchema, from_schema


@dataclass(eq=False)
class TypeField:
    """A reflected field. The attributes that start with `c_` are its flags and defaults."""

    name: str
    doc: str | None
    size: int
    alignment: int
    offset: int
    field_static_type_index: int
    frozen: bool
    metadata: dict[str, Any]
    getter: core.FieldGetter
    setter: core.FieldSetter
    ty: TypeSchema | None = None
    c_init: bool = True
    c_kw_only: bool = False
    c_has_default: bool = False
    c_default: Any = field(default_factory=lambda: core.MISSING)
    c_default_factory: Any = field(default_factory=lambda: core.MISSING)
    c_repr: bool = True
    c_compare: bool = True
    c_hash: bool = True
    c_structural_eq: str | None = None
    dataclass_field: Any = None

    def normalize_value(self, value: Any) -> Any:
        """Return the value as the field would store it."""
        return value if self.ty is None else core._to_py_class_value(self.ty.convert(value))

    def as_property(self, cls: type) -> core.FFIProperty:
        """Return the member that reads and writes this field in `cls`."""
        return core.FFIProperty(self.getter, self.setter, self.frozen, None, self.doc)


@dataclass(eq=False)
class TypeMethod:
    """A reflected method. Unless it is static, `func` takes the object first."""

    name: str
    doc: str | None
    func: core.Function
    metadata: dict[str, Any]
    is_static: bool

    def as_callable(self, cls: type) -> Any:
        """Return the member that calls this method in `cls`."""
        function = self.func
        if self.is_static:
            return staticmethod(function)

        def method(*args: Any, **kwargs: Any) -> Any:
            return function(*args, **kwargs)

        method.__name__, method.__qualname__ = self.name, f"{cls.__qualname__}.{self.name}"
        method.__doc__ = self.doc
        return method


def describe_field(record: core.FieldRecord) -> TypeField:
    options, written = fields.options(record), schema.written(record.metadata)
    described = TypeField(
        name=record.name,
        doc=record.doc or None,
        size=record.size,
        alignment=record.alignment,
        offset=record.offset,
        field_static_type_index=record.static_type_index,
        frozen=options.pop("frozen"),
        metadata=metadata.entries(record.metadata),
        getter=record.getter,
        setter=record.setter,
        ty=written and from_schema(written),
        c_has_default=fields.has_default(record),
    )
    vars(described).update({f"c_{option}": value for option, value in options.items()})
    return described


def describe_method(record: core.MethodRecord) -> TypeMethod:
    entries, static = metadata.entries(record.metadata), fields.is_static(record)
    return TypeMethod(record.name, record.doc or None, record.function, entries, static)
