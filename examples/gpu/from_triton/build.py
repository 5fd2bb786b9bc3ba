"""Compiles a Triton kernel, embeds it in a library and generates the library's stubs.

Usage: python build.py [sm_90]
"""

import subprocess
import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

import tvm_ffi.cpp

HERE = Path(__file__).resolve().parent
BLOCK = 1024
target = GPUTarget("cuda", int(sys.argv[1].removeprefix("sm_")), 32) if sys.argv[1:] else None


@triton.jit
def add_one(x, y, n, BLOCK: tl.constexpr):
    index = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    inside = index < n
    tl.store(y + index, tl.load(x + index, inside) + 1, inside)


# Compiled from a signature, the kernel assumes nothing about sizes or alignment.
signature = {"x": "*fp32", "y": "*fp32", "n": "i64", "BLOCK": "constexpr"}
kernel = triton.compile(ASTSource(add_one, signature, {"BLOCK": BLOCK}), target=target)

library = tvm_ffi.cpp.build_inline(
    "add_one",
    cpp_sources=(HERE / "add_one.cc").read_text(),
    embed_cubin={"kernels": kernel.asm["cubin"]},
    extra_cflags=[
        f"-DBLOCK={BLOCK}",
        f"-DTHREADS={32 * kernel.metadata.num_warps}",
        f"-DSHARED_BYTES={kernel.metadata.shared}",
    ],
    extra_include_paths=[HERE.parent],
    build_directory=HERE / "build",
)
subprocess.run(
    [sys.executable, "-m", "tvm_ffi.stub.gen", "--lib", library, "--out", HERE], check=True
)
