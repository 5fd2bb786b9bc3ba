"""What one source file declares and registers, as plain data. Types are their C++ text."""

import enum
from dataclasses import dataclass, field
from typing import NamedTuple

from .._model import Default

Scope = tuple[str, ...]
"""The namespaces and classes around something, outermost first."""


class Kind(enum.Enum):
    FUNCTION = "function"
    FIELD = "field"
    CLASS = "class"
    ENUM = "enum"
    ALIAS = "alias"
    """Also of a namespace, and a macro without parameters."""


class Variable(NamedTuple):
    name: str
    type: str


class Symbol(NamedTuple):
    kind: Kind
    name: str
    """Empty for a lambda."""
    scope: Scope
    file: str
    doc: str = ""
    type: str = ""
    """A function's result, what an alias stands for, or a class's type key."""
    parameters: tuple[Variable, ...] = ()
    is_open: bool = False
    """Whether a macro or a pack stands for further parameters."""
    is_definition: bool = True
    is_method: bool = False
    template: tuple[str, ...] = ()

    def full_name(self) -> str:
        return "::".join([*self.scope, self.name])


class Argument(NamedTuple):
    """A `refl::arg`."""

    name: str
    contract: str = ""
    default: object = Default.REQUIRED


class Registration(NamedTuple):
    """An export, or a call of `def` or its kin."""

    how: str
    """`export`, `init`, or the name of the method that was called."""
    name: str
    owner: str
    """The class of an `ObjectDef`."""
    target: Symbol | str
    """A lambda, or the expression that names the function or field."""
    scope: Scope
    file: str
    doc: str = ""
    comment: str = ""
    arguments: tuple[Argument, ...] = ()
    conditions: tuple[str, ...] = ()


@dataclass
class Unit:
    symbols: dict[str, list[Symbol]] = field(default_factory=dict)
    registrations: list[Registration] = field(default_factory=list)
    namespaces: list[Scope] = field(default_factory=list)
    """Those of `using namespace`."""
    has_hidden_exports: bool = False
    """Whether a macro of its own makes exports."""
    is_broken: bool = False
