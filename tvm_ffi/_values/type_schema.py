"""`TypeSchema`: the type of a field, parameter or result, in Python's spelling."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Callable, Sequence
from typing import Any

from tvm_ffi import core
from tvm_ffi._reflection import annotations as python_types
from tvm_ffi._reflection import lineage, schema
from tvm_ffi._reflection.metadata import MetadataError
from tvm_ffi._reflection.origins import BY_SPELLING, UNKNOWN, Origin
from tvm_ffi._reflection.schema import OPEN, Schema
from tvm_ffi._values.builtins import ffi
from tvm_ffi.core import TypeIndex


@dataclasses.dataclass(repr=False)
class TypeSchema:
    """A type: its origin, such as `int`, `Array` or a type key, and its arguments.

    A function keeps its result and parameters in `named_args`, under `return` and `params`.
    `fallback` is printed in place of an origin that is not registered.
    """

    origin: str
    args: tuple[TypeSchema, ...] | None = None
    origin_type_index: int = UNKNOWN
    fallback: TypeSchema | None = None
    named_args: dict[str, tuple[TypeSchema, ...]] | None = None
    type_key: str | None = None

    def __post_init__(self) -> None:
        if self.origin_type_index == UNKNOWN:
            self.origin_type_index = _type_index(self.origin)
        # A bare `tuple` has any length, unlike `tuple[()]`.
        if self.origin == "tuple" and self.args is None:
            return
        args = tuple(self.args or ())
        known = _in_python(self.origin)
        arity = known.arity if known and self.origin != "Optional" else 0
        if arity and len(args) not in (0, arity):
            raise ValueError(f"{self.origin} must have 0 or {arity} argument{'s' * (arity > 1)}")
        if self.origin == "Optional" and len(args) != 1:
            raise ValueError("Optional must have exactly one argument")
        if self.origin == "Union" and len(args) < 2:
            raise ValueError("Union must have at least two arguments")
        if self.origin == "Callable" and args:
            self.named_args = {"return": args[:1], **({"params": args[1:]} if args[1:] else {})}
            args = ()
        self.args = args or tuple(TypeSchema("Any") for _ in range(arity or 0))

    @staticmethod
    def from_json_str(s: str) -> TypeSchema:
        """Read the `type_schema` text of a function's, method's or field's metadata."""
        return TypeSchema.from_json_obj(json.loads(s))

    @staticmethod
    def from_json_obj(obj: dict[str, Any]) -> TypeSchema:
        """Read a parsed schema, in C++'s spelling or in that of `to_json`."""
        try:
            return from_schema(schema.parse(obj))
        except MetadataError as error:
            raise TypeError(str(error)) from None

    @staticmethod
    def from_type_index(type_index: int, args: tuple[TypeSchema, ...] = ()) -> TypeSchema:
        """Describe the type with the given index."""
        key = "Any" if type_index == TypeIndex.ANY else core.type_record(type_index).key
        known = None if key == "ffi.OpaquePyObject" else BY_SPELLING.get(key)
        return TypeSchema(known.python if known else key, args)

    @staticmethod
    def from_annotation(annotation: object) -> TypeSchema:
        """Translate a Python annotation, or raise `TypeError` if no FFI type matches it."""
        return from_schema(python_types.stored(annotation))

    def to_json(self) -> dict[str, Any]:
        """Return the schema as data that `json.dumps` takes."""
        result: dict[str, Any] = {"type": self.type_key or self.origin}
        if self.args or (self.origin == "tuple" and self.args is not None):
            result["args"] = [arg.to_json() for arg in self.args]
        if self.named_args:
            result["named_args"] = {
                name: [member.to_json() for member in group]
                for name, group in self.named_args.items()
            }
        if self.fallback:
            result["fallback"] = self.fallback.to_json()
        return result

    def convert(self, value: object) -> core.CAny:
        """Convert `value` as a field of this type would, or raise `TypeError`."""
        return self._convert(value, "type conversion")

    def check_value(self, value: object) -> None:
        """Raise `TypeError` unless a field of this type accepts `value`."""
        self._convert(value, "type check")

    def _convert(self, value: object, action: str) -> core.CAny:
        converter = ffi._MakeConverter(self.to_json())
        try:
            return core.CAny(converter(value))
        except TypeError as error:
            raise TypeError(f"{action} failed for {self}: {error}") from None

    def is_subtype_of(self, target_cls: type) -> bool:
        """Tell whether every value of this type is an object of the registered `target_cls`."""
        info = getattr(target_cls, "__tvm_ffi_type_info__", None)
        if self.origin_type_index < TypeIndex.OBJECT or info is None:
            return False
        return lineage.derives(self.origin_type_index, info.type_key)

    def repr(self, ty_map: Callable[[str], str] | None = None) -> str:
        """Write the type as an annotation, with each name passed through `ty_map`."""
        return _render(self, ty_map or str, None)

    def input_repr(self, ty_map: Callable[[str], str] | None = None) -> str:
        """Like `repr`, for what a parameter accepts: implicit conversions are included."""
        return _render(self, ty_map or str, True)

    def output_repr(self, ty_map: Callable[[str], str] | None = None) -> str:
        """Like `repr`, for what a call returns."""
        return _render(self, ty_map or str, False)

    def __repr__(self) -> str:
        return self.repr()


