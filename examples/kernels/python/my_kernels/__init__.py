"""Kernels with contracts. This file is written by hand; the build generates the others."""

from pathlib import Path

from ._ffi_module import MyKernelsModule, load
from ._ffi_types import Cache, DecodePlanner, PageLayout, WhenFull

__all__ = [
    "Cache",
    "DecodePlanner",
    "PageLayout",
    "WhenFull",
    "append_paged",
    "axpy",
    "cuda",
    "dequantize",
    "quantize",
    "rmsnorm",
    "topk",
]

_cpu = load()
axpy, rmsnorm, topk = _cpu.axpy, _cpu.rmsnorm, _cpu.topk
append_paged, quantize, dequantize = _cpu.append_paged, _cpu.quantize, _cpu.dequantize


def cuda() -> MyKernelsModule:
    """Load `axpy`, `rmsnorm` and `topk` for CUDA, if the build had MY_KERNELS_CUDA on."""
    return load(Path(__file__).with_name("lib") / "libmy_kernels_cuda.so")
