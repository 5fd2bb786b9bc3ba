"""Element types."""

from __future__ import annotations

import operator
from enum import IntEnum

from tvm_ffi import core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from typing_extensions import Self


# The ABI has no name for this code, so such a dtype can be shown and passed but not parsed.
COMPLEX = 5


class DataTypeCode(IntEnum):
    """The type codes of DLPack."""

    __module__ = "tvm_ffi._dtype"  # as pickles name it

    INT = 0
    UINT = 1
    FLOAT = 2
    HANDLE = 3
    BFLOAT = 4
    BOOL = 6
    Float8E3M4 = 7
    Float8E4M3 = 8
    Float8E4M3B11FNUZ = 9
    Float8E4M3FN = 10
    Float8E4M3FNUZ = 11
    Float8E5M2 = 12
    Float8E5M2FNUZ = 13
    Float8E8M0FNU = 14
    Float6E2M3FN = 15
    Float6E3M2FN = 16
    Float4E2M1FN = 17
    BCOMPLEX = 18


def _pack(code: int, bits: int, lanes: int) -> int:
    code, bits, lanes = map(operator.index, (code, bits, lanes))
    if not (0 <= code < 256 and 0 <= bits < 256 and -(2**15) <= lanes < 2**16):
        raise ValueError(f"No dtype has code {code}, {bits} bits and {lanes} lanes")
    return code | bits << 8 | (lanes & 0xFFFF) << 16


def _create_cdtype_from_tuple(
    cls: type[core.DataType], code: int, bits: int, lanes: int
) -> core.DataType:
    made = cls.__new__(cls)
    made._packed = _pack(code, bits, lanes)
    return made


class DataTypeMembers:
    def __init__(self: Any, dtype_str: str) -> None:
        self._packed = _pack(*core._parse_dtype(dtype_str))

    def __eq__(self: Any, other: object) -> bool:
        return isinstance(other, core.DataType) and self._packed == other._packed

    def __hash__(self: Any) -> int:
        return hash((self.type_code, self.bits, self.lanes))

    def __str__(self: Any) -> str:
        if self.type_code == COMPLEX and self.lanes == 1:
            return f"complex{self.bits}"
        return core._dtype_name(self.type_code, self.bits, self.lanes & 0xFFFF)

    def __reduce__(self: Any) -> tuple[Any, ...]:
        parts = self.type_code, self.bits, self.lanes & 0xFFFF
        return _create_cdtype_from_tuple, (type(self), *parts)

    @property
    def itemsize(self: Any) -> int:
        """The bytes that one element takes, rounded up."""
        if self.lanes < 0:
            raise ValueError("Cannot determine itemsize for scalable vector types")
        return int(self.bits * self.lanes + 7) // 8


_known: dict[str, core.DataType] = {}


def _parsed(name: str) -> core.DataType:
    parts = _known.get(name)
    if parts is None:
        parts = core.DataType(name)
        # What a custom name means is up to a client, and may change.
        if parts.type_code < 128 and len(_known) < 1024:
            _known[str.__str__(name)] = parts
    return parts


class dtype(str):
    """An element type, such as `float32` or `int8x4`. It is a `str`, and equals its name."""

    __module__ = "tvm_ffi._dtype"  # as pickles name it
    __slots__ = ("_tvm_ffi_dtype",)
    __ffi_origin__ = "DataType"
    _tvm_ffi_dtype: core.DataType

    def __new__(cls, content: Any) -> Self:
        made = str.__new__(cls, content)
        made._tvm_ffi_dtype = _parsed(made)
        return made

    @staticmethod
    def from_dlpack_data_type(dltype_data_type: tuple[int, int, int]) -> dtype:
        """Make one from DLPack's code, bits and lanes."""
        parts = _create_cdtype_from_tuple(core.DataType, *dltype_data_type)
        made = str.__new__(dtype, str(parts))
        made._tvm_ffi_dtype = parts
        return made

    @staticmethod
    def is_dtype(arg: str | dtype) -> bool:
        """Whether the argument is a dtype or the name of one."""
        try:
            return isinstance(arg, str) and bool(core._parse_dtype(arg))
        except (ValueError, TypeError):
            return False

    def with_lanes(self, lanes: int) -> dtype:
        """The same type as a vector of that many lanes."""
        return dtype.from_dlpack_data_type((self.type_code, self.bits, lanes))

    @property
    def type_code(self) -> int:
        """The DLPack type code."""
        return self._tvm_ffi_dtype.type_code

    @property
    def bits(self) -> int:
        """The width of one lane."""
        return self._tvm_ffi_dtype.bits

    @property
    def lanes(self) -> int:
        """The number of lanes, negated for a scalable vector."""
        return self._tvm_ffi_dtype.lanes

    @property
    def itemsize(self) -> int:
        """The bytes that one element takes, rounded up."""
        return self._tvm_ffi_dtype.itemsize

    @property
    def is_bool(self) -> bool:
        return self.type_code == DataTypeCode.BOOL

    @property
    def is_integer(self) -> bool:
        return self.type_code in (DataTypeCode.INT, DataTypeCode.UINT)

    @property
    def is_float(self) -> bool:
        narrow = DataTypeCode.Float8E3M4 <= self.type_code <= DataTypeCode.Float4E2M1FN
        return narrow or self.type_code in (DataTypeCode.FLOAT, DataTypeCode.BFLOAT)

    @property
    def is_handle(self) -> bool:
        return self.type_code == DataTypeCode.HANDLE

    def __repr__(self) -> str:
        return f"dtype({str.__repr__(self)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str.__str__(self),)
