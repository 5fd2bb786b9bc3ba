"""Any library that speaks DLPack, and perhaps the array API. The other adapters derive from it."""

from __future__ import annotations

from tvm_ffi._values.framework_dtypes import in_framework

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_VERSION = (1, 4)


class Adapter:
    leads = False
    """Whether a call runs on this library's stream, whatever else has been chosen."""

    def place(self, source: Any) -> tuple[int, int] | None:
        """Return the device, if `export` may need a stream for it."""
        return source.__dlpack_device__() if hasattr(source, "__dlpack_device__") else None

    def stream(self, source: Any) -> int | None:
        """Return the stream that the library now works on, if it says."""
        return None

    def export(self, source: Any, stream: int | None) -> object:
        """Return a capsule, with the library's pending work ordered before `stream`."""
        if not hasattr(source, "__dlpack__"):
            return source
        # Some producers take no stream at all, which the standard defines as the default one.
        options = {"stream": stream} if stream else {}
        try:
            return source.__dlpack__(max_version=_VERSION, **options)
        except TypeError:
            return source.__dlpack__(**options)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        """Return a new array on the device of `like`, or None if the library makes none."""
        if not hasattr(like, "__array_namespace__"):
            return None
        library = like.__array_namespace__()
        return library.empty(shape, dtype=in_framework(library, dtype), device=like.device)

    def reshape(self, array: Any, shape: tuple[int, ...]) -> Any:
        if hasattr(array, "reshape"):
            return array.reshape(shape)
        return array.__array_namespace__().reshape(array, shape)
