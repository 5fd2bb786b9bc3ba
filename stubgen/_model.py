"""The registry as plain data. Every pass after the reader works on these records."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple


class Hint(NamedTuple):
    """A Python annotation: `name` from `module`, subscripted with `args`.

    With no module, `name` is source text, or `|` for a union and `[]` for a parameter list.
    """

    module: str
    name: str
    args: tuple[Hint, ...] = ()


class Schema(NamedTuple):
    """A C++ type, with one spelling for each origin.

    A typed `ffi.Function` has its result and then its parameters in `args`. `hint` is an
    annotation that the user chose, and `fallback` stands in when the origin has no class.
    """

    origin: str
    args: tuple[Schema, ...] = ()
    fallback: Schema | None = None
    hint: Hint | None = None


ANY = Schema("Any")
NONE = Schema("None")


def nullable(schema: Schema) -> Schema:
    return Schema("Variant", (schema, NONE))


class Default(enum.Enum):
    """The defaults that are not literals."""

    REQUIRED = enum.auto()
    OPAQUE = enum.auto()


class Passing(enum.Enum):
    POSITION = enum.auto()
    EITHER = enum.auto()
    KEYWORD = enum.auto()


class Parameter(NamedTuple):
    name: str
    schema: Schema
    default: object = Default.REQUIRED
    passing: Passing = Passing.POSITION


class Signature(NamedTuple):
    """One way to call a function. A method's signature leaves out the object."""

    parameters: tuple[Parameter, ...] = ()
    result: Schema = ANY
    rest: Schema | None = None
    """The type of `*args`."""
    rest_name: str = "args"
    from_fields: bool = False
    untyped: str = ""
    """Why the types are unknown, if they are."""


def unknown_signature(reason: str) -> Signature:
    return Signature(rest=ANY, untyped=reason)


class Function(NamedTuple):
    """A global function, an export or a method, under its full name."""

    name: str
    signatures: tuple[Signature, ...]
    doc: str = ""
    static: bool = False


class Field(NamedTuple):
    name: str
    schema: Schema
    doc: str = ""
    writable: bool = False
    offset: int = 0
    size: int = 0
    alignment: int = 1


class PythonClass(NamedTuple):
    """A hand-written class that is bound to a type."""

    hint: Hint
    ancestors: frozenset[str] = frozenset()
    """The type keys whose classes it derives from, which need not follow the C++ hierarchy."""


class ObjectType(NamedTuple):
    """A type with its own members. Methods go by their short names."""

    key: str
    parent: str | None = "ffi.Object"
    doc: str = ""
    fields: tuple[Field, ...] = ()
    methods: tuple[Function, ...] = ()
    constructors: tuple[Signature, ...] = ()
    enum_members: tuple[str, ...] = ()
    accepts: Schema | None = None
    """What else converts to this type in a call."""
    size: int | None = None
    final: bool | None = None
    nullable: bool = False
    spelling: Schema | None = None
    """What the user wants in annotations instead of the class."""

    def member_names(self) -> list[str]:
        return [*(item.name for item in self.fields), *(item.name for item in self.methods)]


class Library(NamedTuple):
    path: str
    exports: tuple[Function, ...] = ()


class Binding(NamedTuple):
    """A call of `init_ffi_api`, with the short names that it left in the module."""

    prefix: str
    module: str
    file: str
    names: tuple[str, ...]


@dataclass
class Registry:
    functions: dict[str, Function] = field(default_factory=dict)
    types: dict[str, ObjectType] = field(default_factory=dict)
    libraries: list[Library] = field(default_factory=list)
    bindings: list[Binding] = field(default_factory=list)
    classes: dict[str, PythonClass] = field(default_factory=dict)
    builtin: frozenset[str] = frozenset()
    """The names and keys that the runtime itself registered."""
    from_libraries: frozenset[str] = frozenset()
    """The names and keys that loading the libraries added, after the imports."""
    failed_imports: list[str] = field(default_factory=list)

    def lineage(self, key: str | None) -> Iterator[ObjectType]:
        """Yield the type, then its ancestors."""
        while key in self.types:
            yield self.types[key]
            key = self.types[key].parent

    def is_enum(self, key: str) -> bool:
        return any(type_.key == "ffi.Enum" for type_ in self.lineage(key))
