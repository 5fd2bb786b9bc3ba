"""Records a call of a kernel in autograd's graph, whether or not it has a backward."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.autograd.forward_ad import unpack_dual

from tvm_ffi._operators.kernel import Kernel

# Compilers trace a backward before anyone asks for it, so the error must wait in an operator.
_LIBRARY = torch.library.Library("tvm_ffi", "FRAGMENT")
_LIBRARY.define(
    "no_gradient(Tensor[] grads, str kernel, SymInt[] size, ScalarType dtype) -> Tensor"
)


def _refuse(grads: Any, kernel: str, size: Any, dtype: Any) -> None:
    raise RuntimeError(
        f"{kernel} has no backward, so no gradient can pass through it. "
        "Give it one with tvm_ffi.torch.register_autograd"
    )


def _pretend(grads: Any, kernel: str, size: Any, dtype: Any) -> Any:
    return grads[0].new_empty(size, dtype=dtype)


_LIBRARY.impl("no_gradient", _refuse, "CompositeExplicitAutograd")
torch.library.register_fake("tvm_ffi::no_gradient", _pretend, lib=_LIBRARY)


def is_needed(args: Sequence[Any]) -> bool:
    """Whether autograd must hear of a call, in either of its modes."""
    return any(
        (each.requires_grad and torch.is_grad_enabled()) or unpack_dual(each).tangent is not None
        for each in tensors(args)
    )


def tensors(args: Sequence[Any]) -> list[Any]:
    """Return the tensors among the arguments, and those in their lists."""
    return [each for each in _flat(args) if isinstance(each, torch.Tensor)]


def _flat(args: Sequence[Any]) -> list[Any]:
    """Autograd does not look into lists, so their items follow the arguments."""
    return [*args, *(each for value in args if isinstance(value, list) for each in value)]


class Gradient:
    """How a kernel is differentiated. `inputs` are its arguments other than results."""

    def __init__(self, kernel: Kernel) -> None:
        self.backward: Callable[..., Any] | None = None
        self._setup_context: Callable[..., Any] | None = None
        self._kernel = kernel
        self._inputs = [item for item in kernel.parameters if not item.is_result]
        self._written = [at for at, item in enumerate(self._inputs) if item.is_written]
        members = {"forward": staticmethod(self._forward), "backward": staticmethod(self._backward)}
        self._function: Any = type(kernel.name, (torch.autograd.Function,), members)

    def register(
        self, backward: Callable[..., Any], setup_context: Callable[..., Any] | None
    ) -> None:
        self.backward, self._setup_context = backward, setup_context

    def record(self, run: Callable[..., Any], inputs: Sequence[Any]) -> list[Any]:
        """Return the results of `run(*inputs)`.

        It writes to copies, which `copy_` then brings back with all its rules for views and leaves.
        """
        # What a backward saves of a written input must outlive that `copy_`.
        kept = self._with_copies(inputs) if self._setup_context else inputs
        outputs = self._function.apply(*_flat(kept), run)
        written = [item for item in self._kernel.parameters if item.is_written]
        targets = iter(self._written)
        results = []
        for item, output in zip(written, outputs, strict=True):
            if item.is_result:
                results.append(output)
            elif (target := inputs[next(targets)]) is not None:
                target.copy_(output)
        return results

    def _with_copies(self, inputs: Sequence[Any]) -> list[Any]:
        return [
            value.clone() if at in self._written and value is not None else value
            for at, value in enumerate(inputs)
        ]

    def _forward(self, ctx: Any, *args: Any) -> tuple[Any, ...]:
        inputs, run = args[: len(self._inputs)], args[-1]
        copies = self._with_copies(inputs)
        results = run(*copies)
        fresh = iter(results if isinstance(results, tuple) else [results])
        updated = (copies[at] for at in self._written)
        outputs = tuple(
            next(fresh if item.is_result else updated)
            for item in self._kernel.parameters
            if item.is_written
        )
        ctx._kernel_backward = self.backward
        ctx._kernel_lengths = [len(each) if isinstance(each, list) else 0 for each in inputs]
        if self.backward is None:
            ctx._kernel_likes = [
                (each.shape, each.dtype) if needed else None
                for each, needed in zip(args, ctx.needs_input_grad, strict=False)
            ]
        elif self._setup_context:
            output = outputs[0] if len(outputs) == 1 else outputs
            self._setup_context(ctx=ctx, inputs=inputs, output=output)
        return outputs

    def _backward(self, ctx: Any, *grads: Any) -> tuple[Any, ...]:
        name = self._kernel.name
        if ctx._kernel_backward is None:
            refuse = torch.ops.tvm_ffi.no_gradient
            return tuple(like and refuse(tensors(grads), name, *like) for like in ctx._kernel_likes)
        found = ctx._kernel_backward(ctx, *grads)
        found = found if isinstance(found, tuple) else (found,)
        if len(found) != len(self._inputs):
            names = ", ".join(item.name for item in self._inputs)
            raise RuntimeError(
                f"The backward of {name} returned {len(found)} gradients, "
                f"but must return a gradient or None for each of: {names}"
            )
        pairs = list(zip(found, ctx._kernel_lengths, strict=True))
        items = [each for grad, length in pairs if length for each in grad or [None] * length]
        return (
            *(None if isinstance(grad, (list, tuple)) else grad for grad in found),
            *items,
            None,
        )
