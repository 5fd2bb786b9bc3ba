"""Launches a kernel that Triton compiled, with checks and without Triton's launcher.

With an architecture, as in `python run.py sm_90`, it needs no GPU and only shows the function.
"""

import sys

import torch
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

import tvm_ffi

BLOCK = 1024
target = GPUTarget("cuda", int(sys.argv[1].removeprefix("sm_")), 32) if sys.argv[1:] else None


@triton.jit
def add_one(x, y, n, BLOCK: tl.constexpr):
    index = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    inside = index < n
    tl.store(y + index, tl.load(x + index, inside) + 1, inside)


# Compiled from a signature, the kernel assumes nothing about sizes or alignment.
signature = {"x": "*fp32", "y": "*fp32", "n": "i64", "BLOCK": "constexpr"}
compiled = triton.compile(ASTSource(add_one, signature, {"BLOCK": BLOCK}), target=target)
threads, shared = 32 * compiled.metadata.num_warps, compiled.metadata.shared

# Triton 3.6 adds two pointers to scratch memory, which this kernel does not use.
function = tvm_ffi.cuda.kernel(
    compiled.asm["cubin"],
    f"add_one<<<cdiv(n, {BLOCK}), {threads}, {shared}>>>(x, y, (int64_t)n, nullptr, nullptr)",
    x="float32[n]",
    y="out float32[n] alias=x",
)
print(function if target else function(torch.arange(5.0, device="cuda")).tolist())
