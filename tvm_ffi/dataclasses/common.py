"""Functions on the classes and objects of `c_class` and `py_class`."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

from ..container import Array, Dict, List, Map
from ..core import Function, Tensor
from .field import Field

__all__ = ["asdict", "astuple", "fields", "is_dataclass", "replace"]

_T = TypeVar("_T")


def is_dataclass(obj: Any) -> bool:
    """Tell whether `obj` is a class of `c_class` or `py_class`, or an object of one."""
    return hasattr(obj if isinstance(obj, type) else type(obj), "__ffi_is_dataclass__")


def fields(obj_or_cls: Any) -> tuple[Field, ...]:
    """Return the fields of a class or object, those of its ancestors first."""
    cls = obj_or_cls if isinstance(obj_or_cls, type) else type(obj_or_cls)
    if not is_dataclass(cls):
        raise TypeError(
            f"fields() argument must be a c_class or py_class, and `{cls.__name__}` is neither"
        )
    described: tuple[Field, ...] = cls.__ffi_fields__()  # type: ignore[attr-defined]
    return described


def replace(obj: _T, /, **changes: Any) -> _T:
    """Return a shallow copy of `obj` with the given fields changed, even frozen ones."""
    changed: _T = obj.__replace__(**changes)  # type: ignore[attr-defined]
    return changed


def asdict(obj: Any, *, dict_factory: Callable[..., Any] = dict) -> Any:
    """Return the fields of `obj` by name, as plain data all the way down.

    Nested objects go through `dict_factory` too, FFI containers become lists and dicts, and
    anything else but a tensor or a function is deep-copied.
    """
    _require_object(obj, "asdict")
    return _plain(obj, dict_factory)


def astuple(obj: Any, *, tuple_factory: Callable[..., Any] = tuple) -> Any:
    """Like `asdict`, with the values of each object's fields in a tuple."""
    _require_object(obj, "astuple")
    return _plain(obj, lambda pairs: tuple_factory([value for _, value in pairs]))


def _require_object(obj: object, function: str) -> None:
    if isinstance(obj, type) or not is_dataclass(obj):
        raise TypeError(
            f"{function}() should be called on an object of a dataclass, not on {obj!r}"
        )


def _plain(value: Any, record: Callable[[list[tuple[str, Any]]], Any]) -> Any:
    kind = type(value)
    if is_dataclass(kind):
        names = [str(field.name) for field in fields(kind)]
        return record([(name, _plain(getattr(value, name), record)) for name in names])
    if isinstance(value, (Array, List)):
        return [_plain(item, record) for item in value]
    if kind in (list, tuple) or hasattr(value, "_fields"):
        return getattr(kind, "_make", kind)([_plain(item, record) for item in value])
    if isinstance(value, (Map, Dict, dict)):
        pairs = [(_plain(key, record), _plain(item, record)) for key, item in value.items()]
        if isinstance(value, defaultdict):
            return kind(value.default_factory, pairs)
        return kind(pairs) if isinstance(value, dict) else dict(pairs)
    if isinstance(value, (Function, Tensor)):  # these have no copy
        return value
    return copy.deepcopy(value)
