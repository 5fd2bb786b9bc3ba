"""Copies the registry of this process into the model."""

from collections.abc import Iterable, Mapping

import tvm_ffi
from tvm_ffi import core

from .._model import (
    Default,
    Field,
    Function,
    ObjectType,
    Parameter,
    Passing,
    Schema,
    Signature,
    nullable,
)
from . import schema

WRITABLE = 1
HAS_DEFAULT = 2
STATIC = 4
DEFAULT_FROM_FACTORY = 32
INIT_OFF = 512
KEYWORD_ONLY = 1024

CONSTRUCTOR = "__ffi_init__"


def read_function(name: str, keys: Mapping[type, str]) -> Function:
    """Describe a global function. `keys` gives the type key of each bound class."""
    record = core.global_func_record(name)
    signature, doc = schema.signature(record.metadata), record.doc
    callable_ = core.python_callable(record.function) if signature.untyped else None
    if callable_ is not None:
        import inspect

        from .python_signature import python_signature

        signature = python_signature(callable_, keys)
        doc = doc or (inspect.isroutine(callable_) and inspect.getdoc(callable_)) or ""
    return Function(name, (signature,), doc)


def read_exports(module: tvm_ffi.Module) -> tuple[Function, ...]:
    get = tvm_ffi.get_global_func
    metadata, doc = get("ffi.ModuleGetFunctionMetadata"), get("ffi.ModuleGetFunctionDoc")
    return tuple(
        Function(
            name,
            (schema.signature(str(metadata(module, name, False) or "")),),
            str(doc(module, name, False) or ""),
            static=True,
        )
        for name in sorted(map(str, get("ffi.ModuleListFunctions")(module)))
    )


def object_records() -> dict[str, core.TypeRecord]:
    """Return the object types, without the keys of plain values such as `int`."""
    records = map(core.type_record, sorted(core.list_type_keys()))
    return {r.key: r for r in records if r.parent_key is not None or r.key == "ffi.Object"}


def read_types() -> dict[str, ObjectType]:
    types: dict[str, ObjectType] = {}
    inherited: dict[str | None, list[Parameter]] = {None: []}
    # A child's index is greater than its parent's.
    for record in sorted(object_records().values(), key=lambda record: record.index):
        fields, methods = record.fields, record.methods
        own = [_field_parameter(field) for field in fields if not field.flags & INIT_OFF]
        inherited[record.key] = inherited[record.parent_key] + own
        types[record.key] = ObjectType(
            record.key,
            record.parent_key,
            record.doc,
            tuple(map(_field, fields)),
            _methods(method for method in methods if method.name != CONSTRUCTOR),
            _constructors(record.index, methods, inherited[record.key]),
            _enum_members(record.index),
            _accepts(record.index),
            record.size or None,
            core.type_attr(record.index, "__ffi_type_final__"),
        )
    return types


def _default(field: core.FieldRecord) -> object:
    if not field.flags & HAS_DEFAULT:
        return Default.REQUIRED
    if field.flags & DEFAULT_FROM_FACTORY:
        return Default.OPAQUE
    value = field.default
    if isinstance(value, str):
        return "".join(value)  # A plain str, also for a dtype.
    return value if type(value) in (type(None), bool, int, float) else Default.OPAQUE


def _field(field: core.FieldRecord) -> Field:
    declared = schema.field_schema(field.metadata)
    actual = nullable(declared) if _default(field) is None else declared
    writable = bool(field.flags & WRITABLE)
    return Field(field.name, actual, field.doc, writable, field.offset, field.size, field.alignment)


def _field_parameter(field: core.FieldRecord) -> Parameter:
    passing = Passing.KEYWORD if field.flags & KEYWORD_ONLY else Passing.EITHER
    declared = schema.field_schema(field.metadata)
    return schema.parameter(field.name, declared, _default(field), passing)


def _methods(records: Iterable[core.MethodRecord]) -> tuple[Function, ...]:
    """Merge the records that repeat a name into one overloaded method."""
    methods: dict[tuple[str, bool], Function] = {}
    for record in records:
        static = bool(record.flags & STATIC)
        signature = schema.signature(record.metadata, skip=0 if static else 1)
        known = methods.get((record.name, static), Function(record.name, (), "", static))
        methods[record.name, static] = known._replace(
            signatures=(*known.signatures, signature), doc=known.doc or record.doc
        )
    return tuple(methods.values())


def _constructors(
    index: int, methods: list[core.MethodRecord], parameters: list[Parameter]
) -> tuple[Signature, ...]:
    declared = [method.metadata for method in methods if method.name == CONSTRUCTOR]
    if declared and not any(map(schema.is_derived_constructor, declared)):
        return tuple(map(schema.signature, declared))
    if not declared and core.type_attr(index, CONSTRUCTOR) is None:
        return ()

    def group(item: Parameter) -> int:
        return 2 if item.passing is Passing.KEYWORD else item.default is not Default.REQUIRED

    return (Signature(tuple(sorted(parameters, key=group)), from_fields=True),)


def _enum_members(index: int) -> tuple[str, ...]:
    state = core.type_attr(index, "__ffi_enum__")
    return () if state is None else tuple(str(entry._str_index) for entry in state.entries)


def _accepts(index: int) -> Schema | None:
    text = core.type_attr(index, "__ffi_convert_type_schema__")
    try:
        return schema.parse_schema(schema.decode(text)) if isinstance(text, str) else None
    except schema.SchemaError:
        return Schema("missing")
