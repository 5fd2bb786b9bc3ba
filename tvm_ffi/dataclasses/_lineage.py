"""Follows a registered type up to the root."""

from __future__ import annotations

from .. import core


def lineage(key_or_index: str | int) -> list[core.TypeRecord]:
    """Return the records of a type's ancestors, from the root down, and then its own."""
    records = [core.type_record(key_or_index)]
    while (parent := records[-1].parent_key) is not None:
        records.append(core.type_record(parent))
    return records[::-1]


def all_fields(key_or_index: str | int) -> list[core.FieldRecord]:
    return [field for record in lineage(key_or_index) for field in record.fields]


def type_index(cls: type) -> int:
    """Return the type of the objects that `cls` makes: its own or its nearest registered base's."""
    return int(cls.__tvm_ffi_type_info__.type_index)  # type: ignore[attr-defined]
