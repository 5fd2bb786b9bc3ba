"""Converts a value ahead of a call, which would otherwise do so each time."""

from __future__ import annotations

from numbers import Number

from tvm_ffi import core
from tvm_ffi._values.dtype import dtype
from tvm_ffi._values.object import Bytes, PyNativeObject, String

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_UNCHANGED = (core.CObject, PyNativeObject, dtype, core.Device, type(None), int, float, Number)


def convert(value: Any) -> Any:
    """Return the native form of a value.

    A list or tuple gives an `Array`, a dict a `Map`, a tensor a `Tensor` and a callable a
    `Function`. Numbers stay as they are. A value with no native form is wrapped as it is.
    """
    if isinstance(value, _UNCHANGED):
        return value
    if isinstance(value, str):
        return String(value)
    if isinstance(value, bytes | bytearray):
        return Bytes(bytes(value))
    return core._round_trip(value)


def convert_func(pyfunc: Callable[..., Any], tensor_cls: type | None = None) -> core.Function:
    """Wrap a callable. With `tensor_cls`, such as `torch.Tensor`, it gets tensors of that class."""
    if not callable(pyfunc):
        raise TypeError(f"`{type(pyfunc).__name__}` is not callable")
    return core._convert_to_ffi_func(pyfunc, tensor_cls)
