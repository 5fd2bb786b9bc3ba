"""Part of `_compat`: a module name by which clients and stored pickles find these."""

from tvm_ffi._values.device import DLDeviceType as DLDeviceType
from tvm_ffi._values.device import device as device
