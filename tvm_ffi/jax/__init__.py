"""Kernels as JAX functions, for `jax.jit` and `jax.vmap`."""

from __future__ import annotations

from typing import Any

from tvm_ffi._operators import frameworks as _frameworks
from tvm_ffi._operators import modules as _modules

__all__ = ["op"]


def op(
    kernel: object, /, *, vmap_method: str = "sequential", allow_cuda_graph: bool = False
) -> Any:
    """Return a function of JAX arrays that runs `kernel`, and returns each tensor that it writes.

    The kernel needs a tensor contract. For a module, return an object with all its functions.
    `vmap_method` is that of `jax.ffi.ffi_call`. `allow_cuda_graph` promises that the kernel only
    launches work on the current stream, so that XLA may capture it.
    """
    implementation = _frameworks.load("jax", "jax", "jax_tvm_ffi")

    def make(function: object, _name: str = "") -> object:
        return implementation.make(function, vmap_method, allow_cuda_graph)

    if isinstance(kernel, _modules.MODULES):
        return _modules.Operators(kernel, make)
    return make(kernel)
