"""Tells `core`, once for each function or field, what its arguments are to be."""

from __future__ import annotations

import operator
import struct
import sys
from typing import Any, NamedTuple

from tvm_ffi import core
from tvm_ffi._reflection import signature as model
from tvm_ffi._reflection.origins import BY_SPELLING
from tvm_ffi._reflection.schema import ANY, MISSING, NONE, Schema, field_schema
from tvm_ffi._reflection.signature import Default, Parameter, Passing

Want = tuple[str, int, tuple["Want", ...]]
"""A family, the type index of a class, and the arguments."""


class Plan(NamedTuple):
    names: tuple[str | None, ...]
    defaults: tuple[object, ...]
    """Of the parameters that have a position, which come first. `...` stands for none."""
    wants: tuple[Want, ...]
    open: bool
    """Whether it takes any further arguments."""
    from_fields: bool
    contract: core._Contract | None
    overloads: tuple[core.Function, ...] = ()
    chooses: bool = False
    """Whether the overloads have no native dispatcher."""
    compares: bool = False
    """Whether it answers `NotImplemented` if none of them fits."""


def make_plan(function: core.Function) -> Plan:
    signature = model.of_function(function)
    items = signature.parameters

    def default(item: Parameter) -> object:
        # A generated constructor applies its own defaults, which may come from factories.
        return ... if signature.from_fields or item.default is Default.REQUIRED else item.default

    return Plan(
        tuple(None if p.passing is Passing.POSITION else sys.intern(p.name) for p in items),
        tuple(default(p) for p in items if p.passing is not Passing.KEYWORD),
        tuple(want(ANY if signature.from_python else p.schema) for p in items),
        signature.rest is not None,
        signature.from_fields,
        model.native_contract(function.__qualname__, signature) if signature.has_contract else None,
        *vars(function).get("_overloads", ()),
    )


def field_want(metadata: str) -> Want:
    return want(field_schema(metadata))


def want(schema: Schema) -> Want:
    # A reference that may be null still does not ask for None.
    if others := [each for each in schema.also_takes if each != NONE]:
        return "either", 0, tuple(map(want, [schema._replace(also_takes=()), *others]))
    if known := BY_SPELLING.get("Any" if schema == MISSING else schema.origin):
        return known.family, 0, () if known.family == "function" else tuple(map(want, schema.args))
    index = core._object_type_key_to_index(schema.origin)
    own: Want = "class", -1 if index is None else index, ()
    if index == core.TypeIndex.SHAPE:
        return "either", 0, (own, want(Schema("ffi.Array", (Schema("int"),))))
    return own


def make_scalar(value: Any, tensor: core.Tensor | None) -> object:
    """Return the dtype that a class stands for, or the number that another value does, or None."""
    numpy, torch = sys.modules.get("numpy"), sys.modules.get("torch")
    if isinstance(value, type):
        # For an abstract class such as `floating`, an older numpy would guess a width. JAX's
        # scalar classes are not numpy's, but name one.
        is_scalar = numpy and (
            value in numpy.sctypeDict.values()
            or isinstance(getattr(value, "dtype", None), numpy.dtype)
        )
        return numpy.dtype(value) if numpy and is_scalar else None
    if torch and getattr(value, "requires_grad", False) is True and torch.is_grad_enabled():
        raise TypeError(
            "A tensor that requires a gradient cannot be passed as a number, since it would never "
            "get one. Pass `tensor.detach()`, or take it as a tensor"
        )
    if tensor is None and not (numpy and isinstance(value, numpy.generic)):
        return operator.index(value) if hasattr(type(value), "__index__") else None
    if hasattr(value, "item") or tensor is None:
        number = value.item()
    else:
        try:
            (number,) = struct.unpack(memoryview(tensor).format, memoryview(tensor))
        except (BufferError, struct.error):
            return None
    return number if isinstance(number, (int, float)) else None
