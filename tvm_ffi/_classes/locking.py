"""Says which generated constructors can run without a lock where there is no GIL."""

from tvm_ffi import core
from tvm_ffi._reflection import fields, lineage, schema
from tvm_ffi._reflection.origins import BY_SPELLING

_CONTAINERS = {"ffi.Array", "ffi.Map", "ffi.List", "ffi.Dict", "Tuple"}


def needs_lock(record: core.TypeRecord) -> bool:
    """Whether converting a value for one of the type's fields may read a `List` or a `Dict`."""
    return any(
        _may_read_containers(part.origin, field)
        for field in lineage.all_fields(record.index)
        for part in schema.field_schema(field.metadata).walk()
    )


def _may_read_containers(origin: str, field: core.FieldRecord) -> bool:
    if origin in BY_SPELLING:
        return origin in _CONTAINERS
    # Nothing says what a C++ field converts from. An enum looks its members up in a `Dict`.
    return (
        not fields.is_defined_at_run_time(field)
        or origin == schema.MISSING.origin
        or lineage.derives(origin, "ffi.Shape", "ffi.Enum")
        or core.type_attr(origin, "__ffi_convert__") is not None
    )
