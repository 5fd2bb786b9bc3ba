"""Statements of docs/dataclasses.md that hold on our runtime alone, or that no other test makes."""

import copy
from typing import Any

import numpy as np
import pytest
from support.process import script

import tvm_ffi
from tvm_ffi import Object, Shape, Tensor, core, testing
from tvm_ffi.dataclasses import asdict, astuple, field, py_class, replace


@py_class("documented.Holder", eq=True)
class Holder(Object):
    it: Any


def test_tensors_and_shapes_are_fields():
    @py_class("documented.Image")
    class Image(Object):
        pixels: Tensor
        size: Shape

    image = Image(np.zeros(2), [1, 2])
    assert (type(image.pixels), type(image.size), image.size) == (Tensor, Shape, (1, 2))


def test_a_field_of_a_class_refuses_none():
    @py_class("documented.Strict")
    class Strict(Object):
        it: Holder

    with pytest.raises(TypeError, match=r"expected documented\.Holder, got None"):
        Strict(None)


def test_elements_are_checked_only_when_the_container_is_assigned():
    @py_class("documented.Numbers")
    class Numbers(Object):
        items: list[int]

    numbers = Numbers([1])
    numbers.items.append("a")
    with pytest.raises(TypeError, match=r"element \[1\]"):
        Numbers(numbers.items)


def test_type_attributes_are_inherited_only_where_the_class_says():
    @py_class("documented.Parent")
    class Parent(Object):
        __ffi_type_attr_names__ = ("__kept__", "__own__")
        __ffi_inherit_type_attrs__ = ("__kept__",)
        __kept__, __own__ = 1, 2

    @py_class("documented.Child")
    class Child(Parent):
        pass

    found = [
        core.type_attr(f"documented.{key}", name)
        for key in ("Parent", "Child")
        for name in ("__kept__", "__own__")
    ]
    assert found == [1, 2, 1, None]


def test_the_constructor_of_a_base_cannot_make_an_object_of_a_subclass():
    derived = testing._TestCxxClassDerived
    with pytest.raises(TypeError, match="would make an object of the base type"):
        testing._TestCxxClassBase.__ffi_init__(derived.__new__(derived), 1, 2)


def test_repr_shows_addresses_on_request():
    source = """
        from tvm_ffi import List, testing
        pair, low = testing.TestIntPair(1, 2), testing._TestCxxIntEnum.low
        items = List([pair, low, "eight letters"])
        items.append(items)
        a, b, c = (hex(each.__chandle__()) for each in (pair, low, items))
        shown = f"testing.TestIntPair@{a}(a=1, b=2), testing.TestCxxIntEnum.low@{b}"
        assert repr(items) == f'[{shown}, "eight letters", ...@{c}]@{c}', items
    """
    script(source, env={"TVM_FFI_REPR_WITH_ADDR": "1"})


def test_mutable_objects_hash_by_identity_even_with_eq():
    holder = Holder(1)
    members = {holder}
    holder.it = 2
    assert holder in members and Holder(2) == holder


def test_a_deep_copy_of_a_dataclass_keeps_a_python_subclass():
    class Mine(Holder):
        pass

    assert type(copy.deepcopy(Mine([1]))) is Mine


def test_the_objects_of_any_class_are_replaced_and_unpacked():
    @py_class("documented.Link")
    class Link(Object):
        rest: Any
        count: int = field(default=0, frozen=True)

    plain = tvm_ffi.register_object("documented.Link")(type(Object)("Plain", (Object,), {}))
    link = plain([plain(None)])
    assert asdict(replace(link, count=2)) == {"rest": [{"rest": None, "count": 0}], "count": 2}
    assert astuple(link) == ([(None, 0)], 0)
    with pytest.raises(AttributeError, match="'colour' is not a field of Plain"):
        replace(link, colour=1)
    for function in (asdict, replace):
        with pytest.raises(TypeError, match="should be called on an object with fields"):
            function(testing.echo([1]))
