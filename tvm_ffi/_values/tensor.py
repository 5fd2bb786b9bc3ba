"""The methods of `Tensor` that are not hot."""

from __future__ import annotations

import math
import sys
from importlib import import_module

from tvm_ffi import core
from tvm_ffi._values.attributes import python_attributes
from tvm_ffi._values.device import stream_owner
from tvm_ffi._values.dtype import COMPLEX, DataTypeCode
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
        count: int = math.prod(self.shape)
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
        """Export the tensor. `stream` waits for the work on this thread's current stream."""
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            raise BufferError("dl_device of different type not supported")
        if stream != -1 and (owner := stream_owner(*self.__dlpack_device__())):
            own = core._chosen_stream(*self.__dlpack_device__())
            core._order_streams(*owner, own or 0, stream or 0)
        versioned = max_version is not None and max_version[0] >= 1
        if copy:
            return core._export_copy(self, versioned)
        # The protocol does not name the consumer, and this one would abort the process.
        if min(self.strides, default=0) < 0 and _caller() == "torch.utils.dlpack":
            raise BufferError("torch does not support negative strides. Pass `copy=True`")
        return self._to_dlpack_versioned() if versioned else self._to_dlpack()

    def __array__(self: Any, dtype: Any = None, /, *, copy: bool | None = None) -> Any:
        """View the tensor as a numpy array. bfloat16 and the 8-bit floats need `ml_dtypes`."""
        numpy, own = import_module("numpy"), self.dtype
        is_narrow = own.is_float and own.type_code != DataTypeCode.FLOAT and own.bits % 8 == 0
        try:
            source = core._reinterpret(self, DataTypeCode.UINT) if is_narrow else self
            array = numpy.asarray(memoryview(source))
            if is_narrow:
                array = array.view(getattr(import_module("ml_dtypes"), own))
        except (BufferError, ImportError) as error:
            raise TypeError(f"Cannot view a tensor of {own} as a numpy array: {error}") from None
        if copy is None:  # numpy 1 has no such choice.
            return numpy.asarray(array, dtype)
        return numpy.array(array, dtype, copy=copy)

    def __getstate__(self: Any) -> dict[str, Any]:
        return _state(self)

    def __setstate__(self: Any, state: dict[str, Any]) -> None:
        core.CObject.__setstate__(self, {"handle": None, **state})
        if "data" in state:
            code, bits, lanes = state["dtype"]
            made = core._tensor_from_bytes(state["shape"], code, bits, lanes, state["data"])
            self.__move_handle_from__(made)


def _state(tensor: core.Tensor) -> dict[str, Any]:
    # Apache TVM registers a format of its own, in which its users have stored tensors.
    if not tensor.__chandle__() or core.type_attr("ffi.Tensor", "__data_to_json__") is not None:
        return core.CObject.__getstate__(tensor)
    element = tensor.dtype.type_code, tensor.dtype.bits, tensor.dtype.lanes & 0xFFFF
    state = {"shape": tensor.shape, "dtype": element, "data": core._tensor_to_bytes(tensor)}
    return {**state, "attributes": extra} if (extra := python_attributes(tensor)) else state


def _caller() -> object:
    """Name the module that called the caller."""
    frame = sys._getframe(1).f_back
    return frame and frame.f_globals.get("__name__")
