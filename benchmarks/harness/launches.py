"""The child's side of `launch.py`: the ways to launch one small kernel, and their host time."""

import ctypes
import functools
import time
from collections.abc import Callable

import torch
import triton
import triton.language as tl

import tvm_ffi

BLOCK = 1024
SIZE = 1024
# Far fewer launches than CUDA can queue, so that the host never waits for the GPU.
BATCH = 200

x = torch.rand(SIZE, device="cuda")
y = torch.empty_like(x)


@triton.jit
def add_one(x, y, n, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = index < n
    tl.store(y + index, tl.load(x + index, inside) + 1, inside)


@functools.cache
def _library(path: str) -> tvm_ffi.Module:
    compiled = add_one[(1,)](x, y, SIZE, BLOCK)
    # Built with the peer's headers, the library expects the driver's symbols to be there.
    ctypes.CDLL("libcuda.so.1", ctypes.RTLD_GLOBAL)
    library = tvm_ffi.load_module(path)
    library["load"](compiled.asm["cubin"], BLOCK, 32 * compiled.metadata.num_warps)
    return library


def _host_time(batch: Callable[[], object]) -> float:
    """Return the seconds that a launch takes in the median batch, having checked each result."""
    times = []
    for _ in range(9):
        y.zero_()
        torch.cuda.synchronize()
        start = time.perf_counter()
        batch()
        times.append(time.perf_counter() - start)
        assert torch.equal(y, x + 1)
    return sorted(times)[len(times) // 2] / BATCH


def through_ffi(path: str) -> float:
    function = _library(path)["add_one"]

    def batch() -> None:
        for _ in range(BATCH):
            function(x, y)

    return _host_time(batch)


def from_cpp(path: str) -> float:
    function = _library(path)["add_one_repeatedly"]
    return _host_time(lambda: function(x, y, BATCH))


def through_triton() -> float:
    def batch() -> None:
        for _ in range(BATCH):
            add_one[(1,)](x, y, SIZE, BLOCK)

    return _host_time(batch)


def description() -> str:
    versions = f"torch {torch.__version__}, Triton {triton.__version__}"
    return f"an {torch.cuda.get_device_name()} ({versions})"
