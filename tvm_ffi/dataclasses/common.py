"""Functions on dataclasses. Those for objects also take one of any other reflected type."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeGuard, TypeVar

from .. import core
from .._reflection.lineage import all_fields
from ..container import Array, Dict, List, Map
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
    if hasattr(obj, "__replace__"):
        changed: _T = obj.__replace__(**changes)
        return changed
    setters = {field.name: field.setter for field in _reflected(obj, "replace")}
    changed = copy.copy(obj)
    if changed.same_as(obj):  # type: ignore[attr-defined]
        raise TypeError(f"replace() cannot copy {obj!r}, which exists only once")
    for name, value in changes.items():
        if name not in setters:
            raise AttributeError(f"{name!r} is not a field of {type(obj).__name__}")
        setters[name](changed, value)  # type: ignore[arg-type]
    return changed


def asdict(obj: Any, *, dict_factory: Callable[..., Any] = dict) -> Any:
    """Return the fields of `obj` by name, as plain data all the way down.

    Nested objects go through `dict_factory` too, FFI containers become lists and dicts, and
    anything else but a tensor or a function is deep-copied.
    """
    _reflected(obj, "asdict")
    return _plain(obj, dict_factory, not is_dataclass(obj))


def astuple(obj: Any, *, tuple_factory: Callable[..., Any] = tuple) -> Any:
    """Like `asdict`, with the values of each object's fields in a tuple."""
    _reflected(obj, "astuple")
    return _plain(obj, lambda pairs: tuple_factory([it for _, it in pairs]), not is_dataclass(obj))


def _has_fields(value: object) -> TypeGuard[core.Object]:
    """Whether it is an object of a library's type, unlike a container, a tensor or a function."""
    if not isinstance(value, core.Object):
        return False
    return core._type_index_of(value) >= core.TypeIndex.DYN_OBJECT_BEGIN


def _reflected(obj: object, function: str) -> list[core.FieldRecord]:
    if not _has_fields(obj):
        raise TypeError(f"{function}() should be called on an object with fields, not on {obj!r}")
    return all_fields(core._type_index_of(obj))


def _plain(value: Any, record: Callable[[list[tuple[str, Any]]], Any], any_class: bool) -> Any:
    """Without `any_class`, only the objects of dataclasses are unpacked."""

    def plain(item: object) -> Any:
        return _plain(item, record, any_class)

    kind = type(value)
    if is_dataclass(kind):
        names = [str(field.name) for field in fields(kind)]
        return record([(name, plain(getattr(value, name))) for name in names])
    if any_class and _has_fields(value):
        described = all_fields(core._type_index_of(value))
        return record([(field.name, plain(field.getter(value))) for field in described])
    if isinstance(value, (Array, List)):
        return [plain(item) for item in value]
    if kind in (list, tuple) or hasattr(value, "_fields"):
        return getattr(kind, "_make", kind)([plain(item) for item in value])
    if isinstance(value, (Map, Dict, dict)):
        pairs = [(plain(key), plain(item)) for key, item in value.items()]
        if isinstance(value, defaultdict):
            return kind(value.default_factory, pairs)
        return kind(pairs) if isinstance(value, dict) else dict(pairs)
    if isinstance(value, (core.Function, core.Tensor)):  # these have no copy
        return value
    return copy.deepcopy(value)
