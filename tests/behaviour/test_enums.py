"""Enums defined in Python, in C++, and in both."""

import copy
import pickle
from typing import ClassVar

import pytest
from support.runtime import differs

from tvm_ffi import Object, testing
from tvm_ffi.dataclasses import Enum, IntEnum, StrEnum, auto, entry, py_class
from tvm_ffi.serialization import from_json_graph_str, to_json_graph_str


class Colour(Enum, type_key="enum_test.Colour"):
    red: ClassVar["Colour"]
    green = auto()
    blue = auto()


class Planet(Enum, type_key="enum_test.Planet"):
    moons: int
    ringed: bool = False
    earth = entry(moons=1)
    saturn = entry(moons=146, ringed=True)


class Level(IntEnum, type_key="enum_test.Level"):
    low = 5
    high = entry(value=7)
    least = 5


class Sign(StrEnum, type_key="enum_test.Sign"):
    plus = "+"
    minus = "-"


def test_members_are_found_by_name_and_number():
    assert list(Colour) == list(Colour.all_entries()) == [Colour.red, Colour.green, Colour.blue]
    assert Colour.get("blue") == Colour.get(2) == Colour("blue") == Colour(2) == Colour.blue
    assert (len(Colour), repr(Colour.red)) == (3, "enum_test.Colour.red")
    with pytest.raises(KeyError):
        Colour.get("pink")
    with pytest.raises(ValueError, match="9 is not a valid Colour"):
        Colour(9)


def test_members_carry_frozen_fields():
    assert (Planet.earth.moons, Planet.earth.ringed, Planet.saturn.ringed) == (1, False, True)
    with pytest.raises(AttributeError):
        Planet.earth.moons = 2


@pytest.mark.parametrize("member", [Colour.red, Planet.saturn, Level.high, Sign.plus], ids=repr)
def test_a_member_stays_the_same_object(member):
    for same in (testing.echo(member), copy.deepcopy(member), pickle.loads(pickle.dumps(member))):
        assert same.same_as(member) and type(same) is type(member)


@differs("the peer makes a second object")
def test_a_shallow_copy_is_the_member():
    assert copy.copy(Colour.red).same_as(Colour.red)


def test_valued_members_stand_for_their_values():
    assert Level.low == 5 and Level.low != 7 and Level(7) == Level.high and {5: "a"}[Level.low]
    assert (repr(Level.low), str(Level.low), Level.low.name, Level.low.value) == (
        "Level.low",
        "5",
        "low",
        5,
    )
    assert list(Level) == [Level.low, Level.high] and Level.least.same_as(Level.low)
    assert Sign.plus == "+" and Sign("-") == Sign.minus and Sign.plus.value == "+"


def test_a_field_takes_the_value_of_a_member():
    @py_class("enum_test.Setting")
    class Setting(Object):
        level: Level
        signs: list[Sign]

    setting = Setting(7, ["+", Sign.minus])
    assert setting.level.same_as(Level.high) and setting.signs[0].same_as(Sign.plus)
    native = testing._TestCxxEnumHolder(10, opcode="*")
    native.priority = 20
    assert (native.priority.name, native.opcode.value) == ("high", "*")
    for refused in (lambda: Setting(6, []), lambda: testing._TestCxxEnumHolder(11, "+")):
        with pytest.raises(TypeError):
            refused()


def test_attributes_are_added_later():
    rgb, warm = Colour.def_attr("rgb"), Colour.def_attr("warm", default=False)
    rgb[Colour.red] = 0xFF0000
    assert Colour.def_attr("rgb")[Colour.red] == Colour.attr_dict["rgb"][Colour.red] == 0xFF0000
    assert Colour.red in rgb and Colour.blue not in rgb and rgb.get(Colour.blue, 1) == 1
    assert warm[Colour.blue] is False
    with pytest.raises(KeyError, match="has no extensible attribute 'rgb'"):
        rgb[Colour.blue]
    with pytest.raises(TypeError, match="expected Colour, got Planet"):
        rgb[Planet.earth] = 1


def test_python_binds_and_extends_a_cpp_enum():
    class Letter(Enum, type_key="testing.TestEnumVariant"):
        Alpha: ClassVar["Letter"]
        Gamma = auto()

    assert Letter.def_attr("code")[Letter.Alpha] == 10
    assert testing.enum_variant_get("Gamma").same_as(Letter.Gamma) and len(Letter) == 3
    with pytest.raises(RuntimeError, match="has no enum at string index 'Omega'"):

        class Wrong(Enum, type_key="testing.TestEnumVariant"):
            Omega: ClassVar["Wrong"]


@pytest.mark.parametrize(
    ("base", "value", "kind", "message"),
    [
        (IntEnum, auto(), TypeError, "Bad.it requires a int value"),
        (IntEnum, "a", TypeError, "Bad.it value must be int"),
        (IntEnum, 2**63, OverflowError, "outside int64"),
        (StrEnum, 1, TypeError, "Bad.it value must be str"),
        (Enum, entry(other=1), TypeError, "Bad.it: invalid enum entry"),
    ],
    ids=range(5),
)
def test_bad_members_are_refused(request, base, value, kind, message):
    with pytest.raises(kind, match=message):

        class Bad(base, type_key=request.node.nodeid):
            it = value


@py_class("enum_test.Stored")
class Stored(Object):
    count: int
    colour: Colour
    level: Level
    signs: list[Sign]


STORED = (
    '{"root_index":4,"nodes":[{"type":"enum_test.Colour","data":"blue"},'
    '{"type":"enum_test.Level","data":7},{"type":"enum_test.Sign","data":"-"},'
    '{"type":"ffi.List","data":[2]},'
    '{"type":"enum_test.Stored","data":{"count":3,"colour":0,"level":1,"signs":3}}]}'
)


def test_the_stored_form_of_members_and_fields_does_not_change():
    assert to_json_graph_str(Stored(3, Colour.blue, 7, ["-"])) == STORED
    read = from_json_graph_str(STORED)
    assert (read.count, read.colour, read.level, read.signs[0]) == (3, Colour.blue, 7, "-")
