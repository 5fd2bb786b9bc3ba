"""Stores values as JSON object graphs, the format that pickles use too."""

from __future__ import annotations

from typing import Any

from tvm_ffi._values.builtins import ffi

__all__ = ["from_json_graph_str", "to_json_graph_str"]


def to_json_graph_str(obj: Any, metadata: dict[str, Any] | None = None) -> str:
    """Write `obj` and everything it refers to as JSON text. Shared objects stay shared.

    `metadata` is stored beside the graph and must itself be JSON. A cycle is a `ValueError`, and
    an object that could not be made again on reading is a `TypeError`.
    """
    text: str = ffi.ToJSONGraphString(obj, metadata)
    return text


def from_json_graph_str(json_str: str) -> Any:
    """Rebuild the value that `to_json_graph_str` wrote. Its types must be registered.

    Malformed text is a `ValueError` that says where.
    """
    return ffi.FromJSONGraphString(json_str)
