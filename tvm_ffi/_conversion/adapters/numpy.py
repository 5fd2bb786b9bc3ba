"""The numpy arrays that `core` does not read or make itself."""

from __future__ import annotations

import sys
from typing import Any

from tvm_ffi import core
from tvm_ffi._conversion.adapters.dlpack import Adapter
from tvm_ffi._values.dtype import dtype as our_dtype
from tvm_ffi._values.framework_dtypes import in_framework


class Numpy(Adapter):
    def place(self, source: Any) -> None:
        """It has no pending work, wherever its memory is."""

    def export(self, source: Any, stream: int | None) -> object:
        """numpy exports none of the dtypes of `ml_dtypes`, so such an array goes as integers."""
        cls = source.dtype.type
        if cls.__module__ == "ml_dtypes" and our_dtype.is_dtype(cls.__name__):
            element = our_dtype(cls.__name__)
            if element.bits != 8 * source.itemsize or not source.dtype.isnative:
                raise BufferError(f"DLPack cannot describe how this array stores {element}")
            integers = core.from_dlpack(source.view(f"u{source.itemsize}"))
            source = core._reinterpret(integers, element.type_code)
        return super().export(source, None)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        numpy = sys.modules["numpy"]
        return numpy.empty(shape, in_framework(numpy, dtype))


ADAPTER = Numpy()
