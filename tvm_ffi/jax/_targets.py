"""Registers kernels with XLA, through jax-tvm-ffi."""

from __future__ import annotations

import threading

import jax_tvm_ffi

from tvm_ffi._operators.kernel import Kernel
from tvm_ffi._reflection import schema, signature
from tvm_ffi._values.builtins import ffi

_PLATFORMS = {"cpu": ["cpu"], "cuda": ["gpu"], None: ["cpu", "gpu"]}

_lock = threading.Lock()
# jax-tvm-ffi has room for a fixed number of targets, and never frees one.
_names: dict[tuple[int, tuple[int, ...], int, bool], str] = {}


def platforms(kernel: Kernel) -> list[str]:
    device = next(item.contract.device for item in kernel.parameters if item.contract)
    if device not in _PLATFORMS:
        raise TypeError(f"{kernel.name} cannot be a JAX operator: jax-tvm-ffi has no {device}")
    return _PLATFORMS[device]


def target(kernel: Kernel, sources: tuple[int, ...], attributes: int, cuda_graph: bool) -> str:
    """Return the name of a target that takes the attributes `a0`, `a1` and so on.

    XLA passes the operands, the results and then those. `sources` has the place there of each of
    the kernel's parameters, or -1 for None.
    """
    key = kernel.identity, sources, attributes, cuda_graph
    with _lock:
        if key not in _names:
            name = kernel.free_name(set(_names.values()))
            function = kernel.function
            if sources != tuple(range(len(sources))):
                function = ffi._Rearranged(function, sources)
            order = ["args", "rets", *(f"attrs.a{count}" for count in range(attributes))]
            for platform in platforms(kernel):
                jax_tvm_ffi.register_ffi_target(
                    name,
                    function,
                    order,
                    platform,
                    allow_cuda_graph=cuda_graph and platform == "gpu",
                    pass_owned_tensor=not _takes_only_views(kernel),
                )
            _names[key] = name
        return _names[key]


def _takes_only_views(kernel: Kernel) -> bool:
    """Views cost less, but a parameter of type `Tensor`, or of no known type, may refuse them."""
    written = schema.written(signature.label(kernel.function)[1])
    views = sum(each.origin == "DLTensor*" for each in written.walk()) if written else 0
    return views == sum(item.kind == "tensor" for item in kernel.parameters)
