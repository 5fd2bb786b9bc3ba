"""`TypeSchema`: the type of a field, parameter or result, in Python's spelling."""

from __future__ import annotations

import collections.abc
import ctypes
import dataclasses
import json
import types
import typing
from collections.abc import Callable, Sequence
from typing import Any

from . import _ffi_api, container, core
from ._values.dtype import dtype
from ._values.shape import Shape

_ANY, _COMPOSITE, _UNKNOWN = -1, -2, -3
_OBJECT = 64

# Each origin with its type index and the other spellings that libraries write for it.
_ORIGINS: dict[str, tuple[int, tuple[str, ...]]] = {
    "Any": (_ANY, ("ffi.OpaquePyObject",)),
    "None": (0, ()),
    "int": (1, ("ffi.BigInt",)),
    "bool": (2, ()),
    "float": (3, ()),
    "ctypes.c_void_p": (4, ("void*",)),
    "dtype": (5, ("DataType",)),
    "Device": (6, ()),
    "Object": (_OBJECT, ("ffi.Object", "ObjectRValueRef")),
    "str": (65, ("ffi.String", "ffi.SmallStr", "std::string", "const char*")),
    "bytes": (66, ("ffi.Bytes", "ffi.SmallBytes", "TVMFFIByteArray*")),
    "Callable": (68, ("ffi.Function", "std::function")),
    "Tensor": (70, ("ffi.Tensor", "DLTensor*")),
    "Array": (71, ("ffi.Array", "std::vector")),
    "Map": (72, ("ffi.Map", "std::map", "std::unordered_map")),
    "List": (75, ("ffi.List",)),
    "Dict": (76, ("ffi.Dict",)),
    "Optional": (_COMPOSITE, ("std::optional",)),
    "Union": (_COMPOSITE, ("Variant", "std::variant")),
    "tuple": (_UNKNOWN, ("Tuple", "std::tuple")),
}
_SPELLINGS = {other: origin for origin, (_, others) in _ORIGINS.items() for other in others}
_ARITY = {"Array": 1, "List": 1, "list": 1, "Map": 2, "Dict": 2, "dict": 2}

_ANNOTATIONS: dict[object, str] = {
    Any: "Any",
    type(None): "None",
    int: "int",
    bool: "bool",
    float: "float",
    str: "str",
    core.String: "str",
    bytes: "bytes",
    core.Bytes: "bytes",
    ctypes.c_void_p: "ctypes.c_void_p",
    dtype: "dtype",
    core.DataType: "dtype",
    core.Device: "Device",
    core.Object: "Object",
    core.Tensor: "Tensor",
    core.Function: "Callable",
    Shape: "ffi.Shape",
    list: "List",
    dict: "Dict",
    container.Array: "Array",
    container.List: "List",
    container.Map: "Map",
    container.Dict: "Dict",
}


@dataclasses.dataclass(repr=False)
class TypeSchema:
    """A type: its origin, such as `int`, `Array` or a type key, and its arguments.

    A function keeps its result and parameters in `named_args`, under `return` and `params`.
    `fallback` is printed in place of an origin that is not registered.
    """

    origin: str
    args: tuple[TypeSchema, ...] | None = None
    origin_type_index: int = _UNKNOWN
    fallback: TypeSchema | None = None
    named_args: dict[str, tuple[TypeSchema, ...]] | None = None
    type_key: str | None = None

    def __post_init__(self) -> None:
        if self.origin_type_index == _UNKNOWN:
            self.origin_type_index = _type_index(self.origin)
        # A bare `tuple` has any length, unlike `tuple[()]`.
        if self.origin == "tuple" and self.args is None:
            return
        args = tuple(self.args or ())
        arity = _ARITY.get(self.origin)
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
        if not isinstance(obj, dict) or not isinstance(obj.get("type"), str):
            raise TypeError(f"expected schema dict with 'type' key, got {type(obj).__name__}")
        spelled: str = obj["type"]
        named = obj.get("named_args")
        if named is not None and not isinstance(named, dict):
            raise TypeError(f"expected a dict of named_args, got {type(named).__name__}")
        return TypeSchema(
            _SPELLINGS.get(spelled, spelled),
            _read_list(obj["args"]) if "args" in obj else None,
            fallback=TypeSchema.from_json_obj(obj["fallback"]) if "fallback" in obj else None,
            named_args={name: _read_list(group) for name, group in named.items()}
            if named
            else None,
            type_key=spelled if spelled == "ffi.BigInt" else None,
        )

    @staticmethod
    def from_type_index(type_index: int, args: tuple[TypeSchema, ...] = ()) -> TypeSchema:
        """Describe the type with the given index."""
        key = "Any" if type_index == _ANY else core.type_record(type_index).key
        return TypeSchema(key if key == "ffi.OpaquePyObject" else _SPELLINGS.get(key, key), args)

    @staticmethod
    def from_annotation(annotation: object) -> TypeSchema:
        """Translate a Python annotation, or raise `TypeError` if no FFI type matches it."""
        return _from_annotation(annotation)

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
        converter = _ffi_api._MakeConverter(self.to_json())
        try:
            return core.CAny(converter(value))
        except TypeError as error:
            raise TypeError(f"{action} failed for {self}: {error}") from None

    def is_subtype_of(self, target_cls: type) -> bool:
        """Tell whether every value of this type is an object of the registered `target_cls`."""
        info = getattr(target_cls, "__tvm_ffi_type_info__", None)
        if self.origin_type_index < _OBJECT or info is None:
            return False
        key: str | None = core.type_record(self.origin_type_index).key
        while key is not None and key != info.type_key:
            key = core.type_record(key).parent_key
        return key is not None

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


