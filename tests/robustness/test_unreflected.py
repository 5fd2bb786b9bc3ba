"""An object whose members would be lost is not stored."""

import functools
import pickle
from pathlib import Path

import pytest
from support import native

import tvm_ffi
from tvm_ffi.dataclasses import py_class
from tvm_ffi.serialization import from_json_graph_str, to_json_graph_str


@functools.cache
def bound(name):
    tvm_ffi.load_module(native.build(Path(__file__).with_name("members.cc")))
    return tvm_ffi.register_object(f"members.{name}")(type(name, (tvm_ffi.Object,), {}))


def skip_unless_seen(name):
    if name == "HiddenBetween" and not tvm_ffi.get_global_func("members.knows_padding", True):
        pytest.skip("only GCC tells a member from the padding before a field")


@pytest.mark.parametrize("name", ["Padded", "InTheTail", "Virtual", "Cache", "FromCache"])
def test_padding_and_disposable_members_are_no_obstacle(name):
    graph = to_json_graph_str(bound(name)())
    assert to_json_graph_str(from_json_graph_str(graph)) == graph


@pytest.mark.parametrize(
    "name",
    ["Hidden", "FromHidden", "HiddenInTheTail", "HiddenBetween", "HiddenAfterCache", "Large"],
)
def test_a_member_that_would_be_lost_is_refused(name):
    value = bound(name)()
    skip_unless_seen(name)
    for store in (pickle.dumps, to_json_graph_str):
        with pytest.raises(
            TypeError, match=rf"`members\.{name}`.*not reflected.*__ffi_disposable__"
        ):
            store(tvm_ffi.Map({"in": [value]}))


def test_a_type_that_stores_its_state_keeps_it():
    tally = bound("Stored")()
    tally.next()
    assert pickle.loads(pickle.dumps(tvm_ffi.Array([tally])))[0].next() == 2


def test_a_member_too_small_to_leave_a_gap_stops_a_python_subclass():
    base = bound("HiddenBetween")
    skip_unless_seen("HiddenBetween")
    with pytest.raises(TypeError, match="not reflected"):
        py_class("members.InPython")(type("InPython", (base,), {}))
