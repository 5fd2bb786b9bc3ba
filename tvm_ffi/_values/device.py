"""Devices."""

from __future__ import annotations

import operator
import sys
from enum import IntEnum

from tvm_ffi import core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class DLDeviceType(IntEnum):
    """The device types of DLPack."""

    kDLCPU = 1
    kDLCUDA = 2
    kDLCUDAHost = 3
    kDLOpenCL = 4
    kDLVulkan = 7
    kDLMetal = 8
    kDLVPI = 9
    kDLROCM = 10
    kDLROCMHost = 11
    kDLExtDev = 12
    kDLCUDAManaged = 13
    kDLOneAPI = 14
    kDLWebGPU = 15
    kDLHexagon = 16
    kDLMAIA = 17
    kDLTrn = 18
    kDLTPU = 19
    kDLTPUHost = 20
    kDLAscend = 21


_SPELLED = {"CUDAHost": "cuda_host", "CUDAManaged": "cuda_managed", "ROCMHost": "rocm_host"}
_SPELLED |= {"ExtDev": "ext_dev", "TPUHost": "tpu_host"}
_NAMES = {kind: _SPELLED.get(kind.name[3:], kind.name[3:].lower()) for kind in DLDeviceType}
_TYPES = {name: kind for kind, name in _NAMES.items()}
_TYPES |= {"mps": _TYPES["metal"], "xpu": _TYPES["oneapi"], "wgpu": _TYPES["webgpu"]}
# Apache TVM up to 0.25 asks for a device by the name of its target.
_TYPES |= dict.fromkeys(("llvm", "c", "test"), _TYPES["cpu"])
_TYPES |= {"nvptx": _TYPES["cuda"], "cl": _TYPES["opencl"]}
# The devices for which the array API standard defines streams, and whose streams they use.
_STREAM_OWNERS: dict[int, int] = {
    DLDeviceType.kDLCUDA: DLDeviceType.kDLCUDA,
    DLDeviceType.kDLCUDAManaged: DLDeviceType.kDLCUDA,
    DLDeviceType.kDLROCM: DLDeviceType.kDLROCM,
}


def stream_owner(kind: int, index: int) -> tuple[int, int] | None:
    return (_STREAM_OWNERS[kind], index) if kind in _STREAM_OWNERS else None


def _int32(value: Any, role: str) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"Invalid device {role}: {value}") from None
    if not -(2**31) <= number < 2**31:
        raise ValueError(f"Invalid device {role}: {number}")
    return number


def _parse(text: str, index: object) -> tuple[int, object]:
    # A target's options may follow its name, as in "cuda -arch=sm_90".
    name, *rest = text.partition(" -")[0].split(":")
    if len(rest) > 1:
        raise ValueError(f"Invalid device: {text}")
    if name not in _TYPES:
        raise ValueError(f"Unknown device: {name}")
    if rest and not (rest[0].isascii() and rest[0].removeprefix("-").isdecimal()):
        raise ValueError(f"Invalid device index: {rest[0]}")
    return _TYPES[name], int(rest[0]) if rest else index


def _from_other_library(source: Any) -> tuple[object, object]:
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(source, torch.device):
        # A ROCm build of torch calls its devices "cuda".
        rocm = source.type == "cuda" and torch.version.hip is not None
        return _parse("rocm" if rocm else source.type, source.index)
    kind, index = source.__dlpack_device__()
    return kind, index


class DeviceMembers:
    _DEVICE_TYPE_TO_NAME = _NAMES
    _DEVICE_NAME_TO_TYPE = _TYPES

    def __init__(self: Any, device_type: Any, index: Any = None) -> None:
        if isinstance(device_type, str):
            device_type, index = _parse(device_type, index)
        elif isinstance(device_type, core.Device):
            device_type, index = device_type._type, device_type.index
        elif hasattr(device_type, "__dlpack_device__") or type(device_type).__name__ == "device":
            device_type, index = _from_other_library(device_type)
        self._type = _int32(device_type, "type")
        self._index = 0 if index is None else _int32(index, "index")

    @property
    def type(self: Any) -> str:
        """The name of the device's type, such as `cuda`."""
        return str(self.__device_type_name__())

    def dlpack_device_type(self: Any) -> int:
        """The number of the device's type."""
        return int(self._type)

    def __device_type_name__(self: Any) -> str:
        return _NAMES.get(self._type) or f"device{self._type}"

    def __eq__(self: Any, other: object) -> bool:
        same_class = isinstance(other, core.Device)
        return same_class and (self._type, self.index) == _pair(other)

    def __hash__(self: Any) -> int:
        return hash(_pair(self))

    def __str__(self: Any) -> str:
        return f"{self.__device_type_name__()}:{self.index}"

    def __repr__(self: Any) -> str:
        return f"device(type={self.__device_type_name__()!r}, index={self.index})"

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return _create_device_from_tuple, (self.__class__, *_pair(self))


def _pair(where: Any) -> tuple[int, int]:
    return where._type, where.index


def _create_device_from_tuple(
    cls: type[core.Device], device_type: int, device_id: int
) -> core.Device:
    made = cls.__new__(cls)
    core.Device.__init__(made, device_type, device_id)
    return made


def device(device_type: str | int | DLDeviceType | object, index: int | None = None) -> core.Device:
    """Make a device from a name such as `cuda:1`, a type and an index, or a `torch.device`."""
    return core._device_class()(device_type, index)
