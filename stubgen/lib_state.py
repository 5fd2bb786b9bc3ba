"""The registry of this process, for tools that build on it. Its records have Apache's form."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from tvm_ffi import core
from tvm_ffi._reflection import fields, lineage
from tvm_ffi._reflection.metadata import MetadataError
from tvm_ffi._values.type_schema import TypeSchema, of_record

from ._model import ObjectType, Registry
from ._names import by_prefix
from ._order import parents_first

__all__ = [
    "FuncInfo",
    "InitFieldInfo",
    "NamedTypeSchema",
    "ObjectInfo",
    "collect_global_funcs",
    "collect_type_keys",
    "object_info_from_type_key",
    "toposort_objects",
]


@dataclass
class NamedTypeSchema(TypeSchema):
    """The type of a function or a field, with its name. Only a field has the other facts."""

    name: str = ""
    size: int | None = None
    alignment: int | None = None
    offset: int | None = None
    default: object = field(default_factory=lambda: core.MISSING)
    default_is_factory: bool = False
    frozen: bool = False


@dataclass
class FuncInfo:
    """A global function under its full name, or a method, which `is_member` unless static."""

    schema: NamedTypeSchema
    is_member: bool


@dataclass
class InitFieldInfo:
    """A field that the generated constructor takes."""

    name: str
    schema: NamedTypeSchema
    kw_only: bool
    has_default: bool


@dataclass
class ObjectInfo:
    """A type with its own fields and methods. `ancestors` starts at the root."""

    fields: list[NamedTypeSchema]
    methods: list[FuncInfo]
    type_key: str
    parent_type_key: str | None
    init_fields: list[InitFieldInfo]
    has_init: bool
    ancestors: list[str]
    total_size: int | None
    is_final: bool | None
    is_mutable: bool | None


def collect_global_funcs() -> dict[str, list[FuncInfo]]:
    """Return the global functions by prefix, sorted. Names without a dot have the prefix `""`."""
    return {
        prefix: [FuncInfo(_named(core.global_func_record(name)), False) for name in names]
        for prefix, names in by_prefix(core.list_global_func_names()).items()
    }


def collect_type_keys() -> dict[str, list[str]]:
    """Return the keys of the object types by prefix, sorted."""
    return by_prefix(lineage.object_types())


def object_info_from_type_key(type_key: str) -> ObjectInfo:
    """Describe a type; `KeyError` if there is none."""
    *ancestors, record = lineage.lineage(type_key)
    has_init = lineage.constructors(record) != []
    init_fields = [
        InitFieldInfo(
            item.name, _field(item), fields.is_on(item, "kw_only"), fields.has_default(item)
        )
        for item in lineage.all_fields(type_key)
        if has_init and fields.is_on(item, "init")
    ]
    return ObjectInfo(
        list(map(_field, record.fields)),
        [FuncInfo(_named(method), not fields.is_static(method)) for method in record.methods],
        type_key,
        record.parent_key,
        init_fields,
        has_init,
        [ancestor.key for ancestor in ancestors],
        record.size or None,
        core.type_attr(type_key, "__ffi_type_final__"),
        core.type_attr(type_key, "__ffi_type_mutable__"),
    )


def toposort_objects(type_keys: Iterable[str]) -> list[ObjectInfo]:
    """Describe the types, parents before children and otherwise by name."""
    infos = {key: object_info_from_type_key(key) for key in type_keys}
    keys = {key for info in infos.values() for key in (*info.ancestors, info.type_key)}
    types = {key: ObjectType(key, core.type_record(key).parent_key) for key in keys}
    return [infos[key] for key in parents_first(Registry(types=types), infos)]


def _named(record: core.FieldRecord | core.MethodRecord) -> NamedTypeSchema:
    try:
        schema = of_record(record)
    except MetadataError:  # One library's damaged record must not hide all the others.
        schema = TypeSchema("Any" if isinstance(record, core.FieldRecord) else "Callable")
    return NamedTypeSchema(**vars(schema), name=record.name)


def _field(record: core.FieldRecord) -> NamedTypeSchema:
    schema = _named(record)
    schema.size, schema.alignment, schema.offset = record.size, record.alignment, record.offset
    schema.default = record.default
    schema.default_is_factory = fields.has_factory(record)
    schema.frozen = fields.is_on(record, "frozen")
    return schema
