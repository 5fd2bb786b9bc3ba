"""Paths that lead from a root value to one of its parts, such as `<root>.body[2]["name"]`."""

from __future__ import annotations

from enum import IntEnum
from typing import TYPE_CHECKING, Any

from tvm_ffi.core import Object
from tvm_ffi.registry import register_object

if TYPE_CHECKING:
    from collections.abc import Sequence

__all__ = ["AccessKind", "AccessPath", "AccessStep"]


class AccessKind(IntEnum):
    """How a step reaches its part. A missing kind names a part that is not there."""

    ATTR = 0
    ARRAY_ITEM = 1
    MAP_ITEM = 2
    ATTR_MISSING = 3
    ARRAY_ITEM_MISSING = 4
    MAP_ITEM_MISSING = 5


@register_object("ffi.reflection.AccessStep")
class AccessStep(Object):
    """One step of a path."""

    if TYPE_CHECKING:

        @property
        def kind(self) -> int:
            """The value of an `AccessKind`."""

        @property
        def key(self) -> Any:
            """The field's name, the element's index or the mapping's key."""


@register_object("ffi.reflection.AccessPath")
class AccessPath(Object):
    """An immutable series of steps. Start from `AccessPath.root()`."""

    if TYPE_CHECKING:

        @property
        def parent(self) -> AccessPath | None:
            """The path without its last step; None for the root."""

        @property
        def step(self) -> AccessStep | None:
            """The last step; None for the root."""

        @property
        def depth(self) -> int:
            """The number of steps."""

        @staticmethod
        def _root() -> AccessPath: ...
        def _attr(self, name: str, /) -> AccessPath: ...
        def _attr_missing(self, name: str, /) -> AccessPath: ...
        def _array_item(self, index: int, /) -> AccessPath: ...
        def _array_item_missing(self, index: int, /) -> AccessPath: ...
        def _map_item(self, key: Any, /) -> AccessPath: ...
        def _map_item_missing(self, key: Any, /) -> AccessPath: ...
        def _is_prefix_of(self, other: AccessPath, /) -> bool: ...
        def _path_equal(self, other: AccessPath, /) -> bool: ...
        def _to_steps(self) -> Sequence[AccessStep]: ...

    def __init__(self) -> None:
        raise ValueError("AccessPath can't be initialized directly. Start from AccessPath.root()")

    @staticmethod
    def root() -> AccessPath:
        """Return the path with no steps."""
        return AccessPath._root()

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, AccessPath) and self._path_equal(other)

    def __ne__(self, other: Any) -> bool:
        return not self == other

    def __hash__(self) -> int:
        # Other keys are left out: Python's hash of them need not follow native key equality.
        keys = (step.key for step in self._to_steps())
        return hash(tuple(key if isinstance(key, (str, int)) else None for key in keys))

    def is_prefix_of(self, other: AccessPath) -> bool:
        """Tell whether `other` begins with this path, or equals it."""
        return self._is_prefix_of(other)

    def attr(self, attr_key: str) -> AccessPath:
        """Return the path to a field."""
        return self._attr(attr_key)

    def attr_missing(self, attr_key: str) -> AccessPath:
        """Return the path to a field that is not there."""
        return self._attr_missing(attr_key)

    def array_item(self, index: int) -> AccessPath:
        """Return the path to an element of a sequence."""
        return self._array_item(index)

    def array_item_missing(self, index: int) -> AccessPath:
        """Return the path to an element past the end of a sequence."""
        return self._array_item_missing(index)

    def map_item(self, key: Any) -> AccessPath:
        """Return the path to the value that a mapping has for `key`."""
        return self._map_item(key)

    def map_item_missing(self, key: Any) -> AccessPath:
        """Return the path to a key that a mapping lacks."""
        return self._map_item_missing(key)

    def to_steps(self) -> Sequence[AccessStep]:
        """Return the steps, starting at the root."""
        return self._to_steps()
