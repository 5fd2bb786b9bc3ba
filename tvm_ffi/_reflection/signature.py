"""How a function is called: from its metadata, the fields that it sets, or its Python source."""

from __future__ import annotations

import contextlib
import enum
import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from tvm_ffi import core
from tvm_ffi._reflection import annotations as python_types
from tvm_ffi._reflection import contract, fields, lineage
from tvm_ffi._reflection.contract import Declared, TensorContract
from tvm_ffi._reflection.metadata import MetadataError, decode, entries
from tvm_ffi._reflection.origins import BY_SPELLING
from tvm_ffi._reflection.schema import (
    ANY,
    NONE,
    OPEN,
    Schema,
    field_schema,
    nullable,
    required,
    simplified,
    written,
)

_TENSOR = Schema("ffi.Tensor")
_KINDS = {"real": "other", "file name": "text"}
_KINDS |= {family: family for family in ("integer", "text", "dtype", "sequence", "tensor")}


class Default(enum.Enum):
    """The defaults that are not values."""

    REQUIRED = enum.auto()
    OPAQUE = enum.auto()
    """There is one, but it cannot be shown."""


class Passing(enum.Enum):
    POSITION = enum.auto()
    EITHER = enum.auto()
    KEYWORD = enum.auto()


class Parameter(NamedTuple):
    name: str
    """`_0`, `_1` and so on where the library gave none."""
    schema: Schema
    default: object = Default.REQUIRED
    passing: Passing = Passing.POSITION
    contract: TensorContract | None = None


class Signature(NamedTuple):
    """One way to call a function. Its schemas are simplified."""

    parameters: tuple[Parameter, ...] = ()
    result: Schema = ANY
    rest: Schema | None = None
    """The type of `*args`."""
    rest_name: str = "args"
    from_fields: bool = False
    untyped: str = ""
    """Why the types are unknown, if they are."""
    needs_wrapping: bool = False
    """Whether its contract is not the function's own, so that `with_contract` must apply it."""
    from_python: bool = False
    conditions: tuple[str, ...] = ()

    @property
    def has_contract(self) -> bool:
        return bool(self.conditions) or any(item.contract for item in self.parameters)

    @property
    def results(self) -> tuple[Parameter, ...]:
        """The `out` parameters, which a call returns after `result`, unless that is None."""
        return tuple(item for item in self.parameters if item.contract and item.contract.is_result)

    @property
    def first_gap(self) -> int | None:
        """The position of the first default that a required parameter follows, as an `out` may."""
        placed = (item for item in self.parameters if item.passing is not Passing.KEYWORD)
        required = [item.default is Default.REQUIRED for item in placed]
        first = [*required, False].index(False)
        return first if any(required[first:]) else None


def unknown_signature(reason: str) -> Signature:
    return Signature(rest=ANY, untyped=reason)


def of_function(function: core.Function) -> Signature:
    """Describe a function, a method with its object, or a constructor without it."""
    if key := vars(function).get("_generated_for"):
        return of_fields(key)
    declared: Signature | None = vars(function).get("_declared")
    if declared is not None:
        return declared
    if wrapped := python_callable(function):
        return of_python(wrapped)
    return of_metadata(label(function)[1])


def label(function: core.Function) -> tuple[str, str, str | None]:
    """Return the full name, the metadata and the doc that the function was looked up with."""
    found: tuple[str, str, str | None] = vars(function).get("_origin", ("", "", ""))
    return found


def python_callable(function: core.Function) -> Callable[..., Any] | None:
    return core.python_callable(function) if function.__chandle__() else None


@functools.lru_cache(maxsize=4096)
def of_metadata(metadata: str, *, skip: int = 0) -> Signature:
    """Read a signature without its first `skip` parameters. Bad metadata leaves it unknown."""
    try:
        schema = written(metadata)
        if schema is None:
            return unknown_signature("no schema was recorded")
        if simplified(schema).origin != "ffi.Function":
            raise MetadataError("not a function")
        if not schema.args:
            return unknown_signature("packed, so any arguments pass")
        result, *parameters = map(simplified, schema.args)
        if OPEN in parameters:
            return Signature(result=result, rest=ANY)
        found = entries(metadata)
        # A contract may name the fields of a parameter that is skipped.
        whole = _with_metadata_contracts(
            Signature(_parameters(parameters, found, 0), result), found
        )
        kept = (
            whole.parameters[skip:] if whole.has_contract else _parameters(parameters, found, skip)
        )
        return whole._replace(parameters=kept)
    except MetadataError:
        return unknown_signature("the schema is unreadable")


def _parameters(
    schemas: list[Schema], metadata: dict[str, Any], skip: int
) -> tuple[Parameter, ...]:
    names = decode(metadata.get("arg_names", []))
    defaults = decode(metadata.get("arg_defaults", {}))
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise MetadataError("arg_names must be a list of strings")
    if not isinstance(defaults, dict):
        raise MetadataError("arg_defaults must be an object")
    if len(names) != len(schemas):
        names = [""] * len(schemas)
    return tuple(
        _named(name, schema, defaults.get(name, Default.REQUIRED), Passing.EITHER)
        if name
        else Parameter(f"_{index}", schema)
        for index, (name, schema) in enumerate(zip(names[skip:], schemas[skip:], strict=True))
    )


def _with_metadata_contracts(signature: Signature, metadata: dict[str, Any]) -> Signature:
    texts = decode(metadata.get("arg_contracts", {}))
    if not isinstance(texts, dict) or not all(isinstance(text, str) for text in texts.values()):
        raise MetadataError("arg_contracts must be an object of strings")
    conditions = decode(metadata.get("arg_conditions", []))
    if not isinstance(conditions, list) or not all(isinstance(text, str) for text in conditions):
        raise MetadataError("arg_conditions must be a list of strings")
    try:
        return (
            with_contracts("", signature, texts, conditions) if texts or conditions else signature
        )
    except ValueError as error:
        raise MetadataError(str(error)) from None


