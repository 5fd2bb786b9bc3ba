"""The registry as plain data. Every pass after the reader works on these records."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tvm_ffi._reflection.schema import ANY as ANY
from tvm_ffi._reflection.schema import NONE as NONE
from tvm_ffi._reflection.schema import Hint as Hint
from tvm_ffi._reflection.schema import Schema as Schema
from tvm_ffi._reflection.schema import nullable as nullable
from tvm_ffi._reflection.signature import Default as Default
from tvm_ffi._reflection.signature import Parameter as Parameter
from tvm_ffi._reflection.signature import Passing as Passing
from tvm_ffi._reflection.signature import Signature as Signature
from tvm_ffi._reflection.signature import unknown_signature as unknown_signature


class Function(NamedTuple):
    """A global function, an export or a method, under its full name.

    A method's signatures leave out the object.
    """

    name: str
    signatures: tuple[Signature, ...]
    doc: str = ""
    static: bool = False
    docs: tuple[str, ...] = ()
    """One for each signature, where the overloads were documented apart."""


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
    file: str = ""
    attached: frozenset[str] = frozenset()
    """The reflected members that the class has, and that no base annotates."""
    routines: frozenset[str] = frozenset()
    """Its public Python methods and properties, also those that other code gave it."""
    frozen: frozenset[str] = frozenset()
    """Its read-only fields, the inherited ones included."""
    shadowed: frozenset[str] = frozenset()
    """Those of them that a subclass replaces with a class variable."""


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
    source: str = ""
    """The C++ file, if that is all that was read of it."""
    is_complete: bool = True
    """Whether these are all its exports."""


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
    aliases: dict[str, str] = field(default_factory=dict)
    """The own name of each module or bound function that a binding package has as an attribute."""
    versions: dict[str, str] = field(default_factory=dict)
    """The `__version__` of each imported package."""

    def lineage(self, key: str | None) -> Iterator[ObjectType]:
        """Yield the type, then its ancestors."""
        while key in self.types:
            yield self.types[key]
            key = self.types[key].parent

    def is_clients(self, key: str) -> bool:
        """Whether this is the key of an object type that is not the runtime's own."""
        return key in self.types and key not in self.builtin

    def is_enum(self, key: str) -> bool:
        return any(type_.key == "ffi.Enum" for type_ in self.lineage(key))
