"""Arguments other than tensors, which XLA compiles into a call. They travel as JSON."""

from __future__ import annotations

import json
import operator
from collections.abc import Callable
from typing import Any

import jax
import numpy

from tvm_ffi._operators.kernel import Kernel, Parameter
from tvm_ffi._values.framework_dtypes import from_framework


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("not a string")
    return str.__str__(value)


def _real(value: Any) -> float:
    if isinstance(value, (str, bytes)):
        raise TypeError("not a number")
    return float(value)


def _dtype(value: Any) -> str:
    return str(from_framework(value if isinstance(value, str) else numpy.dtype(value)))


_READERS: dict[str, Callable[[Any], object]] = {
    "int": operator.index,
    "enum": lambda value: operator.index(getattr(value, "value", value)),
    "float": _real,
    "bool": bool,
    "str": _text,
    "dtype": _dtype,
}

KINDS = {*_READERS, "int[]", "float[]", "bool[]", "str[]"}


def read(kernel: Kernel, item: Parameter, value: Any) -> object:
    """Return the value as plain data."""
    if value is None and item.optional:
        return None
    reader = _READERS[item.kind.removesuffix("[]")]
    try:
        return tuple(map(reader, value)) if item.kind.endswith("[]") else reader(value)
    except TypeError:
        fault = f"{kernel.name}: {item.name} must be {item.kind}"
        if any(isinstance(each, jax.core.Tracer) for each in jax.tree.leaves(value)):
            raise TypeError(
                f"{fault}, and is compiled into the call, so it cannot be traced. "
                "Mark it with `static_argnames` of `jax.jit`"
            ) from None
        raise TypeError(f"{fault}, but is {value!r}") from None


def script(kernel: Kernel, args: list[Any], places: dict[int, Any]) -> str:
    """Write the text that `ffi._Scripted` reads. `places` tells where XLA passes each tensor."""
    items: list[object] = []
    for at, (item, value) in enumerate(zip(kernel.parameters, args, strict=True)):
        if at in places:
            items.append({"list": places[at]} if item.kind == "tensor[]" else places[at])
        elif item.kind == "int" and value is not None and 2**63 <= value < 2**64:
            items.append({"uint64": value - 2**64})
        else:
            numbers = value if isinstance(value, tuple) else [value]
            if any(isinstance(each, int) and not -(2**63) <= each < 2**63 for each in numbers):
                raise OverflowError(f"{kernel.name}: {item.name} does not fit in 64 bits")
            items.append(None if value is None else [value])
    return json.dumps(items, separators=(",", ":"))
