"""The fields and methods of a `TypeInfo`, with their metadata decoded."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from tvm_ffi import core

if TYPE_CHECKING:
    from tvm_ffi._type_schema import TypeSchema

_WRITABLE, _HAS_DEFAULT, _STATIC, _FROM_FACTORY = 0x1, 0x2, 0x4, 0x20
_REPR_OFF, _COMPARE_OFF, _HASH_OFF, _INIT_OFF, _KEYWORD_ONLY = 0x40, 0x80, 0x100, 0x200, 0x400
_STRUCTURAL_ROLES = {0x8: "ignore", 0x1000: "def-simple", 0x10: "def-pattern"}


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
    flags, metadata = record.flags, json.loads(record.metadata or "{}")
    schema = metadata.get("type_schema")
    schema = json.loads(schema) if isinstance(schema, str) else schema
    return TypeField(
        name=record.name,
        doc=record.doc or None,
        size=record.size,
        alignment=record.alignment,
        offset=record.offset,
        field_static_type_index=record.static_type_index,
        frozen=not flags & _WRITABLE,
        metadata=metadata,
        getter=record.getter,
        setter=record.setter,
        ty=None if schema is None else core.TypeSchema.from_json_obj(schema),
        c_init=not flags & _INIT_OFF,
        c_kw_only=bool(flags & _KEYWORD_ONLY),
        c_has_default=bool(flags & _HAS_DEFAULT),
        c_default=core.MISSING if flags & _FROM_FACTORY else record.default,
        c_default_factory=record.default if flags & _FROM_FACTORY else core.MISSING,
        c_repr=not flags & _REPR_OFF,
        c_compare=not flags & _COMPARE_OFF,
        c_hash=not flags & _HASH_OFF,
        c_structural_eq=next(
            (role for bit, role in _STRUCTURAL_ROLES.items() if flags & bit), None
        ),
    )


def describe_method(record: core.MethodRecord) -> TypeMethod:
    metadata = json.loads(record.metadata or "{}")
    static = bool(record.flags & _STATIC)
    return TypeMethod(record.name, record.doc or None, record.function, metadata, static)
