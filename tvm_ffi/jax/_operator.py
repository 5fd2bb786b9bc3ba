"""Turns a call of a kernel into one of `jax.ffi.ffi_call`."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Hashable
from typing import Any

import jax

from tvm_ffi._operators import shapes
from tvm_ffi._operators.kernel import Kernel, describe
from tvm_ffi._reflection.signature import Default
from tvm_ffi.jax import _attributes, _targets


def make(function: object, vmap_method: str, cuda_graph: bool) -> Callable[..., Any]:
    kernel = describe(function, "JAX", {"tensor", *_attributes.KINDS})
    _targets.platforms(kernel)
    positions = {item.identifier: at for at, item in enumerate(kernel.parameters)}

    # With its own `jit`, a call outside any other infers its shapes only once.
    @functools.partial(jax.jit, static_argnums=0, inline=True)
    def run(static: tuple[Hashable, ...], tensors: list[Any]) -> Any:
        args = [
            value if array is None else array for value, array in zip(static, tensors, strict=True)
        ]
        return _emit(kernel, args, vmap_method, cuda_graph)

    def call(*args: Any, **keywords: Any) -> Any:
        given = dict(enumerate(args))
        for name, value in keywords.items():
            if positions.get(name, -1) < len(args):
                raise TypeError(f"{kernel.name}() got an unknown or repeated argument: '{name}'")
            given[positions[name]] = value
        if len(args) > len(positions):
            raise TypeError(f"{kernel.name}() takes at most {len(positions)} arguments")
        static, tensors = [], []
        for at, item in enumerate(kernel.parameters):
            value = given.get(at, item.default)
            if value is Default.REQUIRED:
                raise TypeError(f"{kernel.name}() missing required argument: '{item.name}'")
            static.append(None if item.contract else _attributes.read(kernel, item, value))
            tensors.append(value if item.contract else None)
        return run(tuple(static), tensors)

    call.__name__ = call.__qualname__ = kernel.name
    call.__module__, call.__doc__ = "tvm_ffi.jax", kernel.function.__doc__
    signature = inspect.signature(kernel.function)
    vars(call)["__signature__"] = signature.replace(return_annotation=signature.empty)
    return call


def _emit(kernel: Kernel, args: list[Any], vmap_method: str, cuda_graph: bool) -> Any:
    """A written tensor that was given is an operand, and a result that XLA keeps in its memory."""
    missing = shapes.infer(kernel, args)
    given = [at for at, value in enumerate(args) if value is not None]
    attributes = [at for at in given if not kernel.parameters[at].contract]
    operands = [at for at in given if kernel.parameters[at].contract]
    results = sorted([*missing, *(at for at in operands if kernel.parameters[at].is_written)])

    places = {at: place for place, at in enumerate([*operands, *results, *attributes])}
    sources = tuple(places.get(at, -1) for at in range(len(args)))
    outputs = jax.ffi.ffi_call(
        _targets.target(kernel, sources, len(attributes), cuda_graph),
        [_describe(kernel, at, missing.get(at) or args[at]) for at in results],
        vmap_method=vmap_method,
        input_output_aliases={
            operands.index(at): results.index(at) for at in results if at in operands
        },
    )(
        *(args[at] for at in operands),
        **{
            f"a{count}": _attributes.for_xla(kernel.parameters[at], args[at])
            for count, at in enumerate(attributes)
        },
    )
    return tuple(outputs) if len(outputs) > 1 else outputs[0] if outputs else None


def _describe(kernel: Kernel, position: int, like: Any) -> Any:
    dtype = jax.numpy.dtype(like.dtype)
    if jax.dtypes.canonicalize_dtype(dtype) != dtype:
        raise TypeError(
            f"{kernel.name}: {kernel.parameters[position].name} has dtype {dtype}, which JAX has "
            'only after jax.config.update("jax_enable_x64", True)'
        )
    return jax.ShapeDtypeStruct(like.shape, dtype)
