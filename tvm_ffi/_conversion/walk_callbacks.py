"""Turns the `callbacks` argument of a traversal into the runtime's (type index, callback) pairs."""

from __future__ import annotations

import collections.abc
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, get_origin

from tvm_ffi import core
from tvm_ffi._values.dtype import dtype
from tvm_ffi._values.shape import Shape

Callback: TypeAlias = Callable[..., Any]
Entry: TypeAlias = tuple[Any, Callback]
Callbacks: TypeAlias = Callback | Entry | Sequence[Entry]

_ANY = -1
_TYPE_KEYS: dict[object, str] = {
    None: "None",
    type(None): "None",
    int: "int",
    bool: "bool",
    float: "float",
    str: "ffi.String",
    core.String: "ffi.String",
    bytes: "ffi.Bytes",
    core.Bytes: "ffi.Bytes",
    list: "ffi.List",
    dict: "ffi.Dict",
    dtype: "DataType",
    core.DataType: "DataType",
    Shape: "ffi.Shape",
    collections.abc.Callable: "ffi.Function",
    core.Function: "ffi.Function",
    core.Error: "ffi.Error",
    core.Object: "ffi.Object",
    core.OpaquePyObject: "ffi.OpaquePyObject",
}


def by_type_index(callbacks: Callbacks, caller: str) -> list[tuple[int, Callback]]:
    """List the callbacks in the order given, once for each type that they select."""
    return [
        (_type_index(selector, caller), callback)
        for selectors, callback in _entries(callbacks, caller)
        for selector in (selectors if isinstance(selectors, tuple) else (selectors,))
    ]


def takes_inplace_mode(callback: Callback) -> bool:
    """Tell whether a callback of `structural_mutate` has room for a third argument."""
    import inspect  # Slow to import, and needed only here.

    if isinstance(callback, core.Function):
        return False
    try:
        signature = inspect.signature(callback)
    except ValueError:  # Some built-ins have no signature.
        return False
    for count in (3, 2):
        try:
            signature.bind(*range(count))
        except TypeError:
            continue
        return count == 3
    raise TypeError(
        "structural_mutate callback must accept (value, mutator) or "
        f"(value, mutator, inplace_mode), but {callback!r} takes {signature}"
    )


def _is_entry(value: object) -> bool:
    return isinstance(value, tuple) and len(value) == 2 and callable(value[1])


def _entries(callbacks: Any, caller: str) -> Sequence[Entry]:
    if callable(callbacks):
        return [(Any, callbacks)]
    if _is_entry(callbacks):
        return [callbacks]
    if not isinstance(callbacks, Sequence) or isinstance(callbacks, (str, bytes)):
        raise TypeError(
            f"{caller} callbacks must be callbacks, (type, callback) entries or a sequence of "
            f"entries, not {type(callbacks).__name__}"
        )
    for entry in callbacks:
        if not _is_entry(entry):
            raise TypeError(
                f"{caller} callbacks within a sequence must be (type, callback) tuples, "
                f"not {entry!r}"
            )
    return callbacks


def _type_index(selector: object, caller: str) -> int:
    if selector is Any or selector is object:
        return _ANY
    cls = get_origin(selector) or selector
    key = _type_key(cls) if cls is None or isinstance(cls, type) else None
    index = None if key is None else core._object_type_key_to_index(key)
    if index is None:
        raise TypeError(
            f"{caller} callback type must be a supported builtin, Any, object or a registered "
            f"class, not {selector!r}. Give several types as a tuple"
        )
    return index


def _type_key(cls: type | None) -> str | None:
    if cls is None or cls in _TYPE_KEYS:
        return _TYPE_KEYS[cls]
    # An inherited record would select the parent's instances too.
    if (info := vars(cls).get("__tvm_ffi_type_info__")) is not None:
        return str(info.type_key)
    if issubclass(cls, core.Device):
        return "Device"
    if hasattr(cls, "__dlpack__"):
        return "ffi.Tensor"
    ctypes = sys.modules.get("ctypes")
    return "void*" if ctypes and cls is ctypes.c_void_p else None
