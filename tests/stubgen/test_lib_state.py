import pytest
from support import stubs
from support.synthetic import STATIC, WRITABLE, field, function, method, object_type, signature

import tvm_ffi
from tvm_ffi.stub import lib_state


@pytest.fixture(scope="module", autouse=True)
def library(tmp_path_factory):
    records = [
        function("state.b", signature("int", "float")),
        function("state.a"),
        function("state.inner.c"),
        object_type("state.Root"),
        field("size", "int", WRITABLE),
        object_type("state.Middle", "state.Root"),
        object_type("state.Leaf", "state.Middle"),
        field("name", "ffi.String"),
        method("grow", signature("None", "state.Leaf")),
        method("make", signature("state.Leaf"), STATIC),
        object_type("state.Apart"),
    ]
    tvm_ffi.load_module(stubs.library(tmp_path_factory.mktemp("state") / "libstate.so", records))


def test_functions_are_grouped_and_sorted():
    groups = lib_state.collect_global_funcs()
    assert list(groups) == sorted(groups)
    assert [info.schema.name for info in groups["state"]] == ["state.a", "state.b"]
    assert [info.schema.repr() for info in groups["state"]] == [
        "Callable[..., Any]",
        "Callable[[float], int]",
    ]
    assert len(groups["state.inner"]) == 1


def test_type_keys_are_grouped_and_sorted():
    groups = lib_state.collect_type_keys()
    assert groups["state"] == ["state.Apart", "state.Leaf", "state.Middle", "state.Root"]
    assert "int" not in groups.get("", [])


def test_object_info():
    info = lib_state.object_info_from_type_key("state.Leaf")
    assert (info.type_key, info.parent_type_key, info.has_init) == (
        "state.Leaf",
        "state.Middle",
        False,
    )
    assert info.ancestors == ["ffi.Object", "state.Root", "state.Middle"]
    assert [(f.name, f.origin, f.frozen) for f in info.fields] == [("name", "str", True)]
    assert [(m.schema.name, m.is_member) for m in info.methods] == [("grow", True), ("make", False)]
    with pytest.raises(KeyError, match=r"state\.None"):
        lib_state.object_info_from_type_key("state.None")


def test_ancestors_come_first_even_across_a_gap():
    infos = lib_state.toposort_objects(["state.Leaf", "state.Root", "state.Apart"])
    assert [info.type_key for info in infos] == ["state.Apart", "state.Root", "state.Leaf"]
