"""Copies the registry of this process into plain data, through the reflection model."""

import inspect

import tvm_ffi
from tvm_ffi import core
from tvm_ffi._reflection import fields, lineage, schema, signature

from .._model import Default, Field, Function, ObjectType, Passing, Signature


def read_function(name: str) -> Function:
    record = core.global_func_record(name)
    declared, doc = signature.of_metadata(record.metadata), record.doc
    if declared.untyped and (wrapped := core.python_callable(record.function)) is not None:
        # Another language may replace it with a function that has no keywords.
        declared = _plain(signature.of_python(wrapped), Passing.POSITION)
        doc = doc or (inspect.isroutine(wrapped) and inspect.getdoc(wrapped)) or ""
    return Function(name, (declared,), doc)


def read_exports(module: tvm_ffi.Module) -> tuple[Function, ...]:
    get = tvm_ffi.get_global_func
    metadata, doc = get("ffi.ModuleGetFunctionMetadata"), get("ffi.ModuleGetFunctionDoc")
    return tuple(
        Function(
            name,
            (signature.of_metadata(str(metadata(module, name, False) or "")),),
            str(doc(module, name, False) or ""),
            static=True,
        )
        for name in sorted(map(str, get("ffi.ModuleListFunctions")(module)))
    )


def read_types() -> dict[str, ObjectType]:
    # A child's index is greater than its parent's.
    records = sorted(lineage.object_types().values(), key=lambda record: record.index)
    return {record.key: _type(record) for record in records}


def _type(record: core.TypeRecord) -> ObjectType:
    state = core.type_attr(record.index, "__ffi_enum__")
    accepts = schema.convertible_from(record.index)
    return ObjectType(
        record.key,
        record.parent_key,
        record.doc,
        tuple(map(_field, record.fields)),
        _methods(record),
        _constructors(record),
        () if state is None else tuple(str(entry._str_index) for entry in state.entries),
        accepts and schema.simplified(accepts),
        record.size or None,
        core.type_attr(record.index, "__ffi_type_final__"),
    )


def _field(field: core.FieldRecord) -> Field:
    actual, writable = signature.field_parameter(field).schema, not fields.is_on(field, "frozen")
    return Field(field.name, actual, field.doc, writable, field.offset, field.size, field.alignment)


def _methods(record: core.TypeRecord) -> tuple[Function, ...]:
    """Static overloads of a name are one function, and the others are another."""
    functions = []
    for name, overloads in lineage.methods(record).items():
        for static in dict.fromkeys(map(fields.is_static, overloads)):
            alike = [each for each in overloads if fields.is_static(each) == static]
            signatures = (signature.of_metadata(each.metadata, skip=not static) for each in alike)
            docs = tuple(each.doc for each in alike)
            doc = next(filter(None, docs), "")
            functions.append(Function(name, tuple(signatures), doc, static, docs))
    return tuple(functions)


def _constructors(record: core.TypeRecord) -> tuple[Signature, ...]:
    found = lineage.constructors(record)
    if isinstance(found, core.Function):
        return (_plain(signature.of_fields(record.index)),)
    return tuple(signature.of_metadata(each.metadata) for each in found)


def _plain(declared: Signature, passing: Passing | None = None) -> Signature:
    """Keep only those defaults that a stub can show."""
    literals = (Default, type(None), bool, int, float, str)
    parameters = (
        item._replace(
            default=item.default if type(item.default) in literals else Default.OPAQUE,
            passing=passing or item.passing,
        )
        for item in declared.parameters
    )
    return declared._replace(parameters=tuple(parameters))
