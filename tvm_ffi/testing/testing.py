"""The classes of the fixture library."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .. import _ffi_api as _runtime
from ..container import Array, Map
from ..dataclasses import KW_ONLY, IntEnum, Object, StrEnum, c_class, entry, field
from ._ffi_api import LIB as LIB

__all__ = [
    "TestCompare",
    "TestCustomCompare",
    "TestCustomHash",
    "TestEqWithoutHash",
    "TestFrozenCxx",
    "TestHash",
    "TestIntPair",
    "TestNonCopyable",
    "TestObjectBase",
    "TestObjectDerived",
    "TestObjectPtrHolder",
    "_TestCxxAutoInit",
    "_TestCxxAutoInitAllInitOff",
    "_TestCxxAutoInitChild",
    "_TestCxxAutoInitKwOnlyDefaults",
    "_TestCxxAutoInitParent",
    "_TestCxxAutoInitSimple",
    "_TestCxxClassBase",
    "_TestCxxClassDerived",
    "_TestCxxClassDerivedDerived",
    "_TestCxxEnumHolder",
    "_TestCxxInitSubset",
    "_TestCxxIntEnum",
    "_TestCxxKwOnly",
    "_TestCxxNoAutoInit",
    "_TestCxxStrEnum",
    "create_object",
]


def create_object(type_key: str, **kwargs: Any) -> Any:
    """Make an object of any type from the values of its fields."""
    named = [part for pair in kwargs.items() for part in pair]
    return _runtime.MakeObjectFromPackedArgs(type_key, *named)


class _TestCxxIntEnum(IntEnum, type_key="testing.TestCxxIntEnum"):
    low = entry(value=10)
    high = entry(value=20)


class _TestCxxStrEnum(StrEnum, type_key="testing.TestCxxStrEnum"):
    add = entry(value="+")
    mul = entry(value="*")


@c_class("testing.TestIntPair", frozen=True)
class TestIntPair(Object):
    __test__ = False
    a: int
    b: int

    if TYPE_CHECKING:

        def sum(self) -> int: ...


@c_class("testing.TestObjectBase")
class TestObjectBase(Object):
    __test__ = False
    v_i64: int
    v_f64: float
    v_str: str

    if TYPE_CHECKING:

        def __init__(self, v_i64: int = 10, v_f64: float = 10.0, v_str: str = "hello") -> None: ...
        def add_i64(self, other: int) -> int: ...


@c_class("testing.TestObjectDerived")
class TestObjectDerived(TestObjectBase):
    v_map: Map[Any, Any]
    v_array: Array[Any]

    if TYPE_CHECKING:

        def __init__(
            self,
            v_map: Mapping[Any, Any],
            v_array: Sequence[Any],
            v_i64: int = 10,
            v_f64: float = 10.0,
            v_str: str = "hello",
        ) -> None: ...


@c_class("testing.TestObjectPtrHolder")
class TestObjectPtrHolder(Object):
    __test__ = False
    value: TestObjectBase
    optional_value: TestObjectBase | None = None


@c_class("testing.TestNonCopyable", frozen=True)
class TestNonCopyable(Object):
    __test__ = False
    value: int


@c_class("testing.TestFrozenCxx", frozen=True)
class TestFrozenCxx(Object):
    __test__ = False
    value: int
    tag: str


@c_class("testing.TestCompare", frozen=True)
class TestCompare(Object):
    __test__ = False
    key: int
    name: str
    ignored_field: int


@c_class("testing.TestHash", frozen=True)
class TestHash(Object):
    __test__ = False
    key: int
    name: str
    hash_ignored: int


@c_class("testing.TestCustomHash", frozen=True)
class TestCustomHash(Object):
    __test__ = False
    key: int
    label: str


@c_class("testing.TestCustomCompare", frozen=True)
class TestCustomCompare(Object):
    __test__ = False
    key: int
    label: str


@c_class("testing.TestEqWithoutHash", frozen=True)
class TestEqWithoutHash(Object):
    __test__ = False
    key: int
    label: str


@c_class("testing.TestCxxClassBase")
class _TestCxxClassBase(Object):
    v_i64: int
    v_i32: int


@c_class("testing.TestCxxClassDerived", eq=True, order=True, unsafe_hash=True)
class _TestCxxClassDerived(_TestCxxClassBase):
    v_f64: float
    v_f32: float


@c_class("testing.TestCxxClassDerivedDerived")
class _TestCxxClassDerivedDerived(_TestCxxClassDerived):
    v_bool: bool
    v_str: str


@c_class("testing.TestCxxInitSubset")
class _TestCxxInitSubset(Object):
    required_field: int
    optional_field: int = field(init=False)
    note: str = field(init=False)


@c_class("testing.TestCxxKwOnly")
class _TestCxxKwOnly(Object):
    _: KW_ONLY
    x: int
    y: int
    z: int
    w: int = 100


@c_class("testing.TestCxxAutoInit")
class _TestCxxAutoInit(Object):
    a: int
    b: int = field(init=False)
    c: int = field(kw_only=True)
    d: int = 99


@c_class("testing.TestCxxAutoInitSimple")
class _TestCxxAutoInitSimple(Object):
    x: int
    y: int


@c_class("testing.TestCxxAutoInitAllInitOff")
class _TestCxxAutoInitAllInitOff(Object):
    x: int = field(init=False)
    y: int = field(init=False)
    z: int = field(init=False)


@c_class("testing.TestCxxAutoInitKwOnlyDefaults")
class _TestCxxAutoInitKwOnlyDefaults(Object):
    p_required: int
    p_default: int = 11
    _: KW_ONLY
    k_required: int
    k_default: int = 22
    hidden: int = field(init=False)


@c_class("testing.TestCxxAutoInitParent")
class _TestCxxAutoInitParent(Object):
    parent_required: int
    parent_default: int


@c_class("testing.TestCxxAutoInitChild")
class _TestCxxAutoInitChild(_TestCxxAutoInitParent):
    child_required: int
    child_kw_only: int = field(kw_only=True)


@c_class("testing.TestCxxNoAutoInit")
class _TestCxxNoAutoInit(Object):
    x: int
    y: int


@c_class("testing.TestCxxEnumHolder")
class _TestCxxEnumHolder(Object):
    priority: _TestCxxIntEnum
    opcode: _TestCxxStrEnum
