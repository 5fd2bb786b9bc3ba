"""CuPy: its current stream, and results from its memory pool."""

from __future__ import annotations

import sys
from typing import Any

from tvm_ffi._conversion.adapters.dlpack import Adapter
from tvm_ffi._values.framework_dtypes import in_framework


class Cupy(Adapter):
    def stream(self, source: Any) -> int:
        return int(sys.modules["cupy"].cuda.get_current_stream(source.device.id).ptr)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        with like.device:
            return sys.modules["cupy"].empty(shape, in_framework(sys.modules["numpy"], dtype))


ADAPTER = Cupy()
