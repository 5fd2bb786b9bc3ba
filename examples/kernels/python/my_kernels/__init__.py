"""Kernels with contracts. This file is written by hand; the build generates the others."""

from pathlib import Path

from ._ffi_module import MyKernelsModule, load
from ._ffi_types import Cache, WhenFull

__all__ = ["Cache", "WhenFull", "axpy", "cuda", "rmsnorm", "topk"]

_cpu = load()
axpy, rmsnorm, topk = _cpu.axpy, _cpu.rmsnorm, _cpu.topk


def cuda() -> MyKernelsModule:
    """Load the same kernels for CUDA, if the build had MY_KERNELS_CUDA on."""
    return load(Path(__file__).with_name("lib") / "libmy_kernels_cuda.so")
