"""Translates between a `Field` and the registry's record of one."""

from __future__ import annotations

import json

from .._type_schema import TypeSchema
from ..core import MISSING, FieldRecord
from .field import Field

# TVMFFIFieldFlagBitMask
_WRITABLE, _HAS_DEFAULT, _FROM_FACTORY, _KW_ONLY = 1, 2, 32, 1024
_SWITCHED_OFF = {"repr": 64, "compare": 128, "hash": 256, "init": 512}
_STRUCTURAL = {"ignore": 8, "def-simple": 4096, "def-pattern": 16, "def": 16}


def flags_of(field: Field) -> int:
    flags = sum(bit for option, bit in _SWITCHED_OFF.items() if not getattr(field, option))
    flags |= _STRUCTURAL.get(field.structural_eq or "", 0)
    flags |= (0 if field.frozen else _WRITABLE) | (_KW_ONLY if field.kw_only else 0)
    if callable(field.default_factory):
        return flags | _HAS_DEFAULT | _FROM_FACTORY
    return flags if field.default is MISSING else flags | _HAS_DEFAULT


def field_of(record: FieldRecord) -> Field:
    flags = record.flags
    field = Field(
        record.name,
        schema_of(record),
        frozen=not flags & _WRITABLE,
        kw_only=bool(flags & _KW_ONLY),
        structural_eq=next((role for role, bit in _STRUCTURAL.items() if flags & bit), None),
        doc=record.doc or None,
    )
    for option, bit in _SWITCHED_OFF.items():
        setattr(field, option, not flags & bit)
    setattr(field, "default_factory" if flags & _FROM_FACTORY else "default", record.default)
    return field


def schema_of(record: FieldRecord) -> TypeSchema:
    schema = json.loads(record.metadata or "{}").get("type_schema", {"type": "Any"})
    return TypeSchema.from_json_obj(json.loads(schema) if isinstance(schema, str) else schema)


def is_positional(record: FieldRecord) -> bool:
    return not record.flags & (_SWITCHED_OFF["init"] | _KW_ONLY)