def _type_index(origin: str) -> int:
    if origin in _ORIGINS:
        return _ORIGINS[origin][0]
    index = core._object_type_key_to_index(origin)
    return _UNKNOWN if index is None else index


def _read_list(members: object) -> tuple[TypeSchema, ...]:
    """Read schemas; old `std::function`s nest their parameters and `std::array` adds a length."""
    if not isinstance(members, (list, tuple)):
        raise TypeError(f"expected a list of schemas, got {type(members).__name__}")
    schemas: list[TypeSchema] = []
    for member in members:
        if isinstance(member, list):
            schemas += _read_list(member)
        elif not isinstance(member, int):
            schemas.append(TypeSchema.from_json_obj(member))
    return tuple(schemas)


def _from_annotation(annotation: object) -> TypeSchema:
    base = typing.get_origin(annotation) or annotation
    args = typing.get_args(annotation)
    if annotation is None:
        return TypeSchema("None")
    if isinstance(annotation, typing.NewType):
        return _from_annotation(annotation.__supertype__)
    if base in (typing.Annotated, typing.Final) and args:
        return _from_annotation(args[0])
    if base in (typing.Union, types.UnionType) and args:
        members = _from_each([arg for arg in args if arg is not type(None)])
        union = members[0] if len(members) == 1 else TypeSchema("Union", members)
        return union if len(members) == len(args) else TypeSchema("Optional", (union,))
    if base is tuple:
        if args[1:] == (...,):
            return TypeSchema("Array", _from_each(args[:1]))
        bare = annotation in (tuple, typing.Tuple)  # noqa: UP006
        return TypeSchema("tuple", None if bare else _from_each([a for a in args if a != ()]))
    if base is collections.abc.Callable:
        named = {"return": _from_each(args[1:])} if args else None
        if named and isinstance(args[0], list):
            named["params"] = _from_each(args[0])
        return TypeSchema("Callable", named_args=named)
    if isinstance(base, collections.abc.Hashable) and base in _ANNOTATIONS:
        origin = _ANNOTATIONS[base]
        return TypeSchema(origin, _from_each(args) if origin in _ARITY else ())
    if isinstance(base, type) and issubclass(base, core.Object):
        info = vars(base).get("__tvm_ffi_type_info__")
        if info is None:
            raise TypeError(
                f"Cannot convert {base!r} to TypeSchema: it is not registered. "
                "Decorate it with py_class, c_class or register_object."
            )
        return TypeSchema.from_type_index(info.type_index)
    raise TypeError(f"Cannot convert {annotation!r} to TypeSchema")


def _from_each(annotations: Sequence[object]) -> tuple[TypeSchema, ...]:
    return tuple(map(_from_annotation, annotations))


def _render(schema: TypeSchema, name: Callable[[str], str], accepted: bool | None) -> str:
    """Write an annotation. `accepted` is true for input, false for output, else `None`."""

    def joined(members: Sequence[TypeSchema], side: bool | None, separator: str = ", ") -> str:
        return separator.join(_render(member, name, side) for member in members)

    origin, args = schema.origin, schema.args
    if schema.fallback and origin not in _ORIGINS and schema.origin_type_index == _UNKNOWN:
        return _render(schema.fallback, name, accepted)
    if accepted and schema.origin_type_index >= _OBJECT:
        convertible = core.type_attr(schema.origin_type_index, "__ffi_convert_type_schema__")
        if isinstance(convertible, str):
            return _render(TypeSchema.from_json_str(convertible), name, None)
    if origin in ("Union", "Optional"):
        return joined(args or (), accepted, " | ") + " | None" * (origin == "Optional")
    if origin == "Callable":
        named = schema.named_args or {}
        flipped = None if accepted is None else not accepted
        params = f"[{joined(named['params'], flipped)}]" if "params" in named else "..."
        result = joined(named.get("return", ()), accepted) or name("Any")
        return f"{name(origin)}[{params}, {result}]"
    if origin == "tuple" and args == ():
        return f"{name(origin)}[()]"
    return f"{name(origin)}[{joined(args, accepted)}]" if args else name(origin)
