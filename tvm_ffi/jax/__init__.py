"""Kernels as JAX functions, for `jax.jit` and `jax.vmap`."""

from __future__ import annotations

from typing import Any

from tvm_ffi._operators import frameworks as _frameworks
from tvm_ffi._operators import modules as _modules

__all__ = ["op"]


def op(
    kernel: object,
    /,
    *,
    name: str | None = None,
    rowwise: bool = False,
    vmap_method: str = "sequential",
    allow_cuda_graph: bool = False,
) -> Any:
    """Return a function of JAX arrays that runs `kernel`, and returns each tensor that it writes.

    The kernel needs a tensor contract. For a module, return an object with all its functions.
    `name`, such as `"mylib::rmsnorm"`, or `"mylib"` for a module, is what saved programs call it.
    `rowwise` promises that the leading axes are independent, for `vmap` and for sharded arrays.
    Otherwise `vmap_method` is that of `jax.ffi.ffi_call`. `allow_cuda_graph` promises that the
    kernel only launches work on the current stream, so that XLA may capture it.
    """
    implementation = _frameworks.load("jax._operator", "jax", "jax_tvm_ffi")

    def make(function: object, name: str | None) -> object:
        return implementation.make(function, name, rowwise, vmap_method, allow_cuda_graph)

    return _modules.each(kernel, name, make)
