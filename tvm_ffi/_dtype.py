"""Part of `_compat`: a module name by which clients and stored pickles find these."""

from tvm_ffi._values.dtype import DataTypeCode as DataTypeCode
from tvm_ffi._values.dtype import dtype as dtype
