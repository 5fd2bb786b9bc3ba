"""Parses the JSON metadata of functions and fields."""

import functools
import json
from typing import Any

from .._model import (
    ANY,
    Default,
    Parameter,
    Passing,
    Schema,
    Signature,
    nullable,
    unknown_signature,
)

MAX_DEPTH = 32

_SYNONYMS = {
    "ffi.OpaquePyObject": "Any",
    "ffi.BigInt": "int",
    "ffi.SmallStr": "ffi.String",
    "ffi.SmallBytes": "ffi.Bytes",
    "DLTensor*": "ffi.Tensor",
    "std::optional": "Optional",
    "std::variant": "Variant",
    "std::tuple": "Tuple",
    "std::vector": "ffi.Array",
    "std::array": "ffi.Array",
    "std::map": "ffi.Map",
    "std::unordered_map": "ffi.Map",
    "std::function": "ffi.Function",
    # Classes defined in Python spell their members' types in Python.
    "str": "ffi.String",
    "bytes": "ffi.Bytes",
    "dtype": "DataType",
    "ctypes.c_void_p": "void*",
    "tuple": "Tuple",
    "Union": "Variant",
    "Callable": "ffi.Function",
    **{name: f"ffi.{name}" for name in ("Object", "Tensor", "Array", "List", "Map", "Dict")},
}

# Missing arguments of these origins are `Any`, and surplus ones say nothing about the type.
_ARITY = {
    "Optional": 1,
    "ObjectRValueRef": 1,
    "Expected": 1,
    "UnchangedOr": 1,
    "ffi.Array": 1,
    "ffi.List": 1,
    "ffi.Map": 2,
    "ffi.Dict": 2,
}


class SchemaError(ValueError):
    """The text is not what the ABI describes."""


def decode(value: object) -> Any:
    """Metadata nests JSON as strings, but some releases write the object directly."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError) as error:
        raise SchemaError(f"not JSON: {error}") from None


def parse_schema(node: object, depth: int = 0) -> Schema:
    if depth > MAX_DEPTH:
        raise SchemaError(f"nested more than {MAX_DEPTH} deep")
    if not isinstance(node, dict) or not isinstance(node.get("type"), str):
        raise SchemaError("a schema needs a type")
    written: str = node["type"]
    origin = _SYNONYMS.get(written, written)
    if origin == "ffi.Function":
        nodes = _function_nodes(node)
    elif origin in _ARITY or origin in ("Variant", "Tuple"):
        nodes = _list(node.get("args", []))[: _ARITY.get(origin)]
    else:
        nodes = []
    args = tuple(parse_schema(child, depth + 1) for child in nodes)
    args += (ANY,) * (_ARITY.get(origin, 0) - len(args))
    if origin == "Optional":
        return nullable(args[0])
    if origin == "Variant" and not args:
        return ANY
    if written == "tuple" and "args" not in node:
        return Schema("ffi.Array", (ANY,))
    fallback = node.get("fallback")
    return Schema(origin, args, None if fallback is None else parse_schema(fallback, depth + 1))


def _function_nodes(node: dict[str, Any]) -> list[Any]:
    """Return the result and then the parameters, from any of the spellings."""
    named = node.get("named_args")
    if named:
        if not isinstance(named, dict) or len(_list(named.get("return"))) != 1:
            raise SchemaError("a function needs one result")
        return [*named["return"], *_list(named.get("params", []))]
    args = _list(node.get("args", []))
    return [args[0], *args[1]] if len(args) == 2 and isinstance(args[1], list) else args


def _list(value: object) -> list[Any]:
    if not isinstance(value, list):
        raise SchemaError("expected a list")
    return value


def _entries(metadata: str) -> dict[str, Any]:
    entries = decode(metadata or "{}")
    if not isinstance(entries, dict):
        raise SchemaError("metadata must be an object")
    return entries


@functools.lru_cache(maxsize=4096)
def field_schema(metadata: str) -> Schema:
    try:
        return parse_schema(decode(_entries(metadata).get("type_schema")))
    except SchemaError:
        return Schema("missing")


def is_derived_constructor(metadata: str) -> bool:
    """Clients built with 0.1.10 register the constructor of the fields as a method."""
    try:
        return bool(_entries(metadata).get("auto_init"))
    except SchemaError:
        return False


@functools.lru_cache(maxsize=4096)
def signature(metadata: str, *, skip: int = 0) -> Signature:
    """Read a signature without its first `skip` parameters. Bad metadata leaves it unknown."""
    try:
        entries = _entries(metadata)
        if "type_schema" not in entries:
            return unknown_signature("no schema was recorded")
        schema = parse_schema(decode(entries["type_schema"]))
        if schema.origin != "ffi.Function":
            raise SchemaError("not a function")
        if not schema.args:
            return unknown_signature("packed, so any arguments pass")
        return Signature(_parameters(schema.args[1:], entries, skip), schema.args[0])
    except SchemaError:
        return unknown_signature("the schema is unreadable")


def _parameters(
    schemas: tuple[Schema, ...], entries: dict[str, Any], skip: int
) -> tuple[Parameter, ...]:
    names = _list(decode(entries.get("arg_names", [])))
    defaults = decode(entries.get("arg_defaults", {}))
    if not isinstance(defaults, dict) or not all(isinstance(name, str) for name in names):
        raise SchemaError("bad names or defaults")
    if len(names) != len(schemas):
        names = [""] * len(schemas)
    return tuple(
        parameter(name, schema, defaults.get(name, Default.REQUIRED), Passing.EITHER)
        if name
        else Parameter(f"_{index}", schema)
        for index, (name, schema) in enumerate(zip(names[skip:], schemas[skip:], strict=True))
    )


def parameter(name: str, schema: Schema, default: object, passing: Passing) -> Parameter:
    """Schemas omit that a reference may be null, but a default of None proves it."""
    return Parameter(name, nullable(schema) if default is None else schema, default, passing)
