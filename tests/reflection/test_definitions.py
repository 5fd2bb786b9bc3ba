"""Definitions of classes and enums at the edge of what the registry can take."""

import copy

import pytest

import tvm_ffi
from tvm_ffi import Dict, List, Object, core, testing
from tvm_ffi.dataclasses import Enum, asdict, py_class, replace


@pytest.mark.parametrize(
    "key", ["testing.TestCxxClassHiddenField", "testing.TestCxxClassPolymorphic"]
)
def test_a_cpp_class_with_hidden_state_cannot_be_extended(key):
    base = tvm_ffi.register_object(key)(type(Object)("Base", (Object,), {}))
    with pytest.raises(TypeError, match="has state that is not reflected"):
        py_class(f"{key}.Child")(type(Object)("Child", (base,), {}))


def test_a_built_in_type_cannot_be_extended():
    with pytest.raises(TypeError, match="it is a built-in type"):
        py_class("stress_test.Module")(type(Object)("Child", (tvm_ffi.Module,), {}))


def test_a_cpp_class_of_unknown_size_cannot_be_extended(library):
    base = tvm_ffi.register_object("definition_test.Bare")(type(Object)("Base", (Object,), {}))
    with pytest.raises(TypeError, match="it has no ObjectDef"):
        py_class("definition_test.Child")(type(Object)("Child", (base,), {}))


def test_a_class_has_one_registered_base_and_new_field_names():
    with pytest.raises(TypeError, match="has two registered bases"):
        py_class(type(Object)("Both", (testing.TestIntPair, testing.TestHash), {}))
    with pytest.raises(ValueError, match=r"Again\.a repeats a field"):
        py_class(type(Object)("Again", (testing.TestIntPair,), {"__annotations__": {"a": int}}))


def test_a_class_that_waited_in_vain_takes_its_children_with_it():
    @py_class("definition_test.Early")
    class Early(Object):
        it: "set[Late]"

    @py_class("definition_test.Heir")
    class Heir(Early):
        more: int

    with pytest.raises(TypeError, match="Cannot convert set"):

        @py_class("definition_test.Late")
        class Late(Object):
            pass

    for cls in (Early, Heir):
        with pytest.raises(TypeError, match="could not be registered"):
            cls(1)


def test_a_class_that_only_a_type_checker_imports_is_found_on_first_use():
    py_class("definition_test.Far")(type(Object)("Far", (Object,), {"__module__": "elsewhere"}))

    @py_class("definition_test.Near")
    class Near(Object):
        far: "Far | None"  # noqa: F821

    with pytest.raises(TypeError, match=r"expected definition_test\.Far, got int"):
        Near(1)


def test_many_fields_are_given_by_keyword_in_any_order():
    values = {f"field{number}": number for number in range(300)}
    body = {"__annotations__": dict.fromkeys(values, int)}
    wide = py_class("definition_test.Wide")(type(Object)("Wide", (Object,), body))
    assert asdict(wide(**dict(reversed(values.items())))) == values


def test_an_enum_class_leaves_a_type_that_is_no_enum_alone():
    with pytest.raises(TypeError, match="is not an enum"):

        class Wrong(Enum, type_key="testing.TestIntPair"):
            pass

    assert type(testing.echo(testing.TestIntPair(1, 2))) is testing.TestIntPair


def test_replace_does_not_change_a_member():
    low = testing._TestCxxIntEnum.low
    assert replace(low, value=11).value == 11 and copy.copy(low).value == 10


def test_members_registered_as_before_version_0_1_13_are_found(library):
    index = core.type_record("definition_test.Older").index
    member = testing.create_object("definition_test.Older", _int_index=0, _str_index="first")
    core._register_type_attr(index, "__ffi_enum_entries__", Dict({"first": member}))
    core._register_type_attr(index, "__ffi_enum_attrs__", Dict({"cost": List([5])}))

    class Older(Enum, type_key="definition_test.Older"):
        pass

    assert Older.get("first").same_as(member) and Older.def_attr("cost")[Older(0)] == 5
