"""Kernels as torch operators: eager, compiled, exported, on meta tensors and with autograd."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from tvm_ffi._operators import frameworks as _frameworks
from tvm_ffi._operators import modules as _modules
from tvm_ffi._values.compilers import run_while_tracing as _run_while_tracing

__all__ = ["cache", "op", "overload", "register_autograd"]

_Kernel = TypeVar("_Kernel")
_Getter = TypeVar("_Getter", bound=Callable[..., object])


def _implementation() -> Any:
    return _frameworks.load("torch._calls", "torch")


def _restore(name: str, digest: str, recipe: bytes) -> object:
    """Pickles of operators name this function."""
    return _implementation().restore(name, digest, recipe)


@_run_while_tracing
def op(
    kernel: _Kernel,
    /,
    *,
    name: str | None = None,
    rowwise: bool = False,
    stateful: bool | None = None,
) -> _Kernel:
    """Return a function that is called like `kernel`, and that torch knows as one operator.

    The kernel needs a tensor contract. For a module, return an object with all its operators.
    `name`, such as `"mylib::rmsnorm"`, or `"mylib"` for a module, is what graphs call the operator.
    A later kernel of the same `name` replaces the earlier one. `rowwise` promises that the leading
    axes are independent, for `vmap` and DTensor. `stateful` says whether the kernel has hidden
    state, which by default it has if it takes a mutable object. All this holds for the kernel's own
    calls too.
    """
    make = _implementation().make
    found = _modules.each(kernel, name, lambda each, name: make(each, name, rowwise, stateful))
    return cast(_Kernel, found)


@_run_while_tracing
def register_autograd(
    operator: Callable[..., object],
    backward: Callable[..., object],
    /,
    *,
    setup_context: Callable[..., object] | None = None,
) -> None:
    """Give a kernel or a result of `op` its gradient, as `torch.library.register_autograd` does.

    `setup_context(ctx, inputs, output)` saves what `backward(ctx, *grads)` needs. The inputs are
    the arguments other than results, and the outputs are the tensors that the kernel writes.
    """
    _implementation().find(operator).register_autograd(backward, setup_context)


@_run_while_tracing
def overload(operator: Callable[..., object], /, *, out: bool = False) -> Any:
    """Return the `torch.ops` entry of a kernel or a result of `op`, for `torch.library`'s rules.

    It allocates and returns the kernel's results. With `out` it takes them, by keyword.
    """
    return _implementation().find(operator).forms[out].overload


def cache(getter: _Getter, /) -> _Getter:
    """Like `functools.cache`, for a getter of kernels that `torch.compile` runs and never reads."""
    cached = functools.cache(getter)
    # Dynamo would look through the cache itself.
    get = functools.wraps(getter)(lambda *args, **keywords: cached(*args, **keywords))
    vars(get).update(cache_clear=cached.cache_clear, cache_info=cached.cache_info)
    return cast(_Getter, _run_while_tracing(get))
