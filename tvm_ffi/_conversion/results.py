"""Allocates the result of a function with a contract, in a library that `core` does not know."""

from __future__ import annotations

import sys

from tvm_ffi import core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def make_array(like: Any, shape: tuple[int, ...], dtype: str, alignment: int) -> object:
    """Return an array of the library and on the device of `like`, or None if it has no library."""
    numpy, torch = sys.modules.get("numpy"), sys.modules.get("torch")
    if numpy is not None and isinstance(like, numpy.ndarray):
        # This has the names that extensions such as ml_dtypes register, too.
        library, element, place = numpy, numpy.sctypeDict.get(dtype), {}
    elif torch is not None and isinstance(like, torch.Tensor):  # One without an exchange table.
        library, element, place = torch, getattr(torch, dtype, None), {"device": like.device}
    elif hasattr(like, "__array_namespace__"):
        library = like.__array_namespace__()
        element, place = getattr(library, dtype, None), {"device": like.device}
    else:
        return None
    if element is None:
        raise TypeError(f"The result cannot be allocated: {library.__name__} has no dtype {dtype}")
    array = library.empty(shape, dtype=element, **place)
    if alignment == 1 or (view := core.from_dlpack(array)).data_ptr() % alignment == 0:
        return array
    count, size = view.numel(), view.dtype.itemsize
    padded = library.empty((count + alignment // size,), dtype=element, **place)
    start = -core.from_dlpack(padded).data_ptr() % alignment // size
    return library.reshape(padded[start : start + count], shape)
