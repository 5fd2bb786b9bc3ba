"""Asks the tensors of other libraries for their capsules and streams."""

from __future__ import annotations

import sys

from tvm_ffi import core
from tvm_ffi._values.device import DLDeviceType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_DLPACK_VERSION = (1, 4)
# How the array API standard spells the default stream.
_DEFAULT_STREAMS = {
    DLDeviceType.kDLCUDA: 1,
    DLDeviceType.kDLCUDAManaged: 1,
    DLDeviceType.kDLROCM: 0,
}


class DLTensorTestWrapper:
    """Offers a tensor through the C exchange table, to test that route without torch."""

    __dlpack_c_exchange_api__ = core._exchange_table_for_tests()

    def __init__(self, tensor: core.Tensor) -> None:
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


def make_capsule(source: Any) -> object:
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


def find_stream(source: Any) -> int | None:
    stream: int | None = None
    if hasattr(source, "__tvm_ffi_env_stream__"):
        stream = source.__tvm_ffi_env_stream__()
    elif _is_torch_tensor(source) and source.is_cuda:
        stream = sys.modules["torch"].cuda.current_stream(source.device).cuda_stream
    return stream
