"""A function's tensor contract as plain data. The parser is the one in the C++ headers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from tvm_ffi import core


class Operation(NamedTuple):
    """An operator or a function, by its sign, as `kSigns` in `formula.h` lists them.

    `if` has its condition last. `text`, `len`, `prod`, `stride` and `is None` have a name first.
    """

    sign: str
    operands: tuple[Any, ...]


Formula: TypeAlias = "int | str | Operation"
"""A number, a name or an operation."""


class Run(NamedTuple):
    """Any number of axes. `...` is a name, and `*_` has none."""

    name: str | None


Axis: TypeAlias = "Formula | Run | None"
"""None is `_`."""

Shape: TypeAlias = "tuple[Axis, ...]"


class Group(NamedTuple):
    """Shapes of which one must fit, if this is the first group whose condition holds."""

    condition: Formula | None
    shapes: tuple[Shape, ...]


class TensorContract(NamedTuple):
    """What a function asks of one tensor, or of each in a list."""

    text: str
    mode: Literal["read", "mut", "out", "scratch"]
    optional: bool
    is_list: bool
    is_inferred: bool
    """Whether a call can leave it out, and have it allocated."""
    dtype_variable: str | None
    dtypes: tuple[str, ...]
    """Those allowed, wherever the variable was bounded. Empty for any."""
    groups: tuple[Group, ...]
    layout: Literal["contiguous", "last_contiguous", "strided"]
    alignment: int
    row_alignment: int
    aliases: tuple[str, ...]
    host: bool
    device: str | None
    """The kind that any tensor of the function named."""

    @property
    def is_allocated(self) -> bool:
        """Whether it is a result or a workspace. It must still be given unless it `is_inferred`."""
        return self.mode in ("out", "scratch") and not self.optional

    @property
    def is_result(self) -> bool:
        """Whether the call returns it."""
        return self.mode == "out" and not self.optional

    @property
    def shapes(self) -> list[Shape]:
        return [shape for group in self.groups for shape in group.shapes]


class Declared(NamedTuple):
    """A parameter, as much as the parser needs of it."""

    name: str
    text: str | None = None
    kind: str = "unknown"
    """One of `kTypes` in `contract_model.cc`."""
    optional: bool = False


class Parsed(NamedTuple):
    tensors: list[TensorContract | None]
    conditions: list[Formula]


def parse(function: str, parameters: Iterable[Declared], conditions: Sequence[str] = ()) -> Parsed:
    """Read a contract, or raise a `ValueError` that shows the place."""
    native = core._Contract(function, list(parameters), conditions, {}, False)
    return Parsed(*native.describe(TensorContract, Group, Run, Operation))


def names(part: Axis) -> Iterator[str]:
    """Yield the sizes, runs, fields and parameters that it names."""
    if isinstance(part, str):
        yield part
    elif isinstance(part, Run):
        yield from names(part.name)
    elif isinstance(part, Operation) and part.sign != "text":
        for operand in part.operands:
            yield from names(operand)


def least_rank(shape: Shape) -> int:
    return sum(not isinstance(axis, Run) for axis in shape)


def has_rank(shape: Shape, rank: int) -> bool:
    return rank >= least_rank(shape) if least_rank(shape) < len(shape) else rank == len(shape)
