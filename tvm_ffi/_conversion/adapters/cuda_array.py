"""Arrays with `__cuda_array_interface__`, such as Numba's."""

from __future__ import annotations

import sys
from typing import Any

from tvm_ffi import core
from tvm_ffi._conversion.adapters.dlpack import Adapter
from tvm_ffi._values.device import DLDeviceType
from tvm_ffi._values.dtype import COMPLEX, DataTypeCode
from tvm_ffi._values.framework_dtypes import in_framework

_CODES = {
    "b": DataTypeCode.BOOL,
    "i": DataTypeCode.INT,
    "u": DataTypeCode.UINT,
    "f": DataTypeCode.FLOAT,
    "c": COMPLEX,
}
_LEGACY_STREAM = 1  # The interface's name for the stream that the ABI calls 0.


class CudaArray(Adapter):
    def place(self, source: Any) -> tuple[int, int] | None:
        return super().place(source) or core._cuda_device_of(_interface(source)["data"][0])

    def stream(self, source: Any) -> int | None:
        stream: int | None = _interface(source).get("stream")
        return 0 if stream == _LEGACY_STREAM else stream

    def export(self, source: Any, stream: int | None) -> object:
        if hasattr(source, "__dlpack__"):
            return super().export(source, stream)
        described = _interface(source)
        typestr, (address, read_only) = described["typestr"], described["data"]
        order, code, size = typestr[0], _CODES.get(typestr[1]), typestr[2:]
        if code is None or size not in ("1", "2", "4", "8", "16") or (order == ">" and size != "1"):
            raise BufferError(f"DLPack has no dtype for the typestr {typestr!r}")
        if described.get("mask") is not None:
            raise BufferError("DLPack cannot describe an array with a mask")
        if any(step % int(size) for step in described.get("strides") or ()):
            raise BufferError("DLPack needs strides that are whole numbers of elements")
        strides = [step // int(size) for step in described.get("strides") or ()]
        device = core._cuda_device_of(address)
        if (own := self.stream(source)) is not None:
            core._order_streams(DLDeviceType.kDLCUDA, device[1], own, stream or 0)
        element = code, 8 * int(size)
        shape = described["shape"]
        return core._capsule_at(source, address, device, element, shape, strides, bool(read_only))

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        if not getattr(like, "__cuda_ndarray__", False):
            return super().empty(like, shape, dtype)
        cuda, element = sys.modules["numba.cuda"], in_framework(sys.modules["numpy"], dtype)
        with cuda.gpus[core._cuda_device_of(_interface(like)["data"][0])[1]]:
            return cuda.device_array(shape, element, stream=like.stream)


def _interface(source: Any) -> dict[str, Any]:
    described: dict[str, Any] = source.__cuda_array_interface__
    return described


ADAPTER = CudaArray()
