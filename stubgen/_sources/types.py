"""Gives a C++ type the schema that the headers would record for it."""

import re
from collections.abc import Mapping

from tvm_ffi._reflection.schema import MAX_DEPTH, simplified

from .._model import Schema
from .index import Index, split
from .records import Kind, Scope

_UNKNOWN = "C++ "
UNKNOWN = Schema(_UNKNOWN)

_INTEGER = re.compile(
    r"((un)?signed|short|long|int|char| )+"
    r"|(std::)?(u?int(_fast|_least)?\d+|s?size|u?intptr|ptrdiff)_t"
)
_PLAIN = {
    "void": "None",
    "bool": "bool",
    "float": "float",
    "double": "float",
    "long double": "float",
    "void*": "void*",
    "char*": "const char*",
    "DLTensor*": "DLTensor*",
    "DLDataType": "DataType",
    "DLDevice": "Device",
    "TVMFFIByteArray*": "TVMFFIByteArray*",
    "std::string": "std::string",
    "std::nullptr_t": "None",
}
# With the number of their arguments that are types of items, or None for all.
_STANDARD = {
    **dict.fromkeys(("optional", "vector", "array"), 1),
    **dict.fromkeys(("map", "unordered_map"), 2),
    **dict.fromkeys(("tuple", "variant", "function")),
}
_FFI = {
    **{
        n: f"ffi.{n}" for n in ("String", "Bytes", "Tensor", "Shape", "Function", "Module", "Error")
    },
    **{n: f"ffi.{n}" for n in ("Array", "List", "Map", "Dict", "BigInt")},
    **{n: n for n in ("Any", "Optional", "Variant", "Tuple", "Expected")},
    "AnyView": "Any",
    "ObjectRef": "ffi.Object",
    "StrictBool": "bool",
    "TensorView": "DLTensor*",
    "TypedFunction": "ffi.Function",
}
_FFI_SCOPES = ((), ("ffi",), ("tvm",), ("tvm", "ffi"))
_NOISE = re.compile(r"\b(const|volatile|typename|struct|class|enum|__restrict__)\b|&")
_SHAPE = re.compile(r"([\w: ]+?)(?:<(.*)>)?(\**)", re.DOTALL)
_TYPES = (Kind.ALIAS, Kind.CLASS, Kind.ENUM)
_MAX_STEPS = 1000


def is_known(schema: Schema) -> bool:
    return not any(part.origin.startswith(_UNKNOWN) for part in schema.walk())


def arguments(text: str) -> list[str]:
    """Split at the commas that no bracket encloses."""
    parts, depth, start = [], 0, 0
    for match in re.finditer(r"[<>(),]", text):
        depth += (match[0] in "<(") - (match[0] in ">)")
        if match[0] == "," and not depth:
            parts.append(text[start : match.start()])
            start = match.end()
    return [part.strip() for part in (*parts, text[start:]) if part.strip()]


def normal(text: str) -> str:
    return re.sub(r" ?([^\w ]) ?", r"\1", " ".join(_NOISE.sub(" ", text).split()))


def _plain(text: str) -> Schema | None:
    return Schema(_PLAIN.get(text, "int")) if text in _PLAIN or _INTEGER.fullmatch(text) else None


class Types:
    """The types that one file sees."""

    def __init__(self, index: Index, file: str) -> None:
        self._index, self._file = index, file
        self._cache: dict[tuple[str, Scope], Schema] = {}
        self._steps = 0

    def schema(self, text: str, scope: Scope, bound: Mapping[str, Schema]) -> Schema:
        """`bound` has the parameters of the template that the type stands in."""
        if bound or (text, scope) not in self._cache:
            self._steps = 0
            schema = simplified(self._schema(text, scope, bound, 0))
            return schema if bound else self._cache.setdefault((text, scope), schema)
        return self._cache[text, scope]

    def _schema(self, text: str, scope: Scope, bound: Mapping[str, Schema], depth: int) -> Schema:
        text, self._steps = normal(text), self._steps + 1
        unknown = Schema(_UNKNOWN + text)
        if text in bound:
            return bound[text]
        if plain := _plain(text):
            return plain
        shape = _SHAPE.fullmatch(text)
        if not shape or shape[3] or depth > MAX_DEPTH or self._steps > _MAX_STEPS:
            return unknown
        owners, name = split(shape[1])
        texts = arguments(shape[2] or "")
        if name in ("TypedFunction", "function") and texts:
            result, _, parameters = texts[0].partition("(")
            texts = [result, *(t for t in arguments(parameters[:-1]) if t != "void")]
        args = tuple(self._schema(each, scope, bound, depth + 1) for each in texts)
        return self._named(owners, name, args, scope, depth) or unknown

    def _named(
        self, owners: Scope, name: str, args: tuple[Schema, ...], scope: Scope, depth: int
    ) -> Schema | None:
        self._steps += 1
        if depth > MAX_DEPTH or self._steps > _MAX_STEPS:
            return None
        owners = self._expanded(owners, scope)
        if owners == ("std",):
            if name in _STANDARD:
                return Schema(f"std::{name}", args[: _STANDARD[name]])
            return _plain(f"std::{name}")
        is_ffi = name in _FFI and owners in _FFI_SCOPES
        symbols = self._index.visible(name, _TYPES, self._file, in_kernels=not is_ffi)
        symbols = self._index.reached(symbols, owners, scope, self._file)
        # The FFI's own headers may be among the sources.
        symbols = [s for s in symbols if s.scope != ("tvm", "ffi")]
        meanings: set[Schema | None] = set()
        for symbol in symbols:
            target = normal(symbol.type)
            if symbol.kind is not Kind.ALIAS:
                # Only a library has the classes of objects and of reflected enums.
                is_integer = symbol.kind is Kind.ENUM and name not in self._index.reflected_enums
                meanings.add(Schema("int") if is_integer else None)
            elif split(target)[1] == name:  # `using std::vector;`
                meanings.add(self._named(split(target)[0], name, args, symbol.scope, depth + 1))
            else:
                given = dict(zip(symbol.template, args, strict=False))
                meanings.add(self._schema(target, symbol.scope, given, depth + 1))
        if not symbols and is_ffi:
            return Schema(_FFI[name], args)
        return meanings.pop() if len(meanings) == 1 else None

    def _expanded(self, owners: Scope, scope: Scope) -> Scope:
        """Replace the alias of a namespace."""
        if owners in _FFI_SCOPES or owners[0] == "std":
            return owners
        aliases = self._index.visible(owners[0], [Kind.ALIAS], self._file, in_kernels=False)
        for alias in self._index.reached(aliases, (), scope, self._file)[:1]:
            outer, last = split(alias.type)
            return (*outer, last, *owners[1:])
        return owners
