"""Shapes, the methods of `Tensor` that are not hot, and the Python side of DLPack."""

from __future__ import annotations

import sys

from tvm_ffi import core
from tvm_ffi._device import DLDeviceType as DLDeviceType
from tvm_ffi._device import device as device
from tvm_ffi._dtype import COMPLEX
from tvm_ffi._native import extends, in_core
from tvm_ffi._object import PyNativeObject
from tvm_ffi.core import Device as Device
from tvm_ffi.core import Tensor as Tensor
from tvm_ffi.core import from_dlpack as from_dlpack
from tvm_ffi.registry import register_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, ClassVar, SupportsIndex

    from typing_extensions import Self, disjoint_base

    from tvm_ffi._type_info import TypeInfo
else:

    def disjoint_base(cls: type) -> type:
        return cls


_DLPACK_VERSION = (1, 4)
# How the array API standard spells the default stream.
_DEFAULT_STREAMS = {
    DLDeviceType.kDLCUDA: 1,
    DLDeviceType.kDLCUDAManaged: 1,
    DLDeviceType.kDLROCM: 0,
}


@register_object("ffi.Shape")
@disjoint_base
class Shape(tuple[int, ...], PyNativeObject):
    """The extents of a tensor: a tuple of ints that is passed as one compact object."""

    __tvm_ffi_type_info__: ClassVar[TypeInfo]

    def __new__(cls, content: Iterable[SupportsIndex]) -> Self:
        extents = tuple(content)
        if not all(hasattr(type(extent), "__index__") for extent in extents):
            raise ValueError("Shape must be a tuple of integers")
        return super().__new__(cls, [extent.__index__() for extent in extents])

    def __getstate__(self) -> dict[str, Any] | None:
        # The native object is made again at first use.
        return {k: v for k, v in vars(self).items() if k != "_tvm_ffi_cached_object"} or None

    def __from_tvm_ffi_object__(cls: Any, obj: core.CObject) -> Any:
        return cls(core._round_trip(obj))


@extends(Tensor)
class _Tensor:
    def __repr__(self: Any) -> str:
        if self.__chandle__() and self.dtype.type_code == COMPLEX:
            return f"{self.dtype}{list(self.shape)}@{self.device}"
        return core.object_repr(self)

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


@in_core
class DLTensorTestWrapper:
    """Offers a tensor through the C exchange table, to test that route without torch."""

    __dlpack_c_exchange_api__ = core._exchange_table_for_tests()

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor

    def __tvm_ffi_env_stream__(self) -> int:
        return core._env_get_current_stream(*self.__dlpack_device__())

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.tensor.__dlpack_device__()

    def __dlpack__(self, **kwargs: Any) -> Any:
        return self.tensor.__dlpack__(**kwargs)


def _is_torch_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def _make_capsule(source: Any) -> object:
    """Anything that is no tensor is returned as it is, for the caller to refuse."""
    if not hasattr(source, "__dlpack__"):
        return source
    if _is_torch_tensor(source):
        # `__dlpack__` would synchronise streams, and refuse a tensor that requires a gradient.
        return sys.modules["torch"].utils.dlpack.to_dlpack(source)
    options = _stream_option(source)
    try:
        return source.__dlpack__(max_version=_DLPACK_VERSION, **options)
    except TypeError:
        return source.__dlpack__(**options)


def _stream_option(source: Any) -> dict[str, int]:
    """Ask the producer to order its pending work before the stream that the kernel will run on."""
    if not hasattr(source, "__dlpack_device__") or hasattr(source, "__tvm_ffi_env_stream__"):
        return {}
    kind, index = source.__dlpack_device__()
    if kind not in _DEFAULT_STREAMS:
        return {}
    return {"stream": core._env_get_current_stream(kind, index) or _DEFAULT_STREAMS[kind]}


def _find_stream(source: Any) -> int | None:
    stream: int | None = None
    if hasattr(source, "__tvm_ffi_env_stream__"):
        stream = source.__tvm_ffi_env_stream__()
    elif _is_torch_tensor(source) and source.is_cuda:
        stream = sys.modules["torch"].cuda.current_stream(source.device).cuda_stream
    return stream


core._set_hook("shape_class", Shape)
core._set_hook("make_capsule", _make_capsule)
core._set_hook("find_stream", _find_stream)
