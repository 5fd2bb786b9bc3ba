"""Part of `_compat`: a module name by which clients and stored pickles find these."""

from tvm_ffi._values.device import DLDeviceType as DLDeviceType
from tvm_ffi._values.device import device as device
from tvm_ffi._values.shape import Shape as Shape
from tvm_ffi.core import Device as Device
from tvm_ffi.core import Tensor as Tensor
from tvm_ffi.core import from_dlpack as from_dlpack
