"""A type's ancestors, and the fields, methods and constructors that it has."""

from __future__ import annotations

from tvm_ffi import core
from tvm_ffi._reflection import fields, metadata

CONSTRUCTOR = "__ffi_init__"

STRUCTURAL_KINDS = {
    None: core.StructuralKind.UNSUPPORTED,
    "tree": core.StructuralKind.TREE_NODE,
    "var": core.StructuralKind.FREE_VAR,
    "dag": core.StructuralKind.DAG_NODE,
    "const-tree": core.StructuralKind.CONST_TREE_NODE,
    "singleton": core.StructuralKind.UNIQUE_INSTANCE,
}


def type_index(cls: type) -> int:
    """Return the type of the objects that `cls` makes: its own or its nearest registered base's."""
    return int(cls.__tvm_ffi_type_info__.type_index)  # type: ignore[attr-defined]


def object_types() -> dict[str, core.TypeRecord]:
    """Return the object types by key, sorted, without plain values such as `int`."""
    records = map(core.type_record, sorted(core.list_type_keys()))
    return {r.key: r for r in records if r.parent_key is not None or r.key == "ffi.Object"}


def lineage(key_or_index: str | int) -> list[core.TypeRecord]:
    """Return the records of a type's ancestors, from the root down, and then its own."""
    records = [core.type_record(key_or_index)]
    while (parent := records[-1].parent_key) is not None:
        records.append(core.type_record(parent))
    return records[::-1]


def derives(key_or_index: str | int, *ancestors: str) -> bool:
    """Whether the type is one of the `ancestors`, or lies below one."""
    return any(record.key in ancestors for record in lineage(key_or_index))


def all_fields(key_or_index: str | int) -> list[core.FieldRecord]:
    return [field for record in lineage(key_or_index) for field in record.fields]


def init_fields(key_or_index: str | int) -> list[core.FieldRecord]:
    """Return the fields that the generated constructor takes, in the order of its parameters."""
    taken = [field for field in all_fields(key_or_index) if fields.is_on(field, "init")]
    return sorted(taken, key=lambda f: 2 if fields.is_on(f, "kw_only") else fields.has_default(f))


def methods(record: core.TypeRecord) -> dict[str, list[core.MethodRecord]]:
    """Return the overloads of each of the type's own methods, without the constructors."""
    overloads: dict[str, list[core.MethodRecord]] = {}
    for method in record.methods:
        overloads.setdefault(method.name, []).append(method)
    overloads.pop(CONSTRUCTOR, None)
    return overloads


def constructors(record: core.TypeRecord) -> list[core.MethodRecord] | core.Function:
    """Return the written constructors, if any, or else the one generated from the fields."""
    written = [method for method in record.methods if method.name == CONSTRUCTOR]
    if written:
        # Libraries built with the 0.1.10 headers register the generated one as a method.
        marked = (m.function for m in written if metadata.is_marked(m.metadata, "auto_init"))
        return next(marked, written)
    generated = core.type_attr(record.index, CONSTRUCTOR)
    return generated if isinstance(generated, core.Function) else []
