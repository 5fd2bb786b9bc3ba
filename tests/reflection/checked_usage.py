"""Input for the type checkers. Exactly the lines that end in `# wrong` are errors."""

from typing import ClassVar

from typing_extensions import assert_type

from tvm_ffi import Object, method
from tvm_ffi.dataclasses import (
    KW_ONLY,
    Enum,
    IntEnum,
    auto,
    c_class,
    entry,
    field,
    init_property,
    py_class,
    replace,
)


@py_class
class Point(Object):
    x: float
    tags: list[str] = field(default_factory=list)
    cached: int = field(default=0, init=False)
    _: KW_ONLY
    label: str = ""

    @init_property
    def norm(self) -> float:
        return abs(self.x)

    @method
    def scaled(self, by: float) -> "Point":
        return Point(self.x * by)


@py_class("usage.Version", frozen=True, eq=True, order=True)
class Version(Object):
    major: int


@c_class("testing.TestIntPair")
class Pair(Object):
    a: int
    b: int


class Colour(Enum, type_key="usage.Colour"):
    red: ClassVar["Colour"] = auto()


class Level(IntEnum, type_key="usage.Level"):
    low: ClassVar["Level"] = entry(value=1)


point = Point(1.0, ["a"], label="b")
assert_type(point.norm, float)
assert_type(replace(point, x=2.0).scaled(2), Point)
assert_type(Version(1) < Version(2), bool)
assert_type(Pair(1, b=2).a, int)
assert_type(Colour.get("red"), Colour)
assert_type(Colour("red"), Colour)
assert_type(list(Colour), list[Colour])
assert_type(Level.low.value, int)

Point()  # wrong
Point("a")  # wrong
Point(1.0, [], "b")  # wrong
Point(1.0, cached=1)  # wrong
point.x = "a"  # wrong
point.scaled("a")  # wrong
Version(1).major = 2  # wrong
unordered = point < point  # wrong
Pair(1)  # wrong
Colour.get(1.5)  # wrong
Level.low.value = 2  # wrong
