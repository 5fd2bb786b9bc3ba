"""The type of a field, a parameter or a result, read from the JSON that libraries write."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

from tvm_ffi import core
from tvm_ffi._reflection.metadata import MetadataError, decode, entries
from tvm_ffi._reflection.origins import BY_SPELLING

MAX_DEPTH = 32


class Hint(NamedTuple):
    """A Python annotation: `name` from `module`, subscripted with `args`.

    With no module, `name` is source text, or `|` for a union and `[]` for a parameter list.
    """

    module: str
    name: str
    args: tuple[Hint, ...] = ()


class Schema(NamedTuple):
    """A type. A typed function has its result and then its parameters in `args`.

    `parse` gives it as it was written, and `simplified` with one spelling for each origin.
    """

    origin: str
    args: tuple[Schema, ...] = ()
    fallback: Schema | None = None
    """What annotations use if the origin has no class."""
    hint: Hint | None = None
    """An annotation that a user chose for it."""
    named: tuple[tuple[str, tuple[Schema, ...]], ...] = ()
    """The groups of `named_args`, other than a function's own."""
    also_takes: tuple[Schema, ...] = ()
    """What else can be passed for it: None, and the types that convert to it."""

    def walk(self) -> Iterator[Schema]:
        yield self
        for arg in self.args:
            yield from arg.walk()


ANY = Schema("Any")
NONE = Schema("None")
MISSING = Schema("missing")
"""The type of a field whose metadata gives none that can be read."""
OPEN = Schema("...")
"""Ends the `args` of a function or a tuple whose members are not listed. Never once simplified."""


def nullable(schema: Schema) -> Schema:
    already = schema in (ANY, NONE) or (schema.origin == "Variant" and NONE in schema.args)
    return schema if already else Schema("Variant", (schema, NONE))


def required(schema: Schema) -> Schema:
    """Return the one type of an optional, and any other schema as it is."""
    if schema.origin == "Variant" and len(schema.args) == 2 and NONE in schema.args:
        return schema.args[1 - schema.args.index(NONE)]
    return schema


def parse(node: object, depth: int = 0) -> Schema:
    """Read decoded JSON, or raise `MetadataError`."""
    if depth > MAX_DEPTH:
        raise MetadataError(f"a schema may be nested at most {MAX_DEPTH} deep")
    if not isinstance(node, dict) or not isinstance(node.get("type"), str):
        raise MetadataError(f"expected schema dict with 'type' key, got {type(node).__name__}")
    groups = node.get("named_args") or {}
    if not isinstance(groups, dict):
        raise MetadataError(f"expected a dict of named_args, got {type(groups).__name__}")
    named = {name: _parse_each(group, depth) for name, group in groups.items()}
    args = _parse_each(node.get("args", ()), depth)
    known = BY_SPELLING.get(node["type"])
    if known and known.name == "ffi.Function" and not args and {"return", "params"} & named.keys():
        args = named.pop("return", (ANY,))
        if len(args) != 1:
            raise MetadataError("a function needs one result")
        args += named.pop("params", (OPEN,))
    if known and known.name == "Tuple" and "args" not in node:
        args = (OPEN,)
    fallback = None if node.get("fallback") is None else parse(node["fallback"], depth + 1)
    also = _parse_each(node.get("converts_from", ()), depth)
    also += (NONE,) * (node.get("nullable") is True)
    return Schema(node["type"], args, fallback, named=tuple(named.items()), also_takes=also)


def _parse_each(nodes: Any, depth: int) -> tuple[Schema, ...]:
    """Old `std::function`s nest their parameters in a list, and `std::array` adds a length."""
    if not isinstance(nodes, (list, tuple)):
        raise MetadataError(f"expected a list of schemas, got {type(nodes).__name__}")
    if not nodes:
        return ()
    flat = (each for node in nodes for each in (node if isinstance(node, list) else [node]))
    return tuple(parse(node, depth + 1) for node in flat if not isinstance(node, int))


@functools.lru_cache(maxsize=4096)
def simplified(schema: Schema) -> Schema:
    """Give each origin its one name and its right number of arguments, and spell out `Optional`."""
    fallback = schema.fallback and simplified(schema.fallback)
    known = BY_SPELLING.get(schema.origin)
    also = tuple(map(simplified, schema.also_takes))
    if known is None:
        return Schema(schema.origin, (), fallback, also_takes=also)
    # A null tensor or function fails at its first use, so passing None for one is a mistake.
    also = tuple(each for each in also if each != NONE)
    if OPEN in schema.args and known.name == "Tuple":
        return Schema("ffi.Array", (ANY,))
    if OPEN in schema.args and known.name == "ffi.Function":
        return Schema(known.name)
    args = tuple(map(simplified, schema.args[: known.arity]))
    args += (ANY,) * ((known.arity or 0) - len(args))
    if known.name == "Optional":
        return nullable(args[0])
    if known.name == "Variant" and len(args) < 2:
        return args[0] if args else ANY
    return Schema(known.name, args, Schema(known.like) if known.like else fallback, also_takes=also)


@functools.lru_cache(maxsize=4096)
def written(metadata: str) -> Schema | None:
    """Return the schema of some metadata, if it has one, or raise `MetadataError`."""
    found = entries(metadata)
    node = found.get("exact_schema", found.get("type_schema"))
    return None if node is None else parse(decode(node))


def field_schema(metadata: str) -> Schema:
    """Return the simplified type of a field."""
    try:
        return simplified(written(metadata) or MISSING)
    except MetadataError:
        return MISSING


def convertible_from(key_or_index: str | int) -> Schema | None:
    """Return what else a type takes in a call, as written, if it says."""
    text = core.type_attr(key_or_index, "__ffi_convert_type_schema__")
    try:
        return parse(decode(text)) if isinstance(text, str) else None
    except MetadataError:
        return MISSING
