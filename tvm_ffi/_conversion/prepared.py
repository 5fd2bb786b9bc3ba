"""Arguments that are prepared ahead of a call."""

from __future__ import annotations

from tvm_ffi import core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class CAny:
    """A value that has been converted already."""

    __slots__ = ("_cell",)

    def __init__(self, value: object = None) -> None:
        self._cell = core._round_trip([value])  # an Array

    @property
    def type_index(self) -> int:
        """The index of the value's native type."""
        return core._type_index_at(self._cell, 0)

    def __repr__(self) -> str:
        index = self.type_index
        if index > core.TypeIndex.FLOAT:
            sort = "object, " if index >= core.TypeIndex.OBJECT else ""
            return f"CAny({sort}type_index={index})"
        value = self._cell[0]
        return "CAny(None)" if value is None else f"CAny({type(value).__name__}={value})"


def _to_py_class_value(value: CAny) -> Any:
    return value._cell[0]


class ByteArrayArg:
    """Bytes to be passed as an argument."""

    __slots__ = ("_data",)

    def __init__(self, py_data: bytes | bytearray) -> None:
        self._data = bytes(memoryview(py_data))

    def __tvm_ffi_value__(self) -> bytes:
        return self._data
