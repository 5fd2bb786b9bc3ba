"""Steers inductor around what it gets wrong in a call of a custom operator."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import torch

from tvm_ffi.torch import _autograd, _private

_ALIGNED = 16
"""What any of its buffers is aligned to."""


def register(form: Any, library: Any) -> None:
    kernel = form.kernel
    written = [kernel.parameters[at] for at in kernel.inputs if kernel.parameters[at].is_written]
    rules = {}
    if written or form.keywords:
        rules[_private.ProxyTorchDispatchMode] = _keep_apart
    may_write_none = written and all(item.may_be_absent for item in written)
    if may_write_none and form.returns == 1 and not kernel.is_stateful:
        rules[_private.FunctionalTensorMode] = _write_something
    for mode, rule in rules.items():
        bound = functools.partial(rule, form)
        torch.library.register_torch_dispatch(form.overload, mode, bound, lib=library)


def offer_out(form: Any, args: Sequence[Any]) -> None:
    """Let it call `out` on memory that it plans, for the call that it is about to lower.

    `Tag.out` would say so for all calls. But it then fails on a dynamic shape, passes the tensors
    before the other arguments and a default twice, and names a single result `out`.
    """
    kernel = form.kernel
    inputs = [(kernel.parameters[at], args[at]) for at in kernel.inputs]
    others = inputs[sum(torch.is_tensor(value) for _, value in inputs) :]
    suits = (
        kernel.is_functional
        and not form.is_wide
        and list(form.with_out.keywords) == ["out"]
        and all(type(v) in (int, float, bool) and v != item.default for item, v in others)
        and kernel.parameters[kernel.results[0]].contract.alignment <= _ALIGNED
        and all(type(size) is int for size in args[kernel.results[0]].shape)
    )
    _private.set_out_variant(form.overload, form.with_out.overload if suits else None)


def _write_something(form: Any, mode: Any, overload: Any, types: Any, given: Any, outs: Any) -> Any:
    """It fails on a call with one result that could write a tensor, but writes none."""
    args, extras = form.spread(given, outs)
    if any(
        args[at] is not None for at, item in enumerate(form.kernel.parameters) if item.is_written
    ):
        return mode.__torch_dispatch__(overload, types, given, outs)
    with mode:
        return form.with_out.call(form.completed(args, extras), extras)


def _keep_apart(form: Any, mode: Any, overload: Any, types: Any, given: Any, outs: Any) -> Any:
    """It drops a clone, and may then write to the original while the call reads that.

    An overlap that the user wrote has been refused before.
    """
    if not _private.is_in_inductor():
        return mode.__torch_dispatch__(overload, types, given, outs)
    args, extras = form.spread(given, outs)
    items = list(zip(form.kernel.parameters, args, strict=True))
    try:
        form.completed(args, extras)
    except ValueError:
        meets = _private.share_storage
    else:
        meets = _private.start_together  # Symbolic sizes keep the check from being certain.

    def apart(name: str, value: Any) -> Any:
        if isinstance(value, list):
            return [apart(name, each) for each in value]
        writers = (v for item, v in items if item.is_written and name not in item.contract.aliases)
        if torch.is_tensor(value) and any(
            meets(value, each) for each in _autograd.tensors(writers)
        ):
            with mode:
                return value.clone()
        return value

    inputs = (items[at] for at in form.kernel.inputs[: len(given)])
    kept = [value if item.is_written else apart(item.name, value) for item, value in inputs]
    return mode.__torch_dispatch__(overload, types, (*kept, *extras), outs)
