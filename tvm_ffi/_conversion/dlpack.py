"""Asks the tensors of other libraries for their capsules and streams."""

from __future__ import annotations

import os
import sys
from importlib import import_module

from tvm_ffi import core
from tvm_ffi._values.device import DLDeviceType
from tvm_ffi._values.dtype import dtype

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_DLPACK_VERSION = (1, 4)
# The devices for which the array API standard defines streams, and whose streams they use.
_STREAM_OWNERS: dict[int, int] = {
    DLDeviceType.kDLCUDA: DLDeviceType.kDLCUDA,
    DLDeviceType.kDLCUDAManaged: DLDeviceType.kDLCUDA,
    DLDeviceType.kDLROCM: DLDeviceType.kDLROCM,
}


def load_torch_c_dlpack_extension() -> None:
    """Give a torch older than 2.10 its exchange table, if `torch-c-dlpack-ext` is installed."""
    torch = sys.modules.get("torch")
    is_wanted = os.environ.get("TVM_FFI_DISABLE_TORCH_C_DLPACK", "0") == "0"
    if torch and is_wanted and not hasattr(torch.Tensor, "__dlpack_c_exchange_api__"):
        try:  # noqa: SIM105
            import_module("torch_c_dlpack_ext")
        except (ImportError, OSError):  # It has a library for only some builds of torch.
            pass


def _is_instance(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def make_capsule(source: Any, device: core.Device | None = None, stream: int = 0) -> object:
    """Export a tensor for a call, to which another argument may bring a stream on a device.

    Anything that is no tensor is returned as it is, for the caller to refuse.
    """
    if not hasattr(source, "__dlpack__"):
        return source
    if _is_instance(source, "torch", "Tensor"):
        # `__dlpack__` would synchronise streams, and refuse a tensor that requires a gradient.
        return sys.modules["torch"].utils.dlpack.to_dlpack(source)
    if _is_instance(source, "numpy", "ndarray"):  # It has no pending work, wherever its memory is.
        return _export(_with_dlpack_dtype(source))
    stream = _stream_for(source, device, stream)
    # Some producers take no stream at all, which the standard defines as the default one.
    return _export(source, stream=stream) if stream else _export(source)


def _export(source: Any, **options: int) -> object:
    try:
        return source.__dlpack__(max_version=_DLPACK_VERSION, **options)
    except TypeError:
        return source.__dlpack__(**options)


def _with_dlpack_dtype(array: Any) -> object:
    """numpy exports none of the dtypes of `ml_dtypes`, so such an array goes as integers."""
    cls = array.dtype.type
    if cls.__module__ != "ml_dtypes" or not dtype.is_dtype(cls.__name__):
        return array
    element = dtype(cls.__name__)
    if element.bits != 8 * array.itemsize or not array.dtype.isnative:
        raise BufferError(f"DLPack cannot describe how this array stores {element}")
    return core._reinterpret(core.from_dlpack(array.view(f"u{array.itemsize}")), element.type_code)


def _stream_for(source: Any, device: core.Device | None, stream: int) -> int:
    """Return the stream that the call will run on, for the producer to order its work before."""
    if not hasattr(source, "__dlpack_device__"):
        return 0
    kind, index = source.__dlpack_device__()
    if not (owner := _STREAM_OWNERS.get(kind)):
        return 0
    if device and (_STREAM_OWNERS.get(device.dlpack_device_type()), device.index) == (owner, index):
        return stream
    if hasattr(source, "__tvm_ffi_env_stream__"):
        return 0
    return core._env_get_current_stream(kind, index) or core._env_get_current_stream(owner, index)


def find_stream(source: Any) -> int | None:
    stream: int | None = None
    if hasattr(source, "__tvm_ffi_env_stream__"):
        stream = source.__tvm_ffi_env_stream__()
    elif _is_instance(source, "torch", "Tensor") and source.is_cuda:
        stream = sys.modules["torch"].cuda.current_stream(source.device).cuda_stream
    return stream
