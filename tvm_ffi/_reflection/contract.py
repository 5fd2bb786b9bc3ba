"""A function's tensor contract as plain data. The parser is the one in the C++ headers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

from tvm_ffi import core


class Term(NamedTuple):
    """The factor times each of the named sizes."""

    factor: int
    names: tuple[str, ...] = ()


Size = tuple[Term, ...]
"""The extent of an axis: the sum of its terms. With none, it is `_`, any extent."""


class TensorContract(NamedTuple):
    """What a function asks of one tensor."""

    text: str
    mode: Literal["read", "mut", "out"]
    optional: bool
    dtype_variable: str | None
    dtypes: tuple[str, ...]
    """Those allowed, wherever the variable was bounded. Empty for any."""
    leading: bool
    """Whether `...` stands before the sizes."""
    sizes: tuple[Size, ...]
    layout: Literal["contiguous", "last_contiguous", "strided"]
    alignment: int
    device: str | None
    """The kind that any tensor of the function named."""

    @property
    def is_result(self) -> bool:
        """Whether the call returns it, and allocates it if it is left out."""
        return self.mode == "out" and not self.optional


class Declared(NamedTuple):
    """A parameter, as much as the parser needs of it."""

    name: str
    text: str | None = None
    is_integer: bool = False


def parse(function: str, parameters: Iterable[Declared]) -> list[TensorContract | None]:
    """Return the contract of each parameter, or raise a `ValueError` that shows the place."""
    return [
        None if found is None else _from_native(found)
        for found in core._Contract(function, list(parameters), {}, False).tensors()
    ]


def _from_native(fields: Mapping[str, Any]) -> TensorContract:
    sizes = tuple(tuple(Term(f, tuple(names)) for f, names in size) for size in fields["sizes"])
    return TensorContract(**{**fields, "dtypes": tuple(fields["dtypes"]), "sizes": sizes})
