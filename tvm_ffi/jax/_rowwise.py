"""The rules for `vmap` and for sharded arrays, of a kernel whose rows are independent."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax
from jax.experimental.custom_partitioning import SdyShardingRule, custom_partitioning
from jax.sharding import NamedSharding, PartitionSpec

from tvm_ffi._operators.rows import Rows

Tensors = dict[int, Any]
"""By the position of their parameter."""
Call = Callable[[Tensors], Tensors]


def spread(rows: Rows, call: Call, tensors: Tensors) -> Tensors:
    """Return `call(tensors)`, as one call for a whole batch, and one for each shard."""

    def folded(tensors: Tensors) -> Tensors:
        """The kernel takes one axis of rows. This runs within each shard."""
        own = {at: each for at, each in tensors.items() if at in rows.trailing}
        outer = next(iter(own.values())).shape[:2]
        results = call(tensors | {at: jax.lax.collapse(each, 0, 2) for at, each in own.items()})
        return {at: each.reshape(*outer, *each.shape[1:]) for at, each in results.items()}

    def batched(size: int, mapped: list[Tensors], tensors: Tensors) -> tuple[Tensors, Any]:
        moving = {at: tensors[at] for at in tensors if any(jax.tree.leaves(mapped[0][at]))}
        if moving.keys() - rows.trailing.keys():
            results = jax.lax.map(lambda items: spread(rows, call, tensors | items), moving)
            return results, jax.tree.map(lambda _: True, results)
        whole = {
            at: each if at in moving else jax.lax.broadcast(each, (size,))
            for at, each in tensors.items()
            if at in rows.trailing
        }
        results = spread(rows, call if rows.is_run else folded, tensors | whole)
        return results, dict.fromkeys(results, True)

    whole = jax.custom_batching.custom_vmap(lambda tensors: _sharded(rows, call, tensors))
    whole.def_vmap(batched)
    found: Tensors = whole(tensors)
    return found


def _sharded(rows: Rows, call: Call, tensors: Tensors) -> Tensors:
    unplaced = jax.tree.map(lambda each: jax.ShapeDtypeStruct(each.shape, each.dtype), tensors)
    results = jax.eval_shape(call, unplaced)
    if not results or not tensors.keys() & rows.trailing.keys():
        return call(tensors)
    first = min(results)
    count = rows.axes(first, results[first].ndim)

    def layout(values: Tensors, leading: Any, mesh: Any = None) -> Tensors:
        def place(at: int, value: Any) -> Any:
            spec = PartitionSpec(*leading[: count * (at in rows.trailing)])
            return jax.tree.map(lambda _: NamedSharding(mesh, spec) if mesh else spec, value)

        return {at: place(at, value) for at, value in values.items()}

    # On a mesh with explicit axes the types say how the rows are split. Elsewhere XLA decides.
    found: Tensors
    for at in sorted(tensors.keys() & rows.trailing.keys()):
        sharding = jax.typeof(tensors[at]).sharding
        if any(leading := tuple(sharding.spec)[:count]):
            mesh = sharding.mesh
            specs = {"in_specs": (layout(tensors, leading),), "out_specs": layout(results, leading)}
            each = jax.shard_map(call, mesh=mesh, axis_names=set(mesh.explicit_axes), **specs)
            found = each(jax.sharding.reshard(tensors, layout(tensors, leading, mesh)))
            return found
    if jax.sharding.get_abstract_mesh().manual_axes:
        return call(tensors)

    def partition(mesh: Any, operands: Any, outputs: Tensors) -> Any:
        leading = tuple(getattr(outputs[first].sharding, "spec", ()))
        return mesh, call, layout(results, leading, mesh), (layout(tensors, leading, mesh),)

    others: list[str] = []

    def factors(values: Tensors) -> tuple[tuple[str, ...], ...]:
        mappings = []
        for at in sorted(values):
            for each in jax.tree.leaves(values[at]):
                shared = [f"row{axis}" for axis in range(count * (at in rows.trailing))]
                own = [f"other{len(others) + axis}" for axis in range(each.ndim - len(shared))]
                others.extend(own)
                mappings.append((*shared, *own))
        return tuple(mappings)

    mappings = factors(tensors), factors(results)
    partitioned = custom_partitioning(lambda tensors: call(tensors))
    rule = SdyShardingRule(*mappings, need_replication_factors=tuple(others))
    partitioned.def_partition(partition, sharding_rule=rule)
    found = partitioned(tensors)
    return found
