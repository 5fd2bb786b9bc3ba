"""What `core` asks about the tensors of other libraries. Each library has a module here."""

from __future__ import annotations

import sys
from importlib import import_module

from tvm_ffi import core
from tvm_ffi._conversion.adapters.dlpack import Adapter, stream_owner
from tvm_ffi._values.device import chosen_streams

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# We never import these libraries: nobody can pass an array before somebody else has.
_CLASSES = {"torch": "Tensor", "numpy": "ndarray", "cupy": "ndarray"}
_loaded: dict[str, Adapter] = {"dlpack": Adapter()}


def _adapter(source: object) -> Adapter:
    for name, cls in _CLASSES.items():
        if isinstance(source, getattr(sys.modules.get(name), cls, ())):
            break
    else:
        # JAX has both protocols, but only DLPack lets it order its work.
        has_stream = not is_immutable(type(source)) and hasattr(source, "__cuda_array_interface__")
        name = "cuda_array" if has_stream else "dlpack"
    if name not in _loaded:
        _loaded[name] = import_module(f"{__name__}.{name}").ADAPTER
    return _loaded[name]


def is_immutable(cls: type) -> bool:
    """JAX never changes an array, but does not say so when it exports one."""
    return cls.__module__.partition(".")[0] in ("jax", "jaxlib")


def make_capsule(source: Any, device: core.Device | None = None, stream: int = 0) -> object:
    """Export a tensor for a call, to which another argument may bring a stream on a device.

    Anything that is no tensor is returned as it is, for the caller to refuse.
    """
    adapter = _adapter(source)
    if (place := adapter.place(source)) is None or not stream_owner(*place):
        return adapter.export(source, None)
    if device is None or stream_owner(*place) != stream_owner(
        device.dlpack_device_type(), device.index
    ):
        chosen = None if hasattr(source, "__tvm_ffi_env_stream__") else _chosen(*place)
        return adapter.export(source, adapter.stream(source) if chosen is None else chosen)
    return adapter.export(source, stream)


def _chosen(kind: int, index: int) -> int | None:
    """The stream that the program or an enclosing call has set for a device."""
    for place in filter(None, [(kind, index), stream_owner(kind, index)]):
        if (stream := core._env_get_current_stream(*place)) or place in chosen_streams():
            return stream
    return None


def find_stream(source: Any, kind: int, index: int) -> tuple[int, bool] | None:
    """Return the stream that a tensor brings to a call, and whether the call must run on it.

    Otherwise it does so unless another argument brings one.
    """
    if hasattr(source, "__tvm_ffi_env_stream__"):
        stream = source.__tvm_ffi_env_stream__()
        return None if stream is None else (stream, True)
    adapter = _adapter(source)
    if (stream := adapter.stream(source)) is None:
        return None
    return (stream, adapter.leads) if adapter.leads or _chosen(kind, index) is None else None


def make_array(like: Any, shape: tuple[int, ...], dtype: str, alignment: int) -> object:
    """Return an array of the library and on the device of `like`, or None if it has no library."""
    adapter = _adapter(like)
    array = adapter.empty(like, shape, dtype)
    if array is None or alignment == 1:
        return array
    if (view := core.from_dlpack(array)).data_ptr() % alignment == 0:
        return array
    count, size = view.numel(), view.dtype.itemsize
    padded = adapter.empty(like, (count + alignment // size,), dtype)
    start = -core.from_dlpack(padded).data_ptr() % alignment // size
    return adapter.reshape(padded[start : start + count], shape)
