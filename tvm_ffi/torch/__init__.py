"""Kernels as torch operators: eager, compiled, exported, on meta tensors and with autograd."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

from tvm_ffi._operators import frameworks as _frameworks
from tvm_ffi._operators import modules as _modules

__all__ = ["op", "overload", "register_autograd"]

_Kernel = TypeVar("_Kernel")


def op(kernel: _Kernel, /, *, name: str | None = None) -> _Kernel:
    """Return a function that is called like `kernel`, and that torch knows as an operator.

    The kernel needs a tensor contract. For a module, return an object with all its operators.
    `name`, such as `"mylib::rmsnorm"`, or `"mylib"` for a module, is what graphs call the operator.
    A later kernel of the same `name` replaces the earlier one.
    """
    make = _frameworks.load("torch", "torch").make
    if isinstance(kernel, _modules.MODULES):
        found = _modules.Operators(kernel, lambda each, key: make(each, name and f"{name}::{key}"))
        return cast(_Kernel, found)
    return cast(_Kernel, make(kernel, name))


def register_autograd(
    operator: Callable[..., object],
    backward: Callable[..., object],
    /,
    *,
    setup_context: Callable[..., object] | None = None,
) -> None:
    """Give a result of `op` its gradient, with functions like `torch.library.register_autograd`'s.

    `setup_context(ctx, inputs, output)` saves what `backward(ctx, *grads)` needs. The inputs are
    the arguments other than results, and the outputs are the tensors that the kernel writes.
    """
    _frameworks.load("torch", "torch").find(operator).gradient.register(backward, setup_context)


def overload(operator: Callable[..., object], /, *, out: bool = False) -> Any:
    """Return the `torch.ops` entry behind a result of `op`, such as `torch.library.opcheck` takes.

    It allocates and returns the kernel's results. With `out` it takes them, and returns None.
    """
    found = _frameworks.load("torch", "torch").find(operator)
    return (found.writing if out else found.allocating).public
