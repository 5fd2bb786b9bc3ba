"""Classes of `py_class` and `c_class`: their fields, constructors and generated methods."""

import copy
import ctypes
import inspect
import pickle
import re
from collections.abc import Callable
from typing import Any, ClassVar, Optional

import pytest
from support.runtime import differs

import tvm_ffi
from tvm_ffi import Array, Dict, List, Map, Object, testing
from tvm_ffi.dataclasses import (
    KW_ONLY,
    MISSING,
    asdict,
    astuple,
    c_class,
    field,
    fields,
    init_property,
    is_dataclass,
    py_class,
    replace,
)
from tvm_ffi.serialization import from_json_graph_str, to_json_graph_str


def raises(kind, message):
    return pytest.raises(kind, match=re.escape(message))


@py_class("dataclass_test.Part", eq=True, order=True, unsafe_hash=True)
class Part(Object):
    count: int
    name: str = "bolt"
    sizes: list[float] = field(default_factory=list)
    _: KW_ONLY
    spare: Optional["Part"] = None
    note: str = field(default="", init=False, repr=False, compare=False, doc="Free text.")
    made: ClassVar[int] = 0


@py_class("dataclass_test.Gear")
class Gear(Part):
    teeth: int


@pytest.fixture
def holder(request):
    """Make classes with the one field `it`."""
    made = []

    def make(annotation, **options):
        made.append(type(Object)("Holder", (Object,), {"__annotations__": {"it": annotation}}))
        return py_class(f"{request.node.nodeid}.{len(made)}", **options)(made[-1])

    return make


def test_the_constructor_takes_positions_keywords_and_defaults():
    part = Part(1, sizes=(2,), spare=Part(count=3))
    assert (part.count, part.name, list(part.sizes), part.spare.count) == (1, "bolt", [2.0], 3)
    assert not Part(1).sizes.same_as(Part(1).sizes)
    assert Part.made == 0 and Part.note.__doc__ == "Free text."


def test_required_fields_of_a_subclass_come_before_inherited_defaults():
    assert list(inspect.signature(Gear).parameters) == ["count", "teeth", "name", "sizes", "spare"]
    assert repr(Gear(1, 20)) == (
        'dataclass_test.Gear(count=1, name="bolt", sizes=[], spare=None, teeth=20)'
    )


@pytest.mark.parametrize(
    ("args", "kwargs", "message"),
    [
        ((), {}, "missing required argument: 'count'"),
        ((1, "a", [], None), {}, "takes at most 3 positional argument(s), but 4 were given"),
        ((1,), {"count": 2}, "got multiple values for argument 'count'"),
        ((1,), {"note": "a"}, "got an unexpected keyword argument 'note'"),
        (("a",), {}, "field 'count':\n  expected int, got str"),
        ((1, "a", [1, "b"]), {}, "field 'sizes':\n  element [1]: expected float, got str"),
    ],
)
def test_a_bad_construction_names_the_cause(args, kwargs, message):
    with raises(TypeError, f"dataclass_test.Part.__ffi_init__() {message}"):
        Part(*args, **kwargs)


ACCEPTED = [
    (int, True, 1, int),
    (float, 2**70, float(2**70), float),
    (bool, 2, True, bool),
    (str, "eight letters", "eight letters", str),
    (bytes, bytearray(b"ab"), b"ab", bytes),
    (None, None, None, type(None)),
    (Any, [1], [1], Array),
    (Object, [1], [1], Array),
    (int | None, None, None, type(None)),
    (int | str, "a", "a", str),
    (list[float], (1,), [1.0], List),
    (tuple[int, ...], [1, 2], [1, 2], Array),
    (tuple[int, str], [1, "a"], [1, "a"], Array),
    (dict[str, float], {"a": 1}, {"a": 1.0}, Dict),
    (Map[str, int], {"a": True}, {"a": 1}, Map),
    (tvm_ffi.dtype, "int8", "int8", tvm_ffi.dtype),
    (tvm_ffi.Device, "cuda:1", tvm_ffi.device("cuda:1"), tvm_ffi.Device),
]


@pytest.mark.parametrize(("annotation", "given", "stored", "kind"), ACCEPTED, ids=str)
def test_a_field_converts_what_it_is_given(holder, annotation, given, stored, kind):
    obj = holder(annotation)(given)
    for each in (
        obj,
        copy.copy(obj),
        copy.deepcopy(obj),
        from_json_graph_str(to_json_graph_str(obj)),
    ):
        plain = {Array: list, List: list, Map: dict, Dict: dict}.get(kind, lambda it: it)
        assert isinstance(each.it, kind) and plain(each.it) == stored


