"""The child's side of `cuda_kernel.py`: the ways to make and launch one small kernel."""

import functools
import importlib
import os
import time
from collections.abc import Callable
from typing import Any

import torch

import tvm_ffi

SIZE = 1024
# Far fewer launches than CUDA can queue, so that the host never waits for the GPU.
BATCH = 200
SOURCE = """
extern "C" __global__ void add(const float* x, const float* y, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = x[i] + y[i];
}
"""
HOST = """
#include <tvm/ffi/extra/c_env_api.h>
using tvm::ffi::TensorView;
void repeat(TensorView x, TensorView y, TensorView out, int times) {
  auto stream = static_cast<cudaStream_t>(TVMFFIEnvGetStream(kDLCUDA, x.device().device_id));
  int n = x.numel();
  float *a = x.data<float>(), *b = y.data<float>(), *c = out.data<float>();
  while (times-- > 0) add<<<(n + 255) / 256, 256, 0, stream>>>(a, b, c, n);
}
"""


def _kernel() -> Any:
    launch = "add<<<cdiv(n, 256), 256>>>(x, y, out, n)"
    return tvm_ffi.cuda.kernel(SOURCE, launch, x="float32[n]", y="float32[n]", out="out float32[n]")


def _inline() -> Any:
    return tvm_ffi.cpp.load_inline("add", cuda_sources=SOURCE + HOST, functions=["repeat"]).repeat


@functools.cache
def _tensors() -> tuple[Any, ...]:
    return tuple(torch.rand(SIZE, device="cuda") for _ in range(3))


def first_result(way: str, on_gpu: bool) -> float:
    """The time includes loading the modules that only this way needs."""
    if on_gpu:
        x, y, out = _tensors()
        tvm_ffi.from_dlpack(x)
        torch.cuda.synchronize()
    else:
        os.environ["TVM_FFI_CUDA_ARCH_LIST"] = "9.0"
    start = time.perf_counter()
    function = _kernel() if way == "kernel" else _inline()
    if on_gpu:
        function(x, y, out, *[1] * (way != "kernel"))
        torch.cuda.synchronize()
    elif way == "kernel":
        function.compile("sm_90")
    seconds = time.perf_counter() - start
    assert not on_gpu or torch.equal(out, x + y)
    return seconds


@functools.cache
def _batch(way: str) -> Callable[[], None]:
    x, y, out = _tensors()
    if way == "cpp":
        return functools.partial(_inline(), x, y, out, BATCH)
    if way == "kernel":
        launch, args = _kernel(), (x, y, out)
    elif way == "cupy":
        cupy = importlib.import_module("cupy")
        arrays = *map(cupy.from_dlpack, (x, y, out)), cupy.int32(SIZE)
        launch, args = cupy.RawKernel(SOURCE, "add"), ((SIZE // 256,), (256,), arrays)
    else:
        add = importlib.import_module("harness.triton_add").add
        launch, args = add[(1,)], (x, y, out, SIZE, SIZE)

    def batch() -> None:
        for _ in range(BATCH):
            launch(*args)

    return batch


def host_time(way: str) -> float:
    """Return the seconds that a launch takes in the median batch, having checked each result."""
    (x, y, out), batch, times = _tensors(), _batch(way), []
    for _ in range(9):
        out.zero_()
        torch.cuda.synchronize()
        start = time.perf_counter()
        batch()
        times.append(time.perf_counter() - start)
        torch.cuda.synchronize()
        assert torch.equal(out, x + y)
    return sorted(times)[len(times) // 2] / BATCH


def faked(library: str) -> tuple[Any, ...]:
    gpu = importlib.import_module("support.fake_launches").gpu
    return _kernel(), tvm_ffi.load_module(library).unchecked, gpu(SIZE), gpu(SIZE), gpu(SIZE)


def description() -> str:
    names = {"torch": "torch", "CuPy": "cupy", "Triton": "triton"}
    versions = (f"{name} {importlib.import_module(m).__version__}" for name, m in names.items())
    return f"an {torch.cuda.get_device_name()} ({', '.join(versions)})"
