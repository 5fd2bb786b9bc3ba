"""Turns Python annotations into schemas, as a library would have written them."""

from __future__ import annotations

import ctypes
import inspect
import sys
import types
import typing
from collections import abc
from typing import Any, NamedTuple, NoReturn

from tvm_ffi import core
from tvm_ffi._reflection.origins import BY_SPELLING
from tvm_ffi._reflection.schema import ANY, MAX_DEPTH, NONE, OPEN, Schema

if sys.version_info >= (3, 14):  # Annotations are evaluated when they are read.
    from annotationlib import Format

# A class of the package gives its origin as `__ffi_origin__`, or is bound to it as a type key.
_PLAIN: dict[object, str] = {
    Any: "Any",
    bool: "bool",
    int: "int",
    float: "float",
    str: "ffi.String",
    bytes: "ffi.Bytes",
    ctypes.c_void_p: "void*",
    core.DataType: "DataType",
    core.Device: "Device",
    core.Tensor: "ffi.Tensor",
    core.Function: "ffi.Function",
}
# A field keeps a list or a dict mutable, while a call copies it into an immutable container.
_STORED = _PLAIN | {list: "ffi.List", dict: "ffi.Dict"}
PASSED = _PLAIN | {
    object: "Any",
    list: "ffi.Array",
    abc.Sequence: "ffi.Array",
    dict: "ffi.Map",
    abc.Mapping: "ffi.Map",
}


def stored(annotation: object) -> Schema:
    """Return the type of a field with this annotation, or raise `TypeError` if none matches."""
    return _Reader(_STORED, _refuse).read(annotation, 0)


def passed(annotation: object, unknown: abc.Callable[[Any], Schema] = lambda _: ANY) -> Schema:
    """Return the type of a parameter or a result. `unknown` gives those that match no FFI type."""

    def approximate(part: Any) -> Schema:
        if typing.get_origin(part) is typing.Literal:
            return reader.union(list(dict.fromkeys(map(type, typing.get_args(part)))), 0)
        cls = typing.get_origin(part) or part
        if isinstance(cls, type) and issubclass(cls, core.Device):
            return Schema("Device")
        return Schema("ffi.Tensor") if hasattr(cls, "__dlpack__") else unknown(part)

    reader = _Reader(PASSED, approximate)
    return ANY if annotation is inspect.Signature.empty else reader.read(annotation, 0)


def own_annotations(owner: Any) -> dict[str, Any]:
    """Return the own annotations of a class or function, even those that name a later class."""
    if sys.version_info >= (3, 14):
        return inspect.get_annotations(owner, format=Format.FORWARDREF)
    return inspect.get_annotations(owner)


def signature_as_written(function: abc.Callable[..., Any]) -> inspect.Signature:
    if sys.version_info >= (3, 14):
        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


def evaluate(annotation: object, names: dict[str, Any], local: abc.Mapping[str, Any] = {}) -> Any:
    """Resolve the strings in one annotation, so that one undefined name spoils no other."""
    holder = type("Holder", (), {"__annotations__": {"it": annotation}})
    return typing.get_type_hints(holder, names, local)["it"]


def _refuse(annotation: object) -> NoReturn:
    advice = ""
    if isinstance(annotation, type) and issubclass(annotation, core.CObject):
        advice = ": it is not registered. Decorate it with py_class, c_class or register_object."
    raise TypeError(f"Cannot convert {annotation!r} to TypeSchema{advice}")


class _Reader(NamedTuple):
    origins: dict[object, str]
    otherwise: abc.Callable[[Any], Schema]

    def read(self, annotation: Any, depth: int) -> Schema:
        base, args = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
        if depth > MAX_DEPTH:
            return self.otherwise(annotation)
        if annotation is None or annotation is type(None):
            return NONE
        if isinstance(annotation, typing.NewType):
            return self.read(annotation.__supertype__, depth)
        if base in (typing.Annotated, typing.Final) and args:
            return self.read(args[0], depth)
        if base in (typing.Union, types.UnionType) and args:
            return self.union(args, depth)
        if base is tuple and args[1:] == (...,):
            return Schema("ffi.Array", self.each(args[:1], depth))
        if base is tuple:
            bare = annotation in (tuple, typing.Tuple)  # noqa: UP006
            members = [arg for arg in args if arg != ()]
            return Schema("Tuple", (OPEN,) if bare else self.each(members, depth))
        if base is abc.Callable:
            return Schema("ffi.Function", self.callable(args, depth))
        if origin := self.origin(base):
            generic = origin in BY_SPELLING and BY_SPELLING[origin].arity
            return Schema(origin, self.each(args, depth) if generic else ())
        return self.otherwise(annotation)

    def each(self, annotations: abc.Sequence[object], depth: int) -> tuple[Schema, ...]:
        return tuple(self.read(annotation, depth + 1) for annotation in annotations)

    def union(self, args: abc.Sequence[object], depth: int) -> Schema:
        members = self.each([arg for arg in args if arg is not type(None)], depth)
        union = Schema("Variant", members) if len(members) > 1 else (*members, NONE)[0]
        return Schema("Optional", (union,)) if 0 < len(members) < len(args) else union

    def callable(self, args: tuple[Any, ...], depth: int) -> tuple[Schema, ...]:
        if not args:
            return ()
        parameters = self.each(args[0], depth) if isinstance(args[0], list) else (OPEN,)
        return (*self.each(args[1:], depth), *parameters)

    def origin(self, base: object) -> str | None:
        if isinstance(base, abc.Hashable) and base in self.origins:
            return self.origins[base]
        own = vars(base) if isinstance(base, type) else {}
        info = own.get("__tvm_ffi_type_info__")
        origin: str | None = info.type_key if info else own.get("__ffi_origin__")
        return origin