def test_functions_and_pointers_can_be_fields(holder):
    assert holder(Callable[[int], int])(abs).it(-2) == 2
    assert holder(ctypes.c_void_p)(ctypes.c_void_p(8)).it.value == 8


@pytest.mark.parametrize(
    ("annotation", "good", "bad", "message"),
    [
        (int, 1, 1.5, "expected int, got float"),
        (int, 1, 2**63, "integer 9223372036854775808 out of int64 range"),
        (str, "a", b"a", "expected str, got bytes"),
        (Part, Part(1), None, "expected dataclass_test.Part, got None"),
        (Gear, Gear(1, 2), Part(1), "expected dataclass_test.Gear, got dataclass_test.Part"),
        (int | str, 1, 1.5, "expected int | str, got float"),
        (list[int], [1], "ab", "expected List, got str"),
        (tuple[int, str], (1, "a"), (1,), "expected tuple of length 2, got Array of length 1"),
        (dict[str, int], {}, {"a": "b"}, "expected int, got str"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refused_assignment_keeps_the_old_value(holder, annotation, good, bad, message):
    obj = holder(annotation)(good)
    before = repr(obj)
    with raises(TypeError, message):
        obj.it = bad
    assert repr(obj) == before


def test_a_list_of_the_right_type_is_shared():
    sizes = List([1.5])
    part = Part(1, sizes=sizes)
    sizes.append(2.5)
    assert list(part.sizes) == [1.5, 2.5]


@differs("the peer converts to the first member of a union that will take the value")
def test_a_union_keeps_a_value_that_is_one_of_its_members(holder):
    assert holder(int | bool)(True).it is True
    assert type(holder(float | int)(1).it) is int


def test_a_frozen_field_is_changed_only_by_replace_or_set(holder):
    cls = holder(int, frozen=True)
    obj = cls(1)
    with pytest.raises(AttributeError):
        obj.it = 2
    assert (replace(obj, it=3).it, obj.it) == (3, 1)
    cls.it.set(obj, 4)
    assert obj.it == 4
    with pytest.raises(AttributeError):
        replace(obj, other=1)


def test_equality_order_and_hash_follow_the_fields():
    noted = Part(1)
    noted.note = "ignored"
    assert noted == Part(1) and hash(noted) == hash(Part(1))
    assert Part(1) != Part(2) and Part(1) != Gear(1, 2) and Part(1) != 1
    assert Part(1, "z") < Part(2, "a") <= Part(2, "a") and Part(2) > Part(1) >= Part(1)
    with pytest.raises(TypeError):
        Part(1) < 1  # noqa: B015


def test_without_eq_objects_compare_by_identity(holder):
    cls = holder(int)
    obj = cls(1)
    assert obj == testing.echo(obj) and obj != cls(1)
    assert tvm_ffi.structural_equal(obj, cls(1))


def test_structural_kinds_and_roles(holder):
    @py_class("dataclass_test.Var", structural_eq="var")
    class Var(Object):
        name: str = field(structural_eq="ignore")

    @py_class("dataclass_test.Lambda")
    class Lambda(Object):
        parameter: Var = field(structural_eq="def")
        body: Var

    x, y = Var("x"), Var("y")
    assert tvm_ffi.structural_equal(Lambda(x, x), Lambda(y, y))
    assert not tvm_ffi.structural_equal(Lambda(x, x), Lambda(y, x))
    with pytest.raises(TypeError):
        tvm_ffi.structural_hash(holder(int, structural_eq=None)(1))


def test_match_uses_the_positional_fields():
    match Part(2, "nut"):
        case Part(count, name):
            assert (count, name) == (2, "nut")
    assert Part.__match_args__ == ("count", "name", "sizes")


def test_fields_describes_each_field():
    count, name, sizes, spare, note, teeth = fields(Gear(1, 2))
    assert (count.name, count.type, count.default) == ("count", int, MISSING)
    assert (name.default, sizes.default_factory, teeth.name) == ("bolt", list, "teeth")
    assert (spare.kw_only, spare.type) == (True, Part | None)
    assert (note.init, note.repr, note.compare, note.hash) == (False,) * 4
    assert is_dataclass(Part) and is_dataclass(Part(1)) and not is_dataclass(Array([]))
    with raises(TypeError, "fields() argument must be a c_class or py_class"):
        fields(3)


def test_asdict_and_astuple_give_plain_data(holder):
    obj = holder(Any)({"parts": [Part(1, "eight letters", [2])]})
    plain = {"count": 1, "name": "eight letters", "sizes": [2.0], "spare": None, "note": ""}
    assert asdict(obj) == {"it": {"parts": [plain]}}
    assert astuple(obj) == ({"parts": [tuple(plain.values())]},)
    assert asdict(Part(1), dict_factory=list)[0] == ("count", 1)
    with raises(TypeError, "asdict() should be called on"):
        asdict(Part)


def test_classes_may_name_each_other_before_they_exist():
    @py_class("dataclass_test.Owner")
    class Owner(Object):
        pets: "list[Pet]"

    @py_class("dataclass_test.Breeder")
    class Breeder(Owner):
        licence: int = 0

    @py_class("dataclass_test.Pet")
    class Pet(Object):
        owner: "Owner | None" = None

    assert Breeder([Pet(Owner([]))], 7).pets[0].owner.pets == []
    with raises(TypeError, "expected dataclass_test.Pet, got int"):
        Owner([1])


def test_a_name_that_never_appears_is_reported_on_first_use():
    @py_class("dataclass_test.Dangling")
    class Dangling(Object):
        it: "Nowhere"  # noqa: F821

    with raises(TypeError, "Cannot instantiate Dangling: unresolved forward references"):
        Dangling(1)


def test_init_properties_are_computed_once_before_post_init():
    seen = []

    @py_class("dataclass_test.Square", frozen=True)
    class Square(Object):
        side: int

        @init_property
        def area(self) -> int:
            seen.append("area")
            return self.side**2

        def __post_init__(self):
            seen.append(self.area)

    square = Square(side=3)
    assert (square.area, square.area, seen) == (9, 9, ["area", 9])
    assert repr(square) == "dataclass_test.Square(side=3)"
    assert list(inspect.signature(Square).parameters) == ["side"]


def test_a_hand_written_init_assigns_fields_or_calls_the_generated_one():
    @py_class("dataclass_test.Assigning", init=False)
    class Assigning(Object):
        twice: int

        def __init__(self, number):
            super().__init__()
            self.twice = 2 * number

    @py_class("dataclass_test.Delegating")
    class Delegating(Part):
        extra: int

        def __init__(self, text):
            self.__ffi_init__(len(text), extra=5)

    assert Assigning(2).twice == 4
    assert (Delegating("abc").count, Delegating("abc").extra) == (3, 5)


@differs("the peer drops the arguments of super().__init__")
def test_super_init_stores_the_inherited_fields():
    @py_class("dataclass_test.Chained")
    class Chained(Part):
        extra: int

        def __init__(self, extra):
            self.extra = extra
            super().__init__(7, sizes=[1])

    assert astuple(Chained(5)) == (7, "bolt", [1.0], None, "", 5)


def test_without_init_a_class_cannot_be_called(holder):
    with raises(TypeError, "`Holder` cannot be constructed directly"):
        holder(int, init=False)(1)


def test_plain_bases_contribute_fields():
    class Named:
        name: str = "unnamed"

    @py_class("dataclass_test.Mixed")
    class Mixed(Named, Object):
        size: int

    assert asdict(Mixed(1)) == {"name": "unnamed", "size": 1}


def test_a_python_class_extends_a_cpp_class():
    @py_class("dataclass_test.Extended")
    class Extended(testing.TestObjectBase):
        tags: list[str]

    clone = copy.deepcopy(Extended(["a"], v_i64=1, v_str="eight letters"))
    assert (clone.add_i64(2), clone.v_str, list(clone.tags)) == (3, "eight letters", ["a"])


def test_methods_and_hooks_reach_the_registry(holder):
    @py_class("dataclass_test.Word")
    class Word(Object):
        text: str

        @tvm_ffi.method
        def repeat(self, times: int) -> str:
            return self.text * times

        @staticmethod
        def __ffi_convert__(value):
            return Word(value)

        def __ffi_repr__(self, show):
            return f"<{show(self.text)}>"

    (method,) = Word.__tvm_ffi_type_info__.methods
    assert (method.name, method.is_static, method.func(Word("ab"), 2)) == ("repeat", False, "abab")
    schema = tvm_ffi.core.TypeSchema.from_json_obj(method.metadata["type_schema"])
    assert str(schema) == "Callable[[dataclass_test.Word, int], str]"
    assert repr(holder(list[Word])(["a"]).it) == '[<"a">]'


def test_a_field_hook_consumes_its_own_options():
    def take_unit(info, own):
        for each in own:
            each.metadata["unit"] = each.extra_kwargs.pop("unit", None)

    take_unit.__ffi_on_fields_resolved__ = True

    @py_class("dataclass_test.Measured")
    class Measured(Object):
        hook = take_unit
        length: float = field(unit="m")

    assert fields(Measured)[0].metadata == {"unit": "m"}


def test_a_refused_class_leaves_its_key_free():
    with raises(TypeError, "Retried.it: unrecognized field options: unit"):

        @py_class("dataclass_test.Retried")
        class Retried(Object):
            it: int = field(unit="m")

    @py_class("dataclass_test.Retried")
    class Retried(Object):
        it: str

    assert Retried("a").it == "a"


def test_bad_definitions_are_refused(holder):
    with raises(ValueError, "Type key 'dataclass_test.Part' is already registered"):
        py_class("dataclass_test.Part")(type(Object)("Again", (Object,), {}))
    with raises(TypeError, "Plain must inherit from a registered FFI Object type"):
        py_class(type("Plain", (), {}))
    with raises(TypeError, "Cannot convert set[int] to TypeSchema"):
        holder(set[int])
    with raises(ValueError, "order=True requires eq=True"):
        holder(int, order=True)
    with raises(ValueError, "cannot specify both default and default_factory"):
        field(default=1, default_factory=int)


def test_cpp_constructors_follow_the_flags_of_their_fields():
    assert astuple(testing._TestCxxAutoInit(1, c=3)) == (1, 42, 3, 99)
    assert astuple(testing._TestCxxAutoInitAllInitOff()) == (7, 9, 1234)
    assert astuple(testing._TestCxxAutoInitChild(1, 2, child_kw_only=3)) == (1, 5, 2, 3)
    with raises(TypeError, "missing required keyword-only argument: 'c'"):
        testing._TestCxxAutoInit(1)
    with raises(TypeError, "`_TestCxxNoAutoInit` cannot be constructed directly"):
        testing._TestCxxNoAutoInit(1, 2)


def test_create_object_sets_any_field():
    assert testing.create_object("testing.TestCxxAutoInit", a=1, b=2, c=3).b == 2
    with raises(TypeError, "Required field `v_map` not set in type `testing.TestObjectDerived`"):
        testing.create_object("testing.TestObjectDerived")
    with raises(TypeError, "Type `testing.TestObjectBase` does not have field `other`"):
        testing.create_object("testing.TestObjectBase", other=1)
    with raises(RuntimeError, "Type `ffi.Array` does not support reflection creation"):
        testing.create_object("ffi.Array")


def test_a_cpp_class_is_a_dataclass_too():
    first, second, _ = fields(testing.TestObjectBase)
    assert (first.name, first.type, first.default, first.frozen) == ("v_i64", int, 10, False)
    assert second.frozen and replace(testing.TestObjectBase(), v_f64=2).v_f64 == 2
    assert testing._TestCxxClassDerived(1, 2, 3) < testing._TestCxxClassDerived(1, 3, 0)
    with raises(TypeError, "Type `TestNonCopyable` does not support copy"):
        copy.copy(testing.TestNonCopyable(1))


def test_c_class_warns_of_fields_that_are_not_annotated():
    with pytest.warns(UserWarning, match=r"does not annotate the following reflected field.*v_obj"):

        @c_class("testing.TestDeepCopyEdges")
        class Edges(Object):
            v_any: Any

    assert Edges(1, [2]).v_obj[0] == 2


@differs("the peer's fixture has no fields")
def test_c_class_freezes_fields_that_cpp_made_writable():
    frozen = testing.TestFrozenCxx(1, "a")
    with pytest.raises(AttributeError):
        frozen.value = 2
    assert replace(frozen, value=3).value == 3


def test_objects_are_pickled_with_their_fields():
    gear = Gear(1, 2, sizes=[3], spare=Part(4))
    assert pickle.loads(pickle.dumps(gear)) == gear
