"""Enums whose members are single objects, shared by Python and C++."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from typing_extensions import Self

from .. import _ffi_api, core
from .._reflection.annotations import own_annotations
from .._reflection.lineage import type_index
from .._values.object import _ObjectSlotsMeta
from ..container import Dict, List
from ..core import MISSING, Object
from ._definition import define, is_taken
from ._dunders import Options
from ._enum_members import Entry, add_members
from .c_class import bind_dataclass, c_class

__all__ = [
    "ENUM_STATE_ATTR",
    "Enum",
    "EnumAttrMap",
    "EnumState",
    "IntEnum",
    "StrEnum",
    "auto",
    "entry",
]

ENUM_STATE_ATTR = "__ffi_enum__"
_E = TypeVar("_E")


def entry(*args: Any, **kwargs: Any) -> Any:
    """Declare a member, with values for the fields of its enum."""
    return Entry(args, kwargs)


def auto() -> Any:
    """Declare a member that needs nothing but its name."""
    return Entry((), {})


@c_class("ffi.EnumState", frozen=True)
class EnumState(Object):
    """The members of one enum: in order, by integer and by string, and their attributes."""

    entries: List[Any]
    indexes: Dict[Any, Any]
    attrs: Dict[str, Dict[Any, Any]]

    if TYPE_CHECKING:

        def __init__(self) -> None: ...


def _state(cls: type) -> EnumState:
    state: EnumState | None = core.type_attr(type_index(cls), ENUM_STATE_ATTR)
    return EnumState() if state is None else state


class _EnumMeta(_ObjectSlotsMeta):
    def __call__(cls: type[_E], *args: Any, **kwargs: Any) -> _E:
        """Look a member up by its integer or string."""
        member: _E | None
        match args:
            case [int() | str() as index] if not kwargs:
                member = _find(cls, index)
            case [member] if isinstance(member, cls) and not kwargs:
                pass
            case _:
                member = _ObjectSlotsMeta.__call__(cls, *args, **kwargs)
        if member is None:
            raise ValueError(f"{args[0]!r} is not a valid {cls.__name__}: no member has that index")
        return member

    def __iter__(cls: type[_E]) -> Iterator[_E]:
        return iter(list(_state(cls).entries))

    def __len__(cls) -> int:
        return len(_state(cls).entries)

    def __bool__(cls) -> bool:
        return True


def _find(cls: type, index: int | str) -> Any:
    return _state(cls).indexes.get(int(index) if isinstance(index, int) else index)


def _no_index(index: object) -> TypeError:
    return TypeError(f"enum index must be int or str, and {index!r} is neither")


class _Attrs:
    def __get__(self, obj: object, owner: type) -> Dict[str, Dict[Any, Any]]:
        return _state(owner).attrs


class Enum(Object, metaclass=_EnumMeta):
    """Base class of enums. A subclass gives its name in the registry as `type_key`.

    If C++ has registered that key, the class is bound to it and may add members. Members are
    declared with `auto()`, `entry(...)` or a bare `ClassVar` annotation; other annotations are
    fields, as in a `py_class`.
    """

    _value_type: ClassVar[type | None] = None

    attr_dict = _Attrs()
    """Every attribute of `def_attr`, as a mapping from member to value."""

    if TYPE_CHECKING:
        __match_args__: ClassVar[tuple[str, ...]]
        __ffi_is_dataclass__: ClassVar[bool]
        __ffi_fields__: ClassVar[Any]

        @property
        def _int_index(self) -> int: ...
        @property
        def _str_index(self) -> str: ...
        def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self: ...
        def __replace__(self, /, **changes: Any) -> Self: ...

    def __init__(self, index: int | str | Self, /) -> None:
        # The metaclass answers every valid index, but checkers read the signature from here.
        raise _no_index(index)

    def __init_subclass__(
        cls,
        *,
        type_key: str | None = None,
        frozen: bool = True,
        init: bool = True,
        repr: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init_subclass__(**kwargs)
        if type_key is None:
            return
        if cls._value_type and "value" in {*vars(cls), *own_annotations(cls)}:
            base = "IntEnum" if cls._value_type is int else "StrEnum"
            raise TypeError(f"{base} reserves `value` for what each member stands for")
        options = Options(frozen=frozen, init=init, repr=repr and not cls._value_type)
        type.__setattr__(cls, "__copy__", cls.__copy__)  # instead of the generated one
        existed = is_taken(type_key)
        if existed:
            _ffi_api._EnumState(core.type_record(type_key).index)  # refuses any other kind of type
            bind_dataclass(cls, type_key, options)
        else:
            define(cls, type_key, options, False, "singleton")
        add_members(cls, cls._value_type, existed)

    @classmethod
    def get(cls, index: int | str) -> Self:
        """Return the member with this integer or string, or raise `KeyError`."""
        if not isinstance(index, (int, str)):
            raise _no_index(index)
        member: Self | None = _find(cls, index)
        if member is None:
            raise KeyError(index)
        return member

    @classmethod
    def all_entries(cls) -> Iterator[Self]:
        """Iterate over the members in the order that they were added."""
        return iter(cls)

    @classmethod
    def def_attr(cls, name: str, *, default: Any = MISSING) -> EnumAttrMap:
        """Return the attribute `name`, which any language can set for any member."""
        return EnumAttrMap(cls, name, default=default)

    def __copy__(self) -> Self:
        return self


class _ValuedEnum(Enum):
    """A member that compares, hashes and prints as its value."""

    if TYPE_CHECKING:

        @property
        def value(self) -> Any: ...

    @property
    def name(self) -> str:
        return self._str_index

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Enum):
            return self.same_as(other)
        kind = self._value_type
        if kind and isinstance(other, kind) and not isinstance(other, bool):
            return bool(self.value == other)
        return NotImplemented

    def __ne__(self, other: object) -> bool:
        equal = self.__eq__(other)
        return equal if equal is NotImplemented else not equal

    def __hash__(self) -> int:
        return hash(self.value)

    def __str__(self) -> str:
        return str(self.value)

    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self.name}"


class IntEnum(_ValuedEnum):
    """An enum whose members stand for integers: `low = 1`."""

    _value_type = int

    if TYPE_CHECKING:

        @property
        def value(self) -> int: ...


class StrEnum(_ValuedEnum):
    """An enum whose members stand for strings: `add = "+"`."""

    _value_type = str

    if TYPE_CHECKING:

        @property
        def value(self) -> str: ...


for _cls in (Enum, IntEnum, StrEnum):
    _options = Options(frozen=True, init=False, repr=_cls is Enum)
    bind_dataclass(_cls, f"ffi.{_cls.__name__}", _options)


class EnumAttrMap:
    """One attribute of an enum, as a mapping from member to value."""

    def __init__(self, enum_cls: type, name: str, *, default: Any = MISSING) -> None:
        self._enum, self._column, self._fallback = enum_cls, name, default

    @property
    def name(self) -> str:
        return self._column

    def get(self, variant: object, default: Any = None) -> Any:
        """Return the value set for `variant`, else `default`; the attribute's own is not used."""
        values = (
            _state(self._enum).attrs.get(self.name) if isinstance(variant, self._enum) else None
        )
        return default if values is None else values.get(variant, default)

    def __contains__(self, variant: object) -> bool:
        return self.get(variant, MISSING) is not MISSING

    def __getitem__(self, variant: object) -> Any:
        if (value := self.get(self._member(variant), self._fallback)) is MISSING:
            raise KeyError(f"{variant!r} has no extensible attribute {self.name!r}, nor a default")
        return value

    def __setitem__(self, variant: object, value: Any) -> None:
        _ffi_api._SetEnumAttr(self._member(variant), self.name, value)

    def _member(self, value: object) -> Any:
        if isinstance(value, self._enum):
            return value
        kinds = f"expected {self._enum.__name__}, got {type(value).__name__}"
        raise TypeError(f"{kinds}: only members have the attribute {self.name!r}")
