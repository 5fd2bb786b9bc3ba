"""Records a call of a kernel in autograd's graph, whether or not it has a backward."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch.autograd.forward_ad import unpack_dual

from tvm_ffi._operators.kernel import Kernel
from tvm_ffi.torch import _private

# Compilers trace a backward before anyone asks for it, so the error must wait in an operator.
_LIBRARY = torch.library.Library("tvm_ffi", "FRAGMENT")
_LIBRARY.define(
    "no_gradient(Tensor[] grads, str kernel, SymInt[] size, ScalarType dtype) -> Tensor"
)


def _refuse(grads: Any, kernel: str, size: Any, dtype: Any) -> None:
    raise RuntimeError(
        f"{kernel} has no backward, so no gradient can pass through it. "
        "Give it one with tvm_ffi.torch.register_autograd. An overload first needs its own name"
    )


def _pretend(grads: Any, kernel: str, size: Any, dtype: Any) -> Any:
    return grads[0].new_empty(size, dtype=dtype)


_LIBRARY.impl("no_gradient", _refuse, "CompositeExplicitAutograd")
torch.library.register_fake("tvm_ffi::no_gradient", _pretend, lib=_LIBRARY)


def tensors(args: Iterable[Any]) -> list[Any]:
    """Return the tensors among the arguments, and those in their lists."""
    flat = (each for value in args for each in (value if _is_list(value) else [value]))
    return [each for each in flat if isinstance(each, torch.Tensor)]


def is_needed(args: Iterable[Any]) -> bool:
    """Whether autograd must hear of a call, in either of its modes."""
    found = tensors(args)
    if torch.is_grad_enabled() and any(each.requires_grad for each in found):
        return True
    return _private.may_have_tangents() and any(unpack_dual(t).tangent is not None for t in found)


def returned(results: Sequence[Any]) -> Any:
    """Return them as a kernel does: None, the only one, or a tuple."""
    return tuple(results) if len(results) > 1 else results[0] if results else None


class Rule(NamedTuple):
    """How a kernel is differentiated. Its `inputs` are its arguments other than results."""

    backward: Callable[..., Any] | None = None
    setup_context: Callable[..., Any] | None = None

    def gradients(self, kernel: Kernel, ctx: Any, grads: Sequence[Any]) -> tuple[Any, ...]:
        assert self.backward is not None
        found = self.backward(ctx, *grads)
        found = found if isinstance(found, tuple) else (found,)
        if len(found) != len(kernel.inputs):
            names = ", ".join(kernel.names[at] for at in kernel.inputs)
            raise RuntimeError(
                f"The backward of {kernel.name} returned {len(found)} gradients, "
                f"but must return a gradient or None for each of: {names}"
            )
        return found


def plain_recorder(kernel: Kernel, rule: Rule, run: Callable[[Any], Any]) -> Callable[..., Any]:
    """Return a function of the inputs, for a kernel that has no list and writes only results."""
    setup_context = rule.setup_context

    def forward(ctx: Any, *inputs: Any) -> Any:
        output = run(inputs)
        if setup_context:
            setup_context(ctx=ctx, inputs=inputs, output=output)
        return output

    return _applier(kernel, forward, lambda ctx, *grads: rule.gradients(kernel, ctx, grads))


def _applier(kernel: Kernel, forward: Any, backward: Any) -> Callable[..., Any]:
    members = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    function: Any = type(kernel.name, (_private.Function,), members | _private.FUNCTION_MEMBERS)
    apply: Callable[..., Any] = function.apply
    return apply


def recorder(kernel: Kernel) -> Callable[..., Any]:
    """Return a function of a `Call`'s arguments, which returns the kernel's results."""
    apply = _applier(
        kernel,
        lambda ctx, call, *flat: call.forward(ctx, flat),
        lambda ctx, *grads: ctx._kernel_call.backward(ctx, grads),
    )
    return lambda *args: Call(kernel, *args).record(apply)


class Call:
    """One call of any kernel. `run` takes all arguments, and returns them with the results.

    Of a written tensor that can have a gradient, the kernel gets a stand-in. `copy_` brings that
    back, with all of torch's rules for views and leaves. Any other is written in place.
    """

    def __init__(
        self, kernel: Kernel, rule: Rule, run: Callable[[list[Any]], list[Any]], args: list[Any]
    ) -> None:
        self._kernel, self._rule, self._run, self._args = kernel, rule, run, args
        every = list(enumerate(kernel.parameters))
        self._outputs = [at for at, item in every if item.is_written and not item.is_scratch]
        self._updated = [at for at in self._outputs if kernel.parameters[at].is_updated]
        self._lengths = {
            at: len(args[at])
            for at, item in every
            if item.kind == "tensor[]" and _is_list(args[at])
        }
        self._is_transformed = _private.in_transform()

    def record(self, apply: Callable[..., Any]) -> Any:
        args, kernel = self._args, self._kernel
        given = self._flat(self._outputs, args)
        # What a backward saves of an updated input must outlive the `copy_`.
        kept = self._with(self._updated if self._rule.setup_context else [], args, torch.clone)
        flat = self._flat(kernel.inputs, kept)
        if self._is_transformed:
            with _private.at_one_level():
                made = apply(self, *flat)
        else:
            made = apply(self, *flat)
        outputs = []
        for target, output in zip(given, made, strict=True):
            if _can_have_gradient(target):
                target.copy_(output)
            outputs.append(output if target is None else target)
        by_position = self._nested(self._outputs, outputs)
        return returned([by_position[at] for at in kernel.results])

    def forward(self, ctx: Any, flat: Sequence[Any]) -> tuple[Any, ...]:
        inputs = self._nested(self._kernel.inputs, flat)
        args = [inputs.get(at, value) for at, value in enumerate(self._args)]
        given, run = self._flat(self._outputs, args), self._run
        self._args, self._run = [], list  # The graph keeps this object, but needs no tensor of it.
        ctx._kernel_call = self
        if self._is_transformed:
            run = _private.for_outer_levels()(run)
        with _private.below_autograd():
            args = self._with(self._updated, args, self._clone)
            args = self._with({*self._outputs} - {*self._updated}, args, torch.empty_like)
        args = run(args)
        if self._rule.backward is None:
            needed = zip(flat, ctx.needs_input_grad[1:], strict=True)
            self._likes = [(each.shape, each.dtype) if needs else None for each, needs in needed]
        elif self._rule.setup_context:
            output = returned([args[at] for at in self._outputs])
            with self._needs(ctx):
                self._rule.setup_context(ctx=ctx, inputs=tuple(inputs.values()), output=output)
        # What was written in place is no output to autograd, which would fill a gradient for it.
        made = zip(given, self._flat(self._outputs, args), strict=True)
        return tuple(new if old is None or _can_have_gradient(old) else None for old, new in made)

    def backward(self, ctx: Any, grads: Sequence[Any]) -> tuple[Any, ...]:
        kernel = self._kernel
        if self._rule.backward is None:
            refuse, found = torch.ops.tvm_ffi.no_gradient, tensors(grads)
            return None, *(like and refuse(found, kernel.name, *like) for like in self._likes)
        with self._needs(ctx):
            nested = list(self._nested(self._outputs, grads).values())
            by_position = dict(
                zip(kernel.inputs, self._rule.gradients(kernel, ctx, nested), strict=True)
            )
        for at, length in self._lengths.items():
            if by_position.get(at) is None:
                by_position[at] = [None] * length
            elif not _is_list(by_position[at]) or len(by_position[at]) != length:
                raise RuntimeError(
                    f"The backward of {kernel.name} must return None or a list of {length} "
                    f"gradients for {kernel.names[at]}"
                )
        return None, *self._flat(kernel.inputs, by_position)

    @contextlib.contextmanager
    def _needs(self, ctx: Any) -> Iterator[None]:
        """Show `needs_input_grad` with an entry for each input, and a list for a list."""
        flat = ctx.needs_input_grad
        ctx.needs_input_grad = tuple(self._nested(self._kernel.inputs, flat[1:]).values())
        try:
            yield
        finally:
            ctx.needs_input_grad = flat

    def _clone(self, tensor: Any) -> Any:
        with _private.for_outer_levels() if self._is_transformed else contextlib.nullcontext():
            return tensor.clone()

    def _with(self, positions: Iterable[int], args: list[Any], replace: Any) -> list[Any]:
        """Replace each tensor at these positions that can have a gradient."""
        chosen = list(positions)
        flat = [replace(t) if _can_have_gradient(t) else t for t in self._flat(chosen, args)]
        replaced = self._nested(chosen, flat)
        return [replaced.get(at, value) for at, value in enumerate(args)]

    def _flat(self, positions: Iterable[int], values: Any) -> list[Any]:
        """Autograd does not look into lists, so their items stand in their place."""
        lists = self._lengths
        return [each for at in positions for each in (values[at] if at in lists else [values[at]])]

    def _nested(self, positions: Iterable[int], flat: Iterable[Any]) -> dict[int, Any]:
        items, lists = iter(flat), self._lengths
        return {
            at: list(itertools.islice(items, lists[at])) if at in lists else next(items)
            for at in positions
        }


def _is_list(value: object) -> bool:
    return isinstance(value, (list, tuple))


def _can_have_gradient(tensor: Any) -> bool:
    return tensor is not None and (tensor.is_floating_point() or tensor.is_complex())
