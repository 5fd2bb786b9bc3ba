"""`py_class`: a type defined in Python, whose objects and fields C++ can see."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, overload

from typing_extensions import dataclass_transform

from .._reflection.lineage import STRUCTURAL_KINDS
from ..core import MISSING as MISSING
from ._definition import define
from ._dunders import Options
from .field import Field, field, unchanged

__all__ = ["method", "py_class"]

_T = TypeVar("_T", bound=type)
_F = TypeVar("_F")


@overload
def py_class(
    cls_or_type_key: _T,
    /,
    *,
    type_key: str | None = None,
    frozen: bool = False,
    init: bool = True,
    repr: bool = True,
    eq: bool = False,
    order: bool = False,
    unsafe_hash: bool = False,
    match_args: bool = True,
    kw_only: bool = False,
    structural_eq: str | None = "tree",
    slots: bool = True,
) -> _T: ...
@overload
def py_class(
    cls_or_type_key: str | None = None,
    /,
    *,
    type_key: str | None = None,
    frozen: bool = False,
    init: bool = True,
    repr: bool = True,
    eq: bool = False,
    order: bool = False,
    unsafe_hash: bool = False,
    match_args: bool = True,
    kw_only: bool = False,
    structural_eq: str | None = "tree",
    slots: bool = True,
) -> Callable[[_T], _T]: ...
@dataclass_transform(eq_default=False, field_specifiers=(Field, field), converter=unchanged)  # type: ignore[literal-required]
def py_class(
    cls_or_type_key: type | str | None = None,
    /,
    *,
    type_key: str | None = None,
    frozen: bool = False,
    init: bool = True,
    repr: bool = True,
    eq: bool = False,
    order: bool = False,
    unsafe_hash: bool = False,
    match_args: bool = True,
    kw_only: bool = False,
    structural_eq: str | None = "tree",
    slots: bool = True,
) -> Any:
    """Register a subclass of `Object` as a new FFI type, with a field for each annotation.

    Fields are stored natively and check what is assigned to them.

    Args:
        cls_or_type_key: The class, when used without parentheses, or its type key.
        type_key: The name in the registry; `module.QualifiedName` unless given.
        frozen: Refuse assignment to the fields that this class declares.
        init: Generate `__init__`.
        repr: Generate `__repr__`.
        eq: Compare by fields, recursively, instead of by identity.
        order: Generate `<`, `<=`, `>` and `>=`. Needs `eq`.
        unsafe_hash: Hash by fields instead of by identity. `frozen` with `eq` implies it.
        match_args: Set `__match_args__`.
        kw_only: Accept fields by keyword only.
        structural_eq: How `structural_equal` and `structural_hash` treat the objects: `"tree"`,
            `"const-tree"`, `"dag"`, `"var"`, `"singleton"`, or `None` to refuse them.
        slots: Has no effect: an `Object` has no `__dict__` unless it asks for one.
    """
    if order and not eq:
        raise ValueError("order=True requires eq=True, or `<=` and `==` would disagree")
    if structural_eq not in STRUCTURAL_KINDS:
        kinds = list(STRUCTURAL_KINDS)
        raise ValueError(f"structural_eq must be one of {kinds}; {structural_eq!r} is no such kind")
    options = Options(
        frozen=frozen,
        init=init,
        repr=repr,
        eq=eq,
        order=order,
        unsafe_hash=unsafe_hash,
        match_args=match_args,
    )
    key = cls_or_type_key if isinstance(cls_or_type_key, str) else type_key

    def decorate(cls: _T) -> _T:
        define(cls, key or _default_key(cls), options, kw_only, structural_eq)
        return cls

    if isinstance(cls_or_type_key, type):
        return decorate(cls_or_type_key)
    if cls_or_type_key is None or isinstance(cls_or_type_key, str):
        return decorate
    raise TypeError(
        f"py_class: expected str or type as the first argument, not {cls_or_type_key!r}"
    )


def _default_key(cls: type) -> str:
    # A spawned worker imports the main script under another name, and must find the same keys.
    module = "__main__" if cls.__module__ == "__mp_main__" else cls.__module__
    return f"{module}.{cls.__qualname__}"


def method(fn: _F) -> _F:
    """List a method or static method of a `py_class` in the registry, where C++ can find it."""
    if isinstance(fn, classmethod):
        raise TypeError(
            "@tvm_ffi.method: @classmethod is not supported, because a caller in another language "
            "has no class to pass. Use @staticmethod."
        )
    function: Any = fn.__func__ if isinstance(fn, staticmethod) else fn
    if not callable(function):
        raise TypeError(f"@tvm_ffi.method: expected a callable to decorate, not {fn!r}")
    function.__ffi_method__ = True
    return fn
