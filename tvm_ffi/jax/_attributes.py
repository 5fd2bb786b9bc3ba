"""Arguments other than tensors, which XLA compiles into a call as its attributes."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable
from typing import Any

import jax
import numpy

from tvm_ffi._operators.kernel import Kernel, Parameter


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("not a string")
    return str.__str__(value)


def _real(value: Any) -> float:
    if isinstance(value, (str, bytes)):
        raise TypeError("not a number")
    return float(value)


_READERS: dict[str, Callable[[Any], Hashable]] = {
    "int": operator.index,
    "enum": lambda value: operator.index(getattr(value, "value", value)),
    "float": _real,
    "bool": bool,
    "str": _text,
    "dtype": lambda value: _text(value) if isinstance(value, str) else numpy.dtype(value).name,
}
_NUMBERS = {"int": "int64", "enum": "int64", "float": "float64", "bool": "bool"}

KINDS = {*_READERS, "int[]", "float[]", "bool[]"}


def read(kernel: Kernel, item: Parameter, value: Any) -> Hashable:
    """Return the value in a form that `jax.jit` can keep."""
    if value is None and item.optional:
        return None
    fault = f"{kernel.name}: {item.name} must be {item.kind}"
    reader = _READERS[item.kind.removesuffix("[]")]
    try:
        return tuple(map(reader, value)) if item.kind.endswith("[]") else reader(value)
    except TypeError:
        if any(isinstance(each, jax.core.Tracer) for each in jax.tree.leaves(value)):
            raise TypeError(
                f"{fault}, and is compiled into the call, so it cannot be traced. "
                "Mark it with `static_argnames` of `jax.jit`"
            ) from None
        raise TypeError(f"{fault}, but is {value!r}") from None


def for_xla(item: Parameter, value: Any) -> object:
    """Numbers keep 64 bits, whatever JAX does with its arrays."""
    dtype = _NUMBERS.get(item.kind.removesuffix("[]"))
    return numpy.asarray(value, dtype)[()] if dtype else value
