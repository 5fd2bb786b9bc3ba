"""Decodes the JSON object that a field, a method or a function is registered with."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class MetadataError(ValueError):
    """The text is not what the ABI describes."""


def decode(value: object) -> Any:
    """Metadata nests JSON as strings, but some releases write the object directly."""
    import json

    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError) as error:
        raise MetadataError(f"not JSON: {error}") from None


def entries(metadata: str | None) -> dict[str, Any]:
    found = decode(metadata) if metadata else {}
    if not isinstance(found, dict):
        raise MetadataError("metadata must be an object")
    return found


def is_marked(metadata: str, key: str) -> bool:
    try:
        return bool(entries(metadata).get(key))
    except MetadataError:
        return False
