"""Carries what Python keeps on an object over to its copies and pickles."""

from __future__ import annotations

from types import MemberDescriptorType

from tvm_ffi import core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def python_attributes(obj: core.CObject, *, of_bound: bool = False) -> dict[str, Any]:
    """What a Python subclass keeps on an object. A bound class can only be caching there."""
    cls = type(obj)
    if "__tvm_ffi_type_info__" in vars(cls) and not of_bound:
        return {}
    attributes = dict(vars(obj)) if cls.__dictoffset__ else {}
    for name, slot in _slots(cls).items():
        try:
            attributes[name] = slot.__get__(obj)
        except AttributeError:
            continue
    return attributes


def set_attributes(obj: core.CObject, attributes: dict[str, Any]) -> None:
    """Reverse `python_attributes`."""
    slots = _slots(type(obj))
    for name, value in attributes.items():
        if name in slots:
            slots[name].__set__(obj, value)
        else:
            vars(obj)[name] = value


def as_class_of(obj: core.CObject, twin: Any) -> Any:
    """Give the native copy of an object the Python class that the object has."""
    cls = type(obj)
    if type(twin) is not cls:
        native, twin = twin, cls.__new__(cls)
        twin.__move_handle_from__(native)
    return twin


def _slots(cls: type) -> dict[str, MemberDescriptorType]:
    bases = (vars(base) for base in reversed(cls.__mro__) if vars(base).get("__slots__"))
    return {k: v for base in bases for k, v in base.items() if isinstance(v, MemberDescriptorType)}
