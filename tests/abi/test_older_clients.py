"""What clients built for older versions of the interface rely on."""

from pathlib import Path

import pytest
from support import native

import tvm_ffi
from tvm_ffi.access_path import AccessPath


def load(*macros):
    flags = [f"-D{macro}" for macro in macros]
    return tvm_ffi.load_module(native.build(Path(__file__).with_name("older.c"), flags=flags))


@pytest.mark.parametrize(
    ("name", "kind"),
    [("llvm", "cpu"), ("c", "cpu"), ("nvptx", "cuda"), ("cl", "opencl"), ("xpu", "oneapi")],
)
def test_other_names_of_devices(name, kind):
    assert str(tvm_ffi.device(name, 1)) == f"{kind}:1"


def test_a_client_may_bring_its_own_repr_of_access_paths():
    library, path = load(), AccessPath.root().attr("a")
    for value in (path, path.step):
        library.set_repr(tvm_ffi.core._type_index_of(value), lambda value, show: "theirs")
    assert repr(path) == "<root>.a"


def test_headers_0_1_13_are_refused_only_where_their_layouts_matter():
    assert load("ALLOCATOR").kind == load("MODULES").kind == "library"
    for _ in range(2):
        with pytest.raises(
            RuntimeError, match=r"headers of apache-tvm-ffi 0\.1\.13.*Build it again"
        ):
            load("ALLOCATOR", "MODULES")
