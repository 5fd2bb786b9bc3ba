"""Decides how the instances of a class become native values. `core` asks once for each class."""

from __future__ import annotations

import os
import sys
from numbers import Integral, Real

from tvm_ffi._conversion.adapters import is_immutable
from tvm_ffi._conversion.prepared import CAny, _to_py_class_value
from tvm_ffi._values.device import device
from tvm_ffi._values.dtype import dtype
from tvm_ffi._values.framework_dtypes import from_framework
from tvm_ffi._values.object import Bytes, ObjectConvertible, ObjectRValueRef, PyNativeObject, String
from tvm_ffi._values.shape import Shape
from tvm_ffi.core import _Converter

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ctypes
    from collections.abc import Callable
    from typing import Any

    # A native converter; or the name of a method, or a function, that gives a value to
    # convert instead; or a converter's table or function, and that converter.
    _Route = _Converter | str | Callable[[Any], object] | tuple[object, _Converter]

_TABLE = "__dlpack_c_exchange_api__"


def make_pointer(address: int | None) -> ctypes.c_void_p:
    import ctypes

    return ctypes.c_void_p(address)


def _cached_object(value: Any) -> object:
    held = getattr(value, "_tvm_ffi_cached_object", None)
    if held is None:
        raise ValueError(f"This `{type(value).__name__}` holds no native object")
    return held


def _plain_dict(value: dict[object, object]) -> dict[object, object]:
    return dict(value.items())


# In order of precedence. An entry's route is taken if the class has that attribute.
_PROTOCOLS: dict[str, _Route] = {
    "__cuda_stream__": lambda value: make_pointer(_cuda_stream(value)),
    "__dlpack__": _Converter.DLPACK,
    "__cuda_array_interface__": _Converter.DLPACK,
    "__dlpack_data_type__": lambda value: dtype.from_dlpack_data_type(value.__dlpack_data_type__()),
    "__dlpack_device__": device,
    "__tvm_ffi_opaque_ptr__": lambda value: make_pointer(value.__tvm_ffi_opaque_ptr__()),
    "__tvm_ffi_int__": lambda value: int(value.__tvm_ffi_int__()),
    "__tvm_ffi_float__": lambda value: float(value.__tvm_ffi_float__()),
    "__tvm_ffi_value__": "__tvm_ffi_value__",
}
_BASES: dict[type, _Route] = {
    CAny: _to_py_class_value,
    ObjectRValueRef: _Converter.MOVED,
    dtype: _Converter.DTYPE,
    Shape: _Converter.SHAPE,
    String: _Converter.STR,
    Bytes: _Converter.BYTES,
    PyNativeObject: _cached_object,
    int: _Converter.INT,
    float: _Converter.FLOAT,
    str: _Converter.STR,
    bytes: _Converter.BYTES,
    bytearray: _Converter.BYTEARRAY,
    list: _Converter.LIST,
    tuple: _Converter.TUPLE,
    dict: _plain_dict,
    ObjectConvertible: "asobject",
    BaseException: _Converter.EXCEPTION,
}
# Classes of libraries that we never import: nobody can pass an instance before somebody else has.
_FOREIGN_BASES: dict[tuple[str, str], _Route] = {
    ("ctypes", "c_void_p"): _Converter.POINTER,
    ("numpy", "bool_"): bool,
    ("numpy", "dtype"): from_framework,
    ("torch", "dtype"): from_framework,
    ("torch", "device"): device,
    ("cuda.bindings.driver", "CUstream"): lambda stream: make_pointer(int(stream)),
}


def _cuda_stream(value: Any) -> int:
    # The first draft of the protocol had an attribute where it now has a method.
    offer = value.__cuda_stream__
    return int((offer() if callable(offer) else offer)[1])


def _is_plain_numpy_array(cls: type) -> bool:
    numpy = sys.modules.get("numpy")
    return (
        numpy is not None
        and issubclass(cls, numpy.ndarray)
        and numpy.__version__.startswith(("1.", "2."))
        and getattr(cls, "__dlpack__", None) is getattr(numpy.ndarray, "__dlpack__", None)
    )


def _has(cls: type, name: str) -> bool:
    """Unlike `hasattr`, this asks neither the metaclass nor any `__getattr__`."""
    return any(vars(base).get(name) is not None for base in cls.__mro__)


def _derives(cls: type, module: str, name: str) -> bool:
    return getattr(sys.modules.get(module), name, None) in cls.__mro__


def _table_route(cls: type) -> _Route | None:
    """Choose for torch's tensors, and for others that have DLPack's C exchange table."""
    is_torch = _derives(cls, "torch", "Tensor")
    if is_torch:
        from tvm_ffi._conversion.adapters import torch
    table = None
    if os.environ.get("TVM_FFI_SKIP_DLPACK_C_EXCHANGE_API") != "1":
        if is_torch:
            torch.load_torch_c_dlpack_extension()
        table = getattr(cls, _TABLE) if _has(cls, _TABLE) else None
    # A subclass with a table of its own may keep its elements anywhere.
    if is_torch and (table is None or table is getattr(sys.modules["torch"].Tensor, _TABLE, None)):
        # Before 2.0, torch cannot be asked for the storage.
        return torch.route(cls, table) if _has(cls, "untyped_storage") else None
    return None if table is None else (table, _Converter.EXCHANGE)


def classify(cls: type) -> _Route:
    if _has(cls, "__tvm_ffi_object__"):
        return "__tvm_ffi_object__"
    if table_route := _table_route(cls):
        return table_route
    if is_immutable(cls) and _has(cls, "__dlpack__"):
        return _Converter.IMMUTABLE
    if _derives(cls, "cupy", "ndarray"):
        return sys.modules["cupy"].cuda.get_current_stream, _Converter.CUPY
    if cls is dict:
        return _Converter.DICT
    if _is_plain_numpy_array(cls):
        return _Converter.NUMPY
    for base, route in _BASES.items():
        if base in cls.__mro__:
            return route
    # From numpy 2.6 on, scalars speak DLPack too.
    ignored = ("__dlpack__", "__dlpack_device__") if _derives(cls, "numpy", "generic") else ()
    for name, route in _PROTOCOLS.items():
        if _has(cls, name) and name not in ignored:
            return route
    for (module, name), route in _FOREIGN_BASES.items():
        if _derives(cls, module, name):
            return route
    if issubclass(cls, Real):
        return int if issubclass(cls, Integral) else float
    return _Converter.CALLABLE if _has(cls, "__call__") else _Converter.OPAQUE
