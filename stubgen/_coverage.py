"""Reports which types' memory the reflected fields describe in full."""

from typing import Any

from ._model import ObjectType, Registry
from ._order import parents_first

_HEADER_SIZE = 24


def coverage(registry: Registry) -> dict[str, dict[str, Any]]:
    report: dict[str, dict[str, Any]] = {}
    for key in parents_first(registry, registry.types):
        type_ = registry.types[key]
        ancestors = [ancestor.key for ancestor in registry.lineage(type_.parent)]
        entry = _layout(type_, report.get(type_.parent or ""))
        entry |= {"parent": type_.parent, "ancestors": ancestors[::-1], "is_final": type_.final}
        report[key] = {"verdict": "opaque" if entry["reason"] else "complete", **entry}
    return dict(sorted(report.items()))


def _layout(type_: ObjectType, parent: dict[str, Any] | None) -> dict[str, Any]:
    fields = sorted(type_.fields, key=lambda field: field.offset)
    size = type_.size if parent else _HEADER_SIZE
    entry: dict[str, Any] = {
        "reason": None,
        "detail": "the fields account for every byte",
        "total_size": size,
        "own_bytes": None,
        "fields": [
            {"name": f.name, "offset": f.offset, "size": f.size, "alignment": f.alignment}
            for f in fields
        ],
        "uncovered": [],
        "padding": [],
    }
    if size is None:
        return entry | {"reason": "layout-unknown", "detail": "the type registered no size"}
    if parent and parent["reason"]:
        return entry | {"reason": "parent-opaque", "detail": f"{type_.parent} is opaque"}
    start = parent["total_size"] if parent else _HEADER_SIZE
    # A compiler may place the first fields in the padding at the end of the parent.
    if parent and fields and parent["padding"] and parent["padding"][-1][1] == start:
        start = max(parent["padding"][-1][0], min(start, fields[0].offset))
    entry["own_bytes"] = [start, size]
    widest = max([8, *(field.alignment for field in fields)])
    end = start
    for offset, length, alignment in [
        *((f.offset, f.size, f.alignment) for f in fields),
        (size, 0, widest),
    ]:
        if offset < end:
            return entry | {"reason": "field-overlap", "detail": f"byte {offset} is claimed twice"}
        if offset > end:
            entry["padding" if offset - end < alignment else "uncovered"].append([end, offset])
        end = offset + length
    if entry["uncovered"]:
        return entry | {"reason": "uncovered-bytes", "detail": "some bytes belong to no field"}
    return entry
