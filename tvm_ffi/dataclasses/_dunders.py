"""The special methods that `c_class` and `py_class` add. One in the class body always wins."""

from __future__ import annotations

import copy
import dataclasses
import functools
from collections.abc import Callable
from typing import Any

from .. import _ffi_api, core
from .._reflection.fields import is_on
from .._reflection.lineage import all_fields, type_index
from .._values.attributes import as_class_of, python_attributes, set_attributes
from .._values.copying import deep_copy
from .field import Field


@dataclasses.dataclass(frozen=True, kw_only=True)
class Options:
    frozen: bool
    init: bool
    repr: bool
    eq: bool = False
    order: bool = False
    unsafe_hash: bool = False
    match_args: bool = True


def install_dunders(cls: type, options: Options, fields: Callable[[], tuple[Field, ...]]) -> None:
    """Make `cls` a dataclass, but for its constructor. `fields` is called on first need."""
    added: dict[str, object] = {
        "__copy__": _copy,
        "__deepcopy__": deep_copy,
        "__replace__": _replace,
        "__ffi_is_dataclass__": True,
        "__ffi_fields__": staticmethod(functools.cache(fields)),
    }
    if options.repr:
        added["__repr__"] = _repr
    if options.eq and not {"__eq__", "__ne__"} & vars(cls).keys():
        added["__eq__"] = _comparison(_ffi_api.RecursiveEq)
        added["__ne__"] = _comparison(lambda lhs, rhs: not _ffi_api.RecursiveEq(lhs, rhs))
    if options.order:
        added["__lt__"] = _comparison(_ffi_api.RecursiveLt)
        added["__le__"] = _comparison(_ffi_api.RecursiveLe)
        added["__gt__"] = _comparison(_ffi_api.RecursiveGt)
        added["__ge__"] = _comparison(_ffi_api.RecursiveGe)
    if options.unsafe_hash or (options.frozen and "__eq__" in added):
        added["__hash__"] = _hash
    if options.match_args:
        taken = (field for field in all_fields(type_index(cls)) if is_on(field, "init"))
        positional = (field for field in taken if not is_on(field, "kw_only"))
        added["__match_args__"] = tuple(field.name for field in positional)
    for name, value in added.items():
        # Python itself sets `__hash__` to None in a body that defines `__eq__`.
        if vars(cls).get(name) is None:
            setattr(cls, name, value)


def _comparison(compare: Callable[[Any, Any], bool]) -> Callable[[object, object], Any]:
    def method(self: object, other: object) -> Any:
        if isinstance(other, type(self)) or (
            isinstance(other, core.Object) and isinstance(self, type(other))
        ):
            return compare(self, other)
        return NotImplemented

    return method


def _repr(self: core.Object) -> str:
    return core.object_repr(self)


def _hash(self: core.Object) -> int:
    return _ffi_api.RecursiveHash(self)


_copiers: dict[int, core.Function] = {}


def _has_attributes(cls: type) -> bool:
    return cls.__dictoffset__ != 0 or cls.__basicsize__ > core.Object.__basicsize__


def _copy(self: core.Object) -> Any:
    index = core._type_index_of(self)
    if index not in _copiers:
        copier = core.type_attr(index, "__ffi_shallow_copy__")
        if copier is None:
            raise TypeError(
                f"Type `{type(self).__name__}` does not support copy. "
                "Its C++ class has no copy constructor."
            )
        copier.release_gil = False  # or another thread could replace a field under it
        _copiers[index] = copier
    twin = _copiers[index](self)
    if type(twin) is not type(self) or _has_attributes(type(self)):
        twin = as_class_of(self, twin)
        set_attributes(twin, python_attributes(self, of_bound=True))
    return twin


def _replace(self: core.Object, /, **changes: Any) -> Any:
    changed = copy.copy(self)
    if changed.same_as(self):  # the member of an enum, which must stay as it is
        changed = _copy(self)
    for name, value in changes.items():
        descriptor = getattr(type(self), name)
        if not isinstance(descriptor, core.FFIProperty):
            raise AttributeError(f"{name!r} is not a field of {type(self).__name__}")
        descriptor.set(changed, value)
    return changed