def with_contracts(
    name: str, signature: Signature, texts: Mapping[str, str], conditions: Sequence[str] = ()
) -> Signature:
    """Give the parameters in `texts` their contracts, or raise a `ValueError` about `name`."""
    tensors = contract.parse(name, _declared(signature, texts), conditions).tensors
    items = list(signature.parameters)
    for at, tensor in reversed(list(enumerate(tensors))):
        if tensor is None:
            continue
        keeps_default = tensor.optional or (tensor.is_list and not tensor.is_allocated)
        default = items[at].default if keeps_default else Default.REQUIRED
        may_lack = tensor.is_inferred or (tensor.optional and tensor.mode in ("out", "scratch"))
        # In C++, an optional tensor has a default only if its author gave one.
        trailing = all(item.default is not Default.REQUIRED for item in items[at + 1 :])
        if may_lack or (tensor.optional and trailing and signature.needs_wrapping):
            default = None
        schema = Schema("ffi.Array", (_TENSOR,)) if tensor.is_list else _TENSOR
        schema = nullable(schema) if tensor.optional or may_lack else schema
        items[at] = items[at]._replace(schema=schema, default=default, contract=tensor)
    return signature._replace(parameters=tuple(items), conditions=tuple(conditions))


def native_contract(name: str, signature: Signature) -> core._Contract:
    """Return the signature's contract in the form that `core` checks and allocates by."""
    items = signature.parameters
    texts = {item.name: item.contract.text for item in items if item.contract}
    defaults = {at: p.default for at, p in enumerate(items) if not isinstance(p.default, Default)}
    declared = _declared(signature, texts)
    return core._Contract(name, declared, signature.conditions, defaults, signature.result != NONE)


def _declared(signature: Signature, texts: Mapping[str, str]) -> list[Declared]:
    return [
        Declared(item.name, texts[item.name])
        if item.name in texts
        else Declared(item.name, None, *_kind(item.schema))
        for item in signature.parameters
    ]


def _kind(schema: Schema) -> tuple[str, bool]:
    """What a contract may do with a value of this type, and whether that may be None."""
    if (inner := required(schema)) != schema:
        return _kind(inner)[0], True
    family = BY_SPELLING[schema.origin].family if schema.origin in BY_SPELLING else ""
    if family == "sequence" and schema.args == (_TENSOR,):
        return "list", False
    return _KINDS.get(family, "object"), schema == ANY


def _named(name: str, schema: Schema, default: object, passing: Passing) -> Parameter:
    """Schemas omit that a reference may be null, but a default of None proves it."""
    return Parameter(name, nullable(schema) if default is None else schema, default, passing)


def of_fields(key_or_index: str | int) -> Signature:
    """Describe the constructor that is generated from a type's fields."""
    parameters = map(field_parameter, lineage.init_fields(key_or_index))
    return Signature(tuple(parameters), from_fields=True)


def field_parameter(field: core.FieldRecord) -> Parameter:
    default = field.default if fields.has_default(field) else Default.REQUIRED
    if isinstance(default, str):
        default = str.__str__(default)  # A plain str, also for a dtype.
    return _named(
        field.name,
        field_schema(field.metadata),
        Default.OPAQUE if fields.has_factory(field) else default,
        Passing.KEYWORD if fields.is_on(field, "kw_only") else Passing.EITHER,
    )


def reachable(function: Callable[..., Any]) -> inspect.Signature | None:
    """Return the parameters that a call from another language can fill: those with a position."""
    try:
        declared = python_types.signature_as_written(function)
    except (TypeError, ValueError):
        return None
    kept = [p for p in declared.parameters.values() if p.kind <= p.VAR_POSITIONAL]
    return declared.replace(parameters=kept)


def of_python(function: Callable[..., Any]) -> Signature:
    """Describe a Python callable by its annotations."""
    declared = reachable(function)
    if declared is None:
        return unknown_signature("a Python callable without a signature")
    names = getattr(inspect.unwrap(function), "__globals__", {})

    def schema(annotation: object) -> Schema:
        with contextlib.suppress(Exception):  # It may name what only a type checker imports.
            annotation = python_types.evaluate(annotation, names)
        return simplified(python_types.passed(annotation, _foreign))

    items = declared.parameters.values()
    parameters = tuple(
        Parameter(
            item.name,
            schema(item.annotation),
            Default.REQUIRED if item.default is item.empty else item.default,
            Passing.POSITION if item.kind is item.POSITIONAL_ONLY else Passing.EITHER,
        )
        for item in items
        if item.kind is not item.VAR_POSITIONAL
    )
    signature = Signature(parameters, schema(declared.return_annotation), from_python=True)
    for item in items:
        if item.kind is item.VAR_POSITIONAL:
            signature = signature._replace(rest=schema(item.annotation), rest_name=item.name)
    if declared.return_annotation is declared.empty and all(p.annotation is p.empty for p in items):
        return signature._replace(untyped="a Python function without annotations")
    return signature


def _foreign(annotation: Any) -> Schema:
    """Name what is no FFI type, so that the generator can report it."""
    cls = getattr(annotation, "__origin__", annotation)
    if isinstance(cls, type):
        return Schema(f"Python's {cls.__module__}.{cls.__qualname__}")
    return Schema(f"Python's {annotation if isinstance(annotation, str) else 'special forms'}")
