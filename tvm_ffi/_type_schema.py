"""Part of `_compat`: a module name by which stored pickles find this."""

from tvm_ffi._values.type_schema import TypeSchema as TypeSchema
