"""GPU kernels with no host code and no nvcc."""

from tvm_ffi.cuda._kernel import Kernel, kernel
from tvm_ffi.cuda._source import Source

__all__ = ["Kernel", "Source", "kernel"]
