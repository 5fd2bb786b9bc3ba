"""Shapes."""

from __future__ import annotations

import sys

from tvm_ffi import core
from tvm_ffi._values.object import PyNativeObject

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, ClassVar, SupportsIndex, TypeVar

    from typing_extensions import Self

    _Class = TypeVar("_Class")

# Until Python 3.12 a tuple with attributes has a layout of its own.
if TYPE_CHECKING and sys.version_info < (3, 12):
    from typing_extensions import disjoint_base
else:

    def disjoint_base(cls: _Class) -> _Class:
        return cls


@disjoint_base
class Shape(tuple[int, ...], PyNativeObject):
    """The extents of a tensor: a tuple of ints that is passed as one compact object."""

    __module__ = "tvm_ffi._tensor"  # as pickles name it
    __tvm_ffi_type_info__: ClassVar[core.TypeInfo]

    def __new__(cls, content: Iterable[SupportsIndex]) -> Self:
        extents = tuple(content)
        if not all(hasattr(type(extent), "__index__") for extent in extents):
            raise ValueError("Shape must be a tuple of integers")
        return super().__new__(cls, [extent.__index__() for extent in extents])

    def __getstate__(self) -> dict[str, Any] | None:
        # The native object is made again at first use.
        return {k: v for k, v in vars(self).items() if k != "_tvm_ffi_cached_object"} or None

    def __from_tvm_ffi_object__(cls: Any, obj: core.CObject) -> Any:
        return cls(core._round_trip(obj))
