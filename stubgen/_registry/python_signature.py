"""Takes the signature of a function registered from Python from its annotations."""

import collections.abc
import ctypes
import inspect
import types
import typing
from collections.abc import Callable, Mapping
from typing import Any

import tvm_ffi

from .._model import ANY, NONE, Default, Parameter, Schema, Signature, unknown_signature
from .schema import MAX_DEPTH

_PLAIN: dict[object, str] = {
    bool: "bool",
    int: "int",
    float: "float",
    str: "ffi.String",
    bytes: "ffi.Bytes",
    ctypes.c_void_p: "void*",
    tvm_ffi.dtype: "DataType",
    tvm_ffi.Device: "Device",
    tvm_ffi.Tensor: "ffi.Tensor",
    tvm_ffi.Shape: "ffi.Shape",
    tvm_ffi.Module: "ffi.Module",
    tvm_ffi.Function: "ffi.Function",
    tvm_ffi.Object: "ffi.Object",
}

# A list or dict crosses the boundary as an Array or Map.
_CONTAINERS: dict[object, tuple[str, int]] = {
    list: ("ffi.Array", 1),
    collections.abc.Sequence: ("ffi.Array", 1),
    tvm_ffi.Array: ("ffi.Array", 1),
    tvm_ffi.List: ("ffi.List", 1),
    dict: ("ffi.Map", 2),
    collections.abc.Mapping: ("ffi.Map", 2),
    tvm_ffi.Map: ("ffi.Map", 2),
    tvm_ffi.Dict: ("ffi.Dict", 2),
}


def python_signature(function: Callable[..., Any], keys: Mapping[type, str]) -> Signature:
    """Describe calls through the registry, which passes arguments by position only.

    `keys` gives the type key of each bound class.
    """
    try:
        declared = inspect.signature(function)
    except (TypeError, ValueError):
        return unknown_signature("a Python callable without a signature")
    namespace = getattr(inspect.unwrap(function), "__globals__", {})

    def schema(annotation: object) -> Schema:
        return _schema(_resolve(annotation, namespace), keys, 0)

    parameters, rest, rest_name = [], None, "args"
    for item in declared.parameters.values():
        if item.kind is item.VAR_POSITIONAL:
            rest, rest_name = schema(item.annotation), item.name
        elif item.kind in (item.POSITIONAL_ONLY, item.POSITIONAL_OR_KEYWORD):
            default = Default.REQUIRED if item.default is item.empty else literal(item.default)
            parameters.append(Parameter(item.name, schema(item.annotation), default))
    annotations = [
        declared.return_annotation,
        *(p.annotation for p in declared.parameters.values()),
    ]
    bare = all(annotation is declared.empty for annotation in annotations)
    reason = "a Python function without annotations" if bare else ""
    result = schema(declared.return_annotation)
    return Signature(tuple(parameters), result, rest, rest_name, untyped=reason)


def literal(value: object) -> object:
    return value if type(value) in (type(None), bool, int, float, str) else Default.OPAQUE


def _resolve(annotation: object, namespace: dict[str, Any]) -> object:
    """Evaluate one annotation, so that a name imported only for checkers spoils no other."""
    holder = types.SimpleNamespace(__annotations__={"value": annotation})
    try:
        return typing.get_type_hints(holder, namespace)["value"]
    except Exception:
        return annotation


def _schema(annotation: Any, keys: Mapping[type, str], depth: int) -> Schema:
    if annotation is None or annotation is type(None):
        return NONE
    if annotation in (Any, object, inspect.Signature.empty) or depth > MAX_DEPTH:
        return ANY
    origin, args = typing.get_origin(annotation) or annotation, typing.get_args(annotation)

    def each(items: collections.abc.Iterable[object]) -> tuple[Schema, ...]:
        return tuple(_schema(item, keys, depth + 1) for item in items)

    if origin in (typing.Union, types.UnionType):
        return Schema("Variant", each(args))
    if origin is typing.Literal:
        return Schema("Variant", each(map(type, args)))
    if origin is collections.abc.Callable:
        typed = args and isinstance(args[0], list)
        return Schema("ffi.Function", each([args[1], *args[0]]) if typed else ())
    if origin is tuple:
        fixed = args and args[-1] is not Ellipsis
        return (
            Schema("Tuple", each(args)) if fixed else Schema("ffi.Array", each(args[:1] or [Any]))
        )
    if not isinstance(origin, type):
        return Schema(f"Python's {annotation if isinstance(annotation, str) else 'special forms'}")
    if origin in _CONTAINERS:
        name, arity = _CONTAINERS[origin]
        return Schema(name, each([*args, Any, Any][:arity]))
    if origin in _PLAIN or origin in keys:
        return Schema(_PLAIN.get(origin) or keys[origin])
    if hasattr(origin, "__dlpack__"):
        return Schema("ffi.Tensor")
    return Schema(f"Python's {origin.__module__}.{origin.__qualname__}")
