"""The rules for `vmap` and for DTensor, of a kernel whose rows are independent."""

from __future__ import annotations

import functools
import math
from typing import Any

import torch

from tvm_ffi._operators.rows import Rows
from tvm_ffi.torch import _autograd
from tvm_ffi.torch._form import Form


def register(form: Form, rows: Rows, library: Any) -> None:
    if not form.keywords:  # torch maps over no `out`, not even of its own operators.
        rule = functools.partial(_batched, form, rows)
        torch.library.register_vmap(form.overload, rule, lib=library)
    if torch.distributed.is_available():
        from torch.distributed.tensor import DTensor

        rule = functools.partial(_sharded, form, rows)
        torch.library.register_torch_dispatch(form.overload, DTensor, rule, lib=library)


def _batched(form: Form, rows: Rows, info: Any, axes: Any, *given: Any) -> tuple[Any, Any]:
    kernel, size, (args, extras) = form.kernel, info.batch_size, form.spread(given, {})
    mapped = {at: axis for at, axis in zip(kernel.inputs, axes, strict=False) if _is_mapped(axis)}
    if any(isinstance(axis, list) for axis in mapped.values()):
        raise NotImplementedError(f"vmap: {kernel.name} cannot be mapped over a list's tensors")
    for at, axis in mapped.items():
        args[at] = args[at].movedim(axis, 0)
    written = [
        at for at in rows.trailing if kernel.parameters[at].is_written and args[at] is not None
    ]
    if shared := [kernel.names[at] for at in written if at not in mapped]:
        raise RuntimeError(f"vmap: {kernel.name} writes {shared[0]}, so that must be mapped too")
    for at, item in enumerate(kernel.parameters):
        if item.is_scratch and item.may_be_absent:  # A given one has the size for one item.
            args[at], _ = None, mapped.pop(at, None)

    def run(parts: dict[int, Any], fold: bool = False) -> list[Any]:
        dense = {at: each.contiguous() for at, each in parts.items()}
        taken = {at: each.flatten(0, 1) if fold else each for at, each in dense.items()}
        made = _listed(form.call([taken.get(at, value) for at, value in enumerate(args)], extras))
        for at in written:
            if dense[at] is not parts[at]:
                parts[at].copy_(dense[at])
        outer = next(iter(dense.values())).shape[:2]
        return [each.unflatten(0, outer) if fold else each for each in made]

    if mapped.keys() - rows.trailing.keys():
        items = [run({at: args[at][index] for at in mapped}) for index in range(size)]
        results = [torch.stack(each) for each in zip(*items, strict=True)]
    else:
        whole = {
            at: args[at] if at in mapped else args[at].expand(size, *args[at].shape)
            for at in rows.trailing
            if args[at] is not None
        }
        results = run(whole, fold=not rows.is_run)
    return _autograd.returned(results), _autograd.returned([0] * len(results))


def _is_mapped(axis: Any) -> bool:
    return any(each is not None for each in axis) if isinstance(axis, list) else axis is not None


def _listed(results: Any) -> list[Any]:
    return [] if results is None else list(results) if isinstance(results, tuple) else [results]


def _sharded(
    form: Form, rows: Rows, _: Any, overload: Any, types: Any, given: Any, outs: Any
) -> Any:
    """Each rank runs the kernel on its own rows, with the whole of every other tensor."""
    from torch.distributed.tensor import DTensor, Replicate, Shard

    kernel, (args, extras) = form.kernel, form.spread(given, outs or {})
    mesh = next(each for each in _autograd.tensors(args) if isinstance(each, DTensor)).device_mesh
    whole = [Replicate()] * mesh.ndim

    def split(at: int) -> list[Any]:
        axes = rows.axes(at, args[at].ndim)
        return [
            p if type(p) is Shard and p.dim < axes else Replicate() for p in args[at].placements
        ]

    for at, item in enumerate(kernel.parameters):
        plain = [each for each in _autograd.tensors([args[at]]) if not isinstance(each, DTensor)]
        if item.contract and not item.is_scratch and any(each.ndim for each in plain):
            raise TypeError(f"{kernel.name}: {item.name} must be a DTensor, as the others are")
    # A written tensor stays as it is split, so it comes first, and then any that is split at all.
    leading = [at for at in rows.trailing if isinstance(args[at], DTensor)]
    leading.sort(key=lambda at: (not kernel.parameters[at].is_written, split(at) == whole))
    placements = split(leading[0]) if leading else whole

    def local(at: int, value: Any) -> Any:
        if isinstance(value, list):
            return [local(at, each) for each in value]
        if not isinstance(value, DTensor):
            return value
        item, wanted = kernel.parameters[at], placements if at in rows.trailing else whole
        if item.is_scratch or list(value.placements) == wanted:
            return value.to_local()
        if item.is_written:
            raise ValueError(
                f"{kernel.name}: {item.name} is written, so it must be placed as {wanted}, "
                f"but is {list(value.placements)}"
            )
        return value.redistribute(mesh, wanted).to_local().contiguous()

    with torch.no_grad():
        made = _listed(form.call([local(at, value) for at, value in enumerate(args)], extras))
        if form.keywords:
            return None
        outer = (
            args[leading[0]].shape[: rows.axes(leading[0], args[leading[0]].ndim)]
            if leading
            else ()
        )
        results = []
        for each in made:
            shape = torch.Size([*outer, *each.shape[len(outer) :]])
            strides = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
            layout = {"shape": shape, "stride": strides}
            results.append(DTensor.from_local(each, mesh, placements, run_check=False, **layout))
    return _autograd.returned(results)
