"""Part of `_compat`: a module name by which clients and stored pickles find these."""

from tvm_ffi._conversion.convert import convert as convert
from tvm_ffi._conversion.convert import convert_func as convert_func
