"""Deep copies of native objects, together with what Python keeps on them."""

from __future__ import annotations

import copy
import functools
from typing import Any

from tvm_ffi import core
from tvm_ffi._values.attributes import as_class_of, python_attributes, set_attributes
from tvm_ffi._values.builtins import ffi

_PICKLING = ("__reduce_ex__", "__reduce__", "__getstate__", "__setstate__")


def deep_copy(obj: Any, memo: dict[int, Any] | None = None) -> Any:
    """Copy with the C++ copy constructors, which also see the members that are not reflected."""
    memo = {} if memo is None else memo
    # One copier serves a whole `copy.deepcopy`, so what several objects share stays shared.
    if id(deep_copy) not in memo:
        memo[id(deep_copy)] = ffi._MakeDeepCopier()
    copy_part = functools.partial(copy.deepcopy, memo=memo)
    twin = memo[id(deep_copy)](obj, copy_part) if obj.__chandle__() else core.CObject()
    twin = memo[id(obj)] = as_class_of(obj, twin)
    if attributes := python_attributes(obj, of_bound=True):
        set_attributes(twin, copy.deepcopy(attributes, memo))
    return twin


def deep_copy_plain(obj: Any, memo: dict[int, Any]) -> Any:
    """Copy an object that is no dataclass. A class that says how it is pickled is copied so."""
    if any(getattr(type(obj), name) is not getattr(core.CObject, name) for name in _PICKLING):
        return copy.deepcopy(_Reduced(obj), memo)
    try:
        return deep_copy(obj, memo)
    except RuntimeError as error:
        if type(error) is not RuntimeError:
            raise
        raise TypeError(*error.args) from None  # as for any object that cannot be copied


class _Reduced:
    """Stands for an object without its `__deepcopy__`."""

    def __init__(self, obj: object) -> None:
        self._obj = obj

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self._obj.__reduce_ex__(protocol)
