"""Converts everyday arguments, such as a path or a 0-d tensor, where a schema asks for it.

This runs only after a call has raised `TypeError`, so other calls pay nothing. It changes only
values that the parameter cannot have taken, so the function's body has not run yet, and the call
can be made again.
"""

from __future__ import annotations

import operator
import os
import struct
import sys
from collections.abc import Callable, Sequence
from typing import Any

from tvm_ffi import core
from tvm_ffi._reflection import lineage, signature
from tvm_ffi._reflection.origins import BY_SPELLING
from tvm_ffi._reflection.schema import ANY, Schema, field_schema
from tvm_ffi._values.object import ObjectRValueRef

_UNFIT = object()


def arguments(function: core.Function, args: Sequence[object]) -> tuple[object, ...] | None:
    """Return the arguments for another try, or None if there is nothing to convert."""
    # An object that the first try has taken from its reference cannot be passed again.
    is_spent = (isinstance(arg, ObjectRValueRef) and not arg.obj.__chandle__() for arg in args)
    if signature.python_callable(function) or any(is_spent):
        return None
    parameters = signature.of_function(function).parameters
    marker = next((at for at, arg in enumerate(args) if arg is core.KWARGS), len(args))
    schemas = dict(enumerate(parameter.schema for parameter in parameters[:marker]))
    # A generated constructor takes its keywords after a marker, each followed by its value.
    named: dict[object, Schema] = {parameter.name: parameter.schema for parameter in parameters}
    schemas |= {at: named.get(args[at - 1], ANY) for at in range(marker + 2, len(args), 2)}
    new = tuple(converted(schemas.get(at, ANY), arg) for at, arg in enumerate(args))
    return new if any(map(operator.is_not, args, new)) else None


def field_value(owner: int, offset: int, value: object) -> tuple[object] | None:
    """Do the same for the value of a field."""
    field = next(field for field in lineage.all_fields(owner) if field.offset == offset)
    new = converted(field_schema(field.metadata), value)
    return None if new is value else (new,)


def converted(schema: Schema, value: object) -> object:
    """Return the value as the schema asks for it, or else as it is."""
    fit = _fit(schema, value)
    return value if fit is _UNFIT else fit


def _fit(schema: Schema, value: Any) -> object:
    """Return the value if the schema may take it as it is, else its conversion, or `_UNFIT`."""
    if schema.origin in ("Any", "ffi.Object"):
        return value
    if schema.origin == "Variant":
        fits = [fit for member in schema.args if (fit := _fit(member, value)) is not _UNFIT]
        return value if any(fit is value for fit in fits) else next(iter(fits), _UNFIT)
    if isinstance(value, (list, tuple, dict)):
        return _fit_items(schema, value)
    origin = core._ambiguous_origin(value)
    if origin in ("", schema.origin):
        return value
    if origin == "ffi.Object" and schema.origin not in BY_SPELLING:
        return value
    return _CONVERSIONS.get(schema.origin, lambda _: _UNFIT)(value)


def _fit_items(schema: Schema, value: Any) -> object:
    is_map = isinstance(value, dict)
    items = [part for entry in value.items() for part in entry] if is_map else list(value)
    if schema.origin in (("ffi.Map", "ffi.Dict") if is_map else ("ffi.Array", "ffi.List")):
        schemas = schema.args * len(value)
    elif schema.origin == "ffi.Shape" and not is_map:
        schemas = (Schema("int"),) * len(value)
    elif schema.origin == "Tuple" and not is_map and len(schema.args) == len(value):
        schemas = schema.args
    else:
        return _UNFIT
    fits = list(map(_fit, schemas, items))
    if any(fit is _UNFIT for fit in fits):
        return _UNFIT
    if all(map(operator.is_, items, fits)):
        return value
    return dict(zip(fits[::2], fits[1::2], strict=True)) if is_map else fits


def _number(value: Any) -> object:
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.generic):
        return value.item()
    if core._ambiguous_origin(value) != "ffi.Tensor":
        return operator.index(value) if hasattr(type(value), "__index__") else _UNFIT
    # Not `__index__`, which torch has for one element of any rank.
    tensor = core.from_dlpack(value)
    if tensor.ndim:
        return _UNFIT
    if hasattr(value, "item"):
        return value.item()
    try:
        view = memoryview(tensor)
        return struct.unpack(view.format, view)[0]
    except (BufferError, struct.error):
        return _UNFIT


def _integer(value: object) -> object:
    return number if isinstance(number := _number(value), int) else _UNFIT


def _real(value: object) -> object:
    return float(number) if isinstance(number := _number(value), (int, float)) else _UNFIT


def _text(value: object) -> object:
    return os.fsdecode(value) if isinstance(value, os.PathLike) else _UNFIT


def _file_name(value: object) -> object:
    """`std::string` also takes bytes, which can hold a name that is not UTF-8."""
    return os.fsencode(value) if isinstance(value, os.PathLike) else _UNFIT


def _dtype(value: object) -> object:
    numpy = sys.modules.get("numpy")
    if not (numpy and isinstance(value, type)):
        return _UNFIT
    # For an abstract class such as `floating`, an older numpy would guess a width.
    is_scalar = value in numpy.sctypeDict.values()
    # JAX's scalar classes are not numpy's, but name one.
    if is_scalar or isinstance(getattr(value, "dtype", None), numpy.dtype):
        return numpy.dtype(value)
    return _UNFIT


_CONVERSIONS: dict[str, Callable[[Any], object]] = {
    "bool": _integer,
    "int": _integer,
    "ffi.BigInt": _integer,
    "float": _real,
    "ffi.String": _text,
    "const char*": _text,
    "std::string": _file_name,
    "DataType": _dtype,
}
