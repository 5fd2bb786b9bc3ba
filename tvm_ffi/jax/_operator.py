"""Turns a call of a kernel into one of `jax.ffi.ffi_call`."""

from __future__ import annotations

import functools
import inspect
import itertools
from collections.abc import Callable
from typing import Any

import jax

from tvm_ffi._operators import rows, shapes
from tvm_ffi._operators.kernel import Kernel, describe
from tvm_ffi._values.framework_dtypes import in_framework
from tvm_ffi.jax import _attributes, _rowwise, _targets

# Those that jax-tvm-ffi hands over as they are. It packs float4, and so changes the shape.
_DTYPES = {
    "bool",
    "bfloat16",
    *(f"float{bits}" for bits in (16, 32, 64)),
    *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)),
    *(f"float8_e4m3{suffix}" for suffix in ("", "fn", "fnuz", "b11fnuz")),
    *(f"float8_{suffix}" for suffix in ("e5m2", "e5m2fnuz", "e8m0fnu")),
}
_JAX = shapes.Framework(
    lambda value: shapes.Described(value.shape, value.dtype) if hasattr(value, "shape") else None,
    jax.export.is_symbolic_dim,
    {"min": jax.core.min_dim, "max": jax.core.max_dim},
)


def make(
    function: object, name: str | None, rowwise: bool, vmap_method: str, cuda_graph: bool
) -> Callable[..., Any]:
    kernel = describe(function, "JAX", {"tensor", *_attributes.KINDS})
    kernel.check_has_effect("JAX")
    _targets.platforms(kernel)
    leading = rows.of(kernel) if rowwise else None
    targets = _targets.NAMES.find(kernel, name)
    targets.prepare(cuda_graph)

    def emit(static: tuple[object, ...], tensors: dict[int, Any]) -> dict[int, Any]:
        args = [tensors.get(at, value) for at, value in enumerate(static)]
        return _emit(targets, args, vmap_method, cuda_graph)

    # With its own `jit`, a call outside any other infers its shapes only once.
    @functools.partial(jax.jit, static_argnums=(0, 1), inline=True)
    def run(static: tuple[object, ...], spelling: str, tensors: dict[int, Any]) -> Any:
        call = functools.partial(emit, static)
        written = _rowwise.spread(leading, call, tensors) if leading else call(tensors)
        outputs = [written[at] for at in sorted(written)]
        return tuple(outputs) if len(outputs) > 1 else outputs[0] if outputs else None

    def call(*args: Any, **keywords: Any) -> Any:
        static, tensors = [], {}
        for at, value in enumerate(kernel.bind(args, keywords)):
            item = kernel.parameters[at]
            static.append(None if item.contract else _attributes.read(kernel, item, value))
            if item.contract and value is not None:
                tensors[at] = value
        # Equal values may be spelt differently, as 0.0 and -0.0 are.
        return run(tuple(static), repr(static), tensors)

    call.__name__ = call.__qualname__ = kernel.name
    call.__module__, call.__doc__ = "tvm_ffi.jax", kernel.function.__doc__
    signature = inspect.signature(kernel.function)
    vars(call)["__signature__"] = signature.replace(return_annotation=signature.empty)
    return call


def _emit(
    targets: _targets.Targets, args: list[Any], vmap_method: str, cuda_graph: bool
) -> dict[int, Any]:
    """Return each written tensor by its position.

    One that was given is an operand, and a result that XLA keeps in the operand's memory.
    """
    kernel = targets.kernel
    given = {at: args[at] for at, item in enumerate(kernel.parameters) if item.contract}
    given = {at: value for at, value in given.items() if value is not None}
    _check_dtypes(kernel, given)
    results = {
        at: jax.ShapeDtypeStruct(like.shape, in_framework(jax.numpy, like.dtype))
        for at, like in shapes.infer(kernel, args, _JAX).items()
    }
    _check_dtypes(kernel, results)
    operands = {at: value for at, value in given.items() if not kernel.parameters[at].is_scratch}
    results |= {at: value for at, value in given.items() if kernel.parameters[at].is_written}

    counter = itertools.count()
    read, written = (jax.tree.map(lambda _: next(counter), each) for each in (operands, results))
    flat = jax.tree.leaves(operands)
    aliases = {
        source: target - len(flat)
        for at in read.keys() & written.keys()
        for source, target in zip(*map(jax.tree.leaves, (read[at], written[at])), strict=True)
    }
    name, attributes = targets.call(_attributes.script(kernel, args, read | written), cuda_graph)
    likes, structure = jax.tree.flatten(results)
    outputs = jax.ffi.ffi_call(
        name,
        [jax.ShapeDtypeStruct(like.shape, like.dtype) for like in likes],
        vmap_method=vmap_method,
        input_output_aliases=aliases,
    )(*flat, **attributes)
    # Inside `shard_map`, JAX takes the results of a foreign call to be the same on all devices.
    if axes := tuple(sorted(set().union(*map(_varying, flat)), key=str)):
        outputs = [jax.lax.pcast(each, axes, to="varying") for each in outputs]
    found = jax.tree.unflatten(structure, outputs)
    return {at: value for at, value in found.items() if not kernel.parameters[at].is_scratch}


def _varying(array: Any) -> Any:
    kind = jax.typeof(array)
    return kind.manual_axis_type.varying if hasattr(kind, "manual_axis_type") else kind.vma


def _check_dtypes(kernel: Kernel, tensors: dict[int, Any]) -> None:
    for at, value in tensors.items():
        for dtype in (each.dtype for each in jax.tree.leaves(value)):
            fault = f"{kernel.name}: {kernel.names[at]} has dtype {dtype}, which"
            if str(dtype) not in _DTYPES:
                raise TypeError(f"{fault} jax-tvm-ffi cannot pass to a kernel")
            if jax.dtypes.canonicalize_dtype(dtype) != dtype:
                raise TypeError(
                    f'{fault} JAX has only after jax.config.update("jax_enable_x64", True)'
                )
