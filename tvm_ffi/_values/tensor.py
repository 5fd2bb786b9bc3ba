"""The methods of `Tensor` that are not hot."""

from __future__ import annotations

from tvm_ffi._values.dtype import COMPLEX
from tvm_ffi._values.object import object_repr

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class TensorMembers:
    def __repr__(self: Any) -> str:
        if self.__chandle__() and self.dtype.type_code == COMPLEX:
            return f"{self.dtype}{list(self.shape)}@{self.device}"
        return object_repr(self)

    def numel(self: Any) -> int:
        """The number of elements."""
        count = 1
        for extent in self.shape:
            count *= extent
        return count

    def size(self: Any, idx: int) -> int:
        """The extent of one dimension, counted from the end if `idx` is negative."""
        shape: tuple[int, ...] = self.shape
        if not -len(shape) <= idx < len(shape):
            raise IndexError(
                f"Dimension {idx} out of range for tensor with {len(shape)} dimensions"
            )
        return shape[idx]

    def is_contiguous(self: Any) -> bool:
        """Whether the elements lie in row-major order without gaps."""
        shape, step = self.shape, 1
        for extent, stride in zip(shape[::-1], self.strides[::-1], strict=True):
            if extent != 1 and stride != step:
                return 0 in shape
            step *= extent
        return True

    def __dlpack__(
        self: Any,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Export the tensor. It belongs to no stream, so there is nothing to synchronise."""
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            raise BufferError("dl_device of different type not supported")
        if copy:
            raise BufferError("copy not yet supported")
        versioned = max_version is not None and max_version[0] >= 1
        return self._to_dlpack_versioned() if versioned else self._to_dlpack()
