"""Spells registered types, and the types of fields, in C++."""

from __future__ import annotations

import re

from .. import core
from .._reflection.origins import BY_SPELLING
from .._reflection.schema import ANY, written
from .._values.type_schema import TypeSchema, from_schema

_FFI = "::tvm::ffi::"
_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires return
    short signed sizeof static static_assert static_cast struct switch template this thread_local
    throw true try typedef typeid typename union unsigned using virtual void volatile wchar_t while
    xor xor_eq
"""
_RESERVED = frozenset(_KEYWORDS.split())

_NUMBERS = {
    ("int", 1): "int8_t",
    ("int", 2): "int16_t",
    ("int", 4): "int32_t",
    ("int", 8): "int64_t",
    ("bool", 1): "bool",
    ("float", 4): "float",
    ("float", 8): "double",
    ("dtype", 4): "DLDataType",
    ("Device", 8): "DLDevice",
    ("ctypes.c_void_p", 8): "void*",
}
_TEXTS = {"str": f"{_FFI}String", "bytes": f"{_FFI}Bytes"}
_HANDLES = {
    "Callable": "Function",
    "Tensor": "Tensor",
    "ffi.Shape": "Shape",
    "Object": f"Arc<{_FFI}Object>",
}
_CONTAINERS = {"Array": "Array", "List": "List", "Map": "Map", "Dict": "Dict", "tuple": "Tuple"}
# The headers already define a class for each of these.
_DEFINED = {
    "ffi.Object": "Object",
    "ffi.Enum": "EnumObj",
    "ffi.IntEnum": "IntEnumObj",
    "ffi.StrEnum": "StrEnumObj",
    "ffi.EnumState": "EnumStateObj",
    "ffi.reflection.AccessPath": "reflection::AccessPathObj",
    "ffi.reflection.AccessStep": "reflection::AccessStepObj",
}


def identifier(name: str) -> str:
    """Make a valid C++ name of any text."""
    safe = re.sub(r"[^A-Za-z0-9_]", lambda odd: f"_x{ord(odd[0]):x}_", name)
    return f"{'_' * (not safe or safe[0].isdigit())}{safe}{'_' * (safe in _RESERVED)}"


def string_literal(text: str) -> str:
    plain = re.compile(r"[\w .:<>-]", re.ASCII)
    return '"{}"'.format(
        "".join(chr(byte) if plain.match(chr(byte)) else f"\\{byte:03o}" for byte in text.encode())
    )


def is_built_in(key: str) -> bool:
    return key in _DEFINED or core.type_record(key).index < core.TypeIndex.DYN_OBJECT_BEGIN


def class_path(key: str) -> list[str]:
    """Return the namespaces and then the name of the struct for a type."""
    if key in _DEFINED:
        return ["tvm", "ffi", *_DEFINED[key].split("::")]
    return [identifier(part) for part in f"{key}Obj".split(".")]


def class_name(key: str) -> str:
    return "::" + "::".join(class_path(key))


class TypeWriter:
    """Writes the types of fields, and notes the classes that those mention."""

    def __init__(self) -> None:
        self.mentioned: set[str] = set()

    def field(self, record: core.FieldRecord) -> str | None:
        """Return a type with the layout of the field, or None if there is no such type."""
        declared = written(record.metadata) or ANY
        if any(part.origin.startswith("std::") for part in declared.walk()):
            return None
        if declared.origin not in BY_SPELLING and record.static_type_index == core.TypeIndex.ANY:
            return None  # A C++ enum or a plain pointer, which only its getter makes an object.
        schema = from_schema(declared)
        if record.size == 16:
            return _TEXTS.get(schema.origin, f"{_FFI}Any")
        number = _NUMBERS.get((schema.origin, record.size))
        if number or record.size != 8:
            return number
        return self._handle(schema) or f"{_FFI}ObjectRef"

    def _handle(self, schema: TypeSchema) -> str | None:
        origin, args = schema.origin, schema.args
        if origin in _HANDLES:
            return _FFI + _HANDLES[origin]
        if origin in _CONTAINERS:
            if args is None:
                return f"{_FFI}Array<{_FFI}Any>"
            return f"{_FFI}{_CONTAINERS[origin]}<{', '.join(map(self._element, args))}>"
        target = args[0] if origin == "Optional" and args else schema
        if target.origin_type_index < core.TypeIndex.DYN_OBJECT_BEGIN:
            return None
        self.mentioned.add(target.origin)
        return f"{_FFI}{'Arc' if target is schema else 'ObjectPtr'}<{class_name(target.origin)}>"

    def _element(self, schema: TypeSchema) -> str:
        plain = {origin: name for (origin, _), name in _NUMBERS.items()} | _TEXTS
        known = None if schema.type_key else plain.get(schema.origin)
        return known or self._handle(schema) or f"{_FFI}Any"
