"""Gives a tensor contract to a function that declares none."""

from __future__ import annotations

import contextlib
import json
import types
import typing
from collections.abc import Callable, Sequence
from typing import Any

from tvm_ffi import core
from tvm_ffi._conversion.convert import convert_func
from tvm_ffi._conversion.plans import want
from tvm_ffi._reflection import annotations as python_types
from tvm_ffi._reflection import signature as model
from tvm_ffi._reflection.schema import ANY, NONE, Schema, nullable, simplified
from tvm_ffi._reflection.signature import Default, Parameter, Passing
from tvm_ffi._values.compilers import run_while_tracing
from tvm_ffi._values.dtype import dtype

_RESULT = "return"
_TENSOR = "ffi.Tensor"


@run_while_tracing
def with_contract(
    function: Callable[..., Any], /, *conditions: str, **parameters: object
) -> core.Function:
    """Return a function that checks its tensors, allocates its results, and then calls `function`.

    The conditions, such as `"d % 16 == 0"`, must hold in each call. The keywords name all its
    parameters, in order. Each value is one of:

    - a tensor's contract, such as `"T[n, d]"`, `"optional T[d]"` or `"out T[n, d]"`;
    - a type, such as `int` or `list[float]`;
    - a default, such as `1e-6`, or a type and a default, such as `(str, "fast")`.

    `**{"return": int}` gives the type of the function's own result.
    """
    target = function if isinstance(function, core.Function) else convert_func(function)
    name = target.__qualname__
    declared = declare(name, model.of_function(target), conditions, dict(parameters))
    wants = [want(item.schema) for item in declared.parameters]
    checked = core._checked(target, model.native_contract(name, declared), wants)
    checked.release_gil = target.release_gil
    doc = model.label(target)[2] or getattr(model.python_callable(target), "__doc__", None) or ""
    label(checked, name, declared, doc, _TENSOR)
    # For operators and their pickles. The collector sees a Python target only through one wrapper.
    vars(checked)["_made_from"] = model.python_callable(target) or target, conditions, parameters
    return checked


def declare(
    name: str, known: model.Signature, conditions: Sequence[str], parameters: dict[str, object]
) -> model.Signature:
    """Read the arguments of `with_contract`, for a function of which this much is `known`."""
    if not all(isinstance(text, str) for text in conditions):
        raise TypeError(f"{name}: a condition must be a string. Parameters are given as keywords")
    given_result = _schema(parameters.pop(_RESULT)) if _RESULT in parameters else None
    result = given_result or known.result
    texts = {key: str(value) for key, value in parameters.items() if _is_contract(value)}
    items = _with_known(name, [_parameter(*item) for item in parameters.items()], known)
    declared = model.with_contracts(
        name, model.Signature(items, result, needs_wrapping=True), texts, conditions
    )
    writes = any(item.contract and item.contract.mode != "read" for item in declared.parameters)
    # A kernel that writes to a tensor and publishes no types almost always returns nothing.
    if given_result is None and result == ANY and writes:
        return declared._replace(result=NONE)
    return declared


def label(
    function: core.Function, name: str, declared: model.Signature, doc: str, tensor: str
) -> None:
    """Describe a native function that checks this contract, and takes each tensor as `tensor`.

    The metadata is that of a C++ function, so that a global function can be given it too.
    """

    def node(schema: Schema) -> dict[str, object]:
        origin = tensor if schema.origin == _TENSOR else schema.origin
        return {"type": origin, **({"args": list(map(node, schema.args))} if schema.args else {})}

    items = declared.parameters
    types = {"return": [node(declared.result)], "params": [node(item.schema) for item in items]}
    defaults = {}
    for item in items:
        with contextlib.suppress(TypeError, ValueError):  # It cannot be written, or there is none.
            is_object = isinstance(item.default, core.CObject)
            plain = getattr(item.default, "value", item.default) if is_object else item.default
            defaults[item.name] = json.loads(json.dumps(plain))
    entries = {
        "type_schema": {"type": "ffi.Function", "named_args": types},
        "arg_names": [item.name for item in items],
        "arg_defaults": defaults,
        "arg_contracts": {item.name: item.contract.text for item in items if item.contract},
        "arg_conditions": declared.conditions,
    }
    core._label(function, name, json.dumps({k: json.dumps(v) for k, v in entries.items()}), doc)
    vars(function)["_declared"] = declared


def _is_contract(value: object) -> bool:
    return isinstance(value, str) and not isinstance(value, dtype)


def _schema(annotation: object) -> Schema:
    return simplified(python_types.passed(annotation))


def _is_type(value: object) -> bool:
    return isinstance(value, (type, types.UnionType)) or typing.get_origin(value) is not None


def _parameter(name: str, value: object) -> Parameter:
    default: object = Default.REQUIRED
    if _is_contract(value):
        value = core.Tensor
    elif isinstance(value, tuple) and len(value) == 2 and _is_type(value[0]):
        value, default = value
    elif not _is_type(value):
        value, default = object if value is None else type(value), value
    return _with_default(Parameter(name, _schema(value), passing=Passing.EITHER), default)


def _with_known(name: str, items: list[Parameter], known: model.Signature) -> tuple[Parameter, ...]:
    """Compare the parameters with those that the function publishes, and keep its defaults."""
    if known.rest is not None:
        return tuple(items)
    if len(items) != len(known.parameters):
        raise TypeError(
            f"with_contract: {name} has {len(known.parameters)} parameters, "
            f"but {len(items)} are named"
        )
    for item, own in zip(items, known.parameters, strict=True):
        origins = {schema.origin for schema in own.schema.walk()}
        if item.schema.origin == _TENSOR and not origins & {_TENSOR, "Any"}:
            raise TypeError(f"with_contract: in {name}, the parameter {item.name} is no tensor")
    return tuple(
        _with_default(item, own.default if item.default is Default.REQUIRED else item.default)
        for item, own in zip(items, known.parameters, strict=True)
    )


def _with_default(item: Parameter, default: object) -> Parameter:
    schema = nullable(item.schema) if default is None else item.schema
    return item._replace(schema=schema, default=default)
