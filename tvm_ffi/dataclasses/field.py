"""How a field is declared: `field`, `Field` and `init_property`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from .._reflection.fields import STRUCTURAL_ROLES
from ..core import MISSING, Object

if TYPE_CHECKING:
    from .._values.type_schema import TypeSchema

__all__ = ["Field", "field", "init_property"]

_T = TypeVar("_T")


def unchanged(value: Any) -> Any:
    """The default `converter`."""
    return value


class Field:
    """The description of one field, as `fields` returns it. `field` explains the options.

    `name` and `type`, the resolved annotation, are filled in by the class decorator.
    """

    __slots__ = (
        *("name", "doc", "type", "_ty_schema", "default", "default_factory"),
        *("frozen", "init", "kw_only", "repr", "compare", "hash", "structural_eq"),
        *("converter", "metadata", "extra_kwargs"),
    )

    def __init__(
        self,
        name: str | None = None,
        _ty_schema: TypeSchema | None = None,
        *,
        default: object = MISSING,
        default_factory: Callable[[], object] | Object | None = MISSING,
        frozen: bool = False,
        init: bool = True,
        repr: bool = True,
        hash: bool | None = True,
        compare: bool = False,
        kw_only: bool | None = False,
        metadata: Mapping[str, Any] | None = None,
        structural_eq: str | None = None,
        doc: str | None = None,
        converter: Callable[[Any], Any] = unchanged,
        **extra_kwargs: Any,
    ) -> None:
        self.name, self.doc, self._ty_schema = name, doc, _ty_schema
        self.type: Any = None
        self.default = default
        self.default_factory: Any = default_factory
        self.frozen, self.init, self.kw_only = frozen, init, kw_only
        self.repr, self.compare, self.hash = repr, compare, hash
        self.structural_eq, self.converter = structural_eq, converter
        self.metadata, self.extra_kwargs = dict(metadata or {}), extra_kwargs
        self._check()

    def _check(self) -> None:
        role, factory = self.structural_eq, self.default_factory
        if role not in (None, *STRUCTURAL_ROLES):
            roles = ", ".join(map(repr, STRUCTURAL_ROLES))
            raise ValueError(f"structural_eq must be one of {roles} or None; {role!r} is no role")
        if factory is not MISSING and self.default is not MISSING:
            raise ValueError("cannot specify both default and default_factory: keep one of them")
        if factory is not MISSING and not callable(factory):
            raise TypeError(f"default_factory must be a callable. Pass {factory!r} as `default`.")

    def __copy__(self) -> Field:
        twin = object.__new__(type(self))
        for slot in Field.__slots__:
            setattr(twin, slot, getattr(self, slot))
        twin.metadata, twin.extra_kwargs = dict(self.metadata), dict(self.extra_kwargs)
        return twin

    def __repr__(self) -> str:
        return f"Field(name={self.name!r}, type={self.type!r})"


def field(
    *,
    default: object = MISSING,
    default_factory: Callable[[], object] | Object | None = MISSING,
    frozen: bool = False,
    init: bool = True,
    repr: bool = True,
    hash: bool | None = None,
    compare: bool = True,
    kw_only: bool | None = None,
    metadata: Mapping[str, Any] | None = None,
    structural_eq: str | None = None,
    doc: str | None = None,
    converter: Callable[[Any], Any] = unchanged,
    **extra_kwargs: Any,
) -> Any:
    """Give options to one field of a `py_class`.

    Args:
        default: The value when the constructor gets none.
        default_factory: Called for each new object instead of using a `default`.
        frozen: Refuse assignment after construction.
        init: Make the field a constructor parameter.
        repr: Show the field in `repr`.
        hash: Include the field in `hash`. `None` follows `compare`.
        compare: Include the field in `==` and ordering.
        kw_only: Accept the field by keyword only. `None` follows the class.
        metadata: Free for the caller's use.
        structural_eq: `"ignore"` hides the field from structural equality and hash;
            `"def-pattern"` (or `"def"`) and `"def-simple"` make it a region that binds variables.
        doc: The field's docstring.
        converter: Tells a type checker what the field accepts. It is never called.
        extra_kwargs: Options that a hook of the class takes out before the field is registered.
    """
    return Field(
        default=default,
        default_factory=default_factory,
        frozen=frozen,
        init=init,
        repr=repr,
        hash=hash,
        compare=compare,
        kw_only=kw_only,
        metadata=metadata,
        structural_eq=structural_eq,
        doc=doc,
        converter=converter,
        **extra_kwargs,
    )


class init_property(Generic[_T]):
    """Turn a method of a `py_class` into a field that the constructor computes once.

    The return annotation is the field's type. The value is stored in the object, where C++ sees
    it, and takes no part in printing, comparison or hashing. A subclass may override it.
    """

    def __init__(self, func: Callable[[Any], _T]) -> None:
        self.func = func
        self.name = func.__name__
        self.__doc__ = func.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, obj: None, objtype: type) -> init_property[_T]: ...
    @overload
    def __get__(self, obj: object, objtype: type) -> _T: ...
    def __get__(self, obj: object | None, objtype: type) -> _T | init_property[_T]:
        # Only reached on a class that `py_class` has not given the stored field.
        return self if obj is None else self.func(obj)
