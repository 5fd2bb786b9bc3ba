"""The headers of `gen_abi_cpp`, compiled and used on real objects."""

from typing import Any

import pytest
from support import native

import tvm_ffi
from tvm_ffi import Array, Map, Object, testing
from tvm_ffi.dataclasses import gen_abi_cpp, py_class


@py_class("view_test.inner.Base")
class Base(Object):
    count: int
    flag: bool


@py_class("view_test.inner.Node")
class Node(Base):
    kind: tvm_ffi.dtype
    name: str
    base: Base
    pair: testing.TestIntPair
    children: "Array[Node | None]"
    extra: Map[str, Any]
    default: float | None
    größe: float


SOURCE = """
#include "views.h"

using namespace tvm::ffi;

static Array<Any> Read(const view_test::inner::NodeObj* node) {
  return {node->count, node->flag, node->kind, node->name, node->base->count,
          node->children.size(), node->extra.at("key"), node->default_, node->gr_xf6__xdf_e};
}
static double Narrow(const ::testing::TestCxxClassDerivedObj* it) { return it->v_i32 + it->v_f32; }

TVM_FFI_DLL_EXPORT_TYPED_FUNC(read, Read);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(narrow, Narrow);
"""


@pytest.mark.tooling
def test_cpp_reads_the_fields_in_place(tmp_path):
    source = tmp_path / "views.cc"
    source.write_text(SOURCE)
    (tmp_path / "views.h").write_text(gen_abi_cpp(["view_test.*", "testing.TestCxx*"]))
    views = tvm_ffi.load_module(native.build(source))
    pair = testing.TestIntPair(0, 0)
    node = Node(1, True, "int8", "root", Base(2, False), pair, [None], {"key": 3}, None, 4.5)
    assert list(views.read(node)) == [1, True, "int8", "root", 2, 1, 3, None, 4.5]
    assert views.narrow(testing._TestCxxClassDerived(0, 2, 0, 0.5)) == 2.5
    with pytest.raises(TypeError):
        views.read(Base(1, True))


def test_the_order_of_the_keys_does_not_matter():
    keys = ["view_test.inner.Node", "testing.TestObjectDerived"]
    assert gen_abi_cpp(keys) == gen_abi_cpp(keys[::-1])


def test_a_key_cannot_break_out_of_its_string():
    py_class('odd_test.a"\n);#error')(type(Object)("Odd", (Object,), {}))
    assert r'("odd_test.a\042\012\051\073\043error", 1)' in gen_abi_cpp("odd_test.*")


@pytest.mark.parametrize("selector", ["nowhere.*", "int"])
def test_a_selector_must_match_an_object_type(selector):
    with pytest.raises(ValueError, match="did not match any registered"):
        gen_abi_cpp(selector)
