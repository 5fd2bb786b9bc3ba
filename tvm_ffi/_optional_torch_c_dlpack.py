"""Part of `_compat`, under the module name by which Apache TVM and TileLang import it."""

from tvm_ffi._conversion.adapters.torch import (
    load_torch_c_dlpack_extension as load_torch_c_dlpack_extension,
)
