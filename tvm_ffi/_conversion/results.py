"""Allocates the result of a function with a contract, in a library that `core` does not know."""

from __future__ import annotations

import sys

from tvm_ffi import core
from tvm_ffi._values.framework_dtypes import in_framework

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def make_array(like: Any, shape: tuple[int, ...], dtype: str, alignment: int) -> object:
    """Return an array of the library and on the device of `like`, or None if it has no library."""
    numpy, torch = sys.modules.get("numpy"), sys.modules.get("torch")
    if numpy is not None and isinstance(like, numpy.ndarray):
        library, place = numpy, {}
    elif torch is not None and isinstance(like, torch.Tensor):  # One without an exchange table.
        library, place = torch, {"device": like.device}
    elif hasattr(like, "__array_namespace__"):
        library, place = like.__array_namespace__(), {"device": like.device}
    else:
        return None
    element = in_framework(library, dtype)
    array = library.empty(shape, dtype=element, **place)
    if alignment == 1 or (view := core.from_dlpack(array)).data_ptr() % alignment == 0:
        return array
    count, size = view.numel(), view.dtype.itemsize
    padded = library.empty((count + alignment // size,), dtype=element, **place)
    start = -core.from_dlpack(padded).data_ptr() % alignment // size
    return library.reshape(padded[start : start + count], shape)
