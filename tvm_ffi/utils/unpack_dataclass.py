"""Turns dataclass instances into tuples, which foreign functions accept."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

_Unpacker = Callable[[Any], Any]
_SCALARS = frozenset({int, float, bool, str, bytes, type(None)})


def unpack_dataclass_to_tuple(x: Any) -> Any:
    """Replace each dataclass instance in `x` by the tuple of its fields.

    It looks inside fields, lists, tuples and the values of dicts. Unlike `dataclasses.astuple` it
    copies nothing else, so a tensor in a field is still the same tensor.
    """
    kind: type = type(x)
    return x if kind in _SCALARS else _unpacker(kind)(x)


@functools.lru_cache(maxsize=1024)
def _unpacker(kind: type) -> _Unpacker:
    unpack = unpack_dataclass_to_tuple
    if dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind)]
        return lambda x: tuple([unpack(getattr(x, name)) for name in names])
    if issubclass(kind, dict):
        return lambda x: {key: unpack(value) for key, value in x.items()}
    if issubclass(kind, list):
        return lambda x: [unpack(item) for item in x]
    if issubclass(kind, tuple):
        return _unpack_tuple
    return lambda x: x


def _unpack_tuple(x: tuple[Any, ...]) -> tuple[Any, ...]:
    items = [unpack_dataclass_to_tuple(item) for item in x]
    if all(new is old for new, old in zip(items, x, strict=True)):
        return x  # A subclass such as Shape keeps its type, which decides how it is passed.
    rebuild: Callable[[list[Any]], tuple[Any, ...]] = getattr(x, "_make", tuple)
    return rebuild(items)