TypeSchema.__module__ = core.__name__  # Pickles name its public home.


def from_schema(written: Schema) -> TypeSchema:
    """Spell a schema of the reflection model in Python."""
    known = BY_SPELLING.get(written.origin)
    origin = known.python if known else written.origin
    listed = () if origin == "Any" else written.args
    args = tuple(from_schema(arg) for arg in listed if arg != OPEN)
    named = {name: tuple(map(from_schema, group)) for name, group in written.named}
    if origin == "Callable" and args:
        named |= {"return": args[:1]} | ({} if OPEN in listed else {"params": args[1:]})
        args = ()
    return TypeSchema(
        origin,
        None if OPEN in listed else args,
        fallback=written.fallback and from_schema(written.fallback),
        named_args=named or None,
        type_key=known.name if known and known.like else None,
    )


def of_record(record: core.FieldRecord | core.MethodRecord) -> TypeSchema:
    """Return the type of a field or a function, or the widest if its metadata gives none."""
    widest = "Any" if isinstance(record, core.FieldRecord) else "Callable"
    return from_schema(schema.written(record.metadata) or Schema(widest))


def _in_python(origin: str) -> Origin | None:
    known = BY_SPELLING.get(origin)
    return known if known and known.python == origin else None


def _type_index(origin: str) -> int:
    if known := _in_python(origin):
        return known.type_index
    index = core._object_type_key_to_index(origin)
    return UNKNOWN if index is None else index


def _render(type_: TypeSchema, name: Callable[[str], str], accepted: bool | None) -> str:
    """Write an annotation. `accepted` is true for input, false for output, else `None`."""

    def joined(members: Sequence[TypeSchema], side: bool | None, separator: str = ", ") -> str:
        return separator.join(_render(member, name, side) for member in members)

    origin, args = type_.origin, type_.args
    if type_.fallback and not _in_python(origin) and type_.origin_type_index == UNKNOWN:
        return _render(type_.fallback, name, accepted)
    index = type_.origin_type_index
    if accepted and index >= TypeIndex.OBJECT and (convertible := schema.convertible_from(index)):
        return _render(from_schema(convertible), name, None)
    if origin in ("Union", "Optional"):
        return joined(args or (), accepted, " | ") + " | None" * (origin == "Optional")
    if origin == "Callable":
        named = type_.named_args or {}
        flipped = None if accepted is None else not accepted
        params = f"[{joined(named['params'], flipped)}]" if "params" in named else "..."
        result = joined(named.get("return", ()), accepted) or name("Any")
        return f"{name(origin)}[{params}, {result}]"
    if origin == "tuple" and args == ():
        return f"{name(origin)}[()]"
    return f"{name(origin)}[{joined(args, accepted)}]" if args else name(origin)
