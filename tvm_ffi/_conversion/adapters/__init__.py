"""What `core` asks about the tensors of other libraries. Each library has a module here."""

from __future__ import annotations

import sys
from importlib import import_module

from tvm_ffi import core
from tvm_ffi._conversion.adapters.dlpack import Adapter
from tvm_ffi._values.device import stream_owner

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


def make_capsule(source: Any, device: core.Device | None = None, stream: int | None = 0) -> object:
    """Export a tensor for work on `stream`, which another argument may bring for `device`.

    Without a device, a stream that the program has chosen comes first, and None stands for the
    library's own. Anything that is no tensor is returned as it is, for the caller to refuse.
    """
    adapter = _adapter(source)
    if (place := adapter.place(source)) is None or not stream_owner(*place):
        return adapter.export(source, None)
    if device and stream_owner(*place) != stream_owner(device.dlpack_device_type(), device.index):
        device, stream = None, 0
    if device is None and not hasattr(source, "__tvm_ffi_env_stream__"):
        chosen = core._chosen_stream(*place)
        stream = chosen if chosen is not None else adapter.stream(source) if stream is None else 0
    return adapter.export(source, stream)


def find_stream(source: Any) -> tuple[int, bool] | None:
    """Return the stream that a tensor brings to a call, and whether the call must run on it.

    Otherwise it does so unless the program or another argument has chosen one.
    """
    if hasattr(source, "__tvm_ffi_env_stream__"):
        stream = source.__tvm_ffi_env_stream__()
        return None if stream is None else (stream, True)
    adapter = _adapter(source)
    return None if (stream := adapter.stream(source)) is None else (stream, adapter.leads)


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
