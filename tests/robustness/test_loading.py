"""A bad library is refused by `load_module`, and code stays loaded while its objects live."""

import gc
import shutil
from pathlib import Path

import pytest
from support import native
from support.behaviour import library, library_path
from support.isolation import isolated

import tvm_ffi

PLUGIN = Path(__file__).with_name("plugin.c")
HEADERS = pytest.mark.parametrize("headers", ["ours", "peer"])


@HEADERS
def test_library_that_registers_a_taken_name(headers):
    library_path(headers)  # Skips the test if the peer is not installed.
    taken_name(headers=headers)


@isolated
def taken_name(headers):
    tvm_ffi.register_global_func(f"{headers}.echo", lambda: "first")
    for _ in range(2):
        with pytest.raises(RuntimeError, match=rf"{headers}\.echo"):
            tvm_ffi.load_module(library_path(headers))
    assert tvm_ffi.get_global_func(f"{headers}.echo")() == "first"


@HEADERS
def test_second_copy_of_a_library(headers):
    library_path(headers)
    second_copy(headers=headers)


@isolated
def second_copy(headers):
    lib = library(headers)
    shutil.copy(library_path(headers), "copy.so")
    with pytest.raises(RuntimeError, match=rf"{headers}\.\w+"):
        tvm_ffi.load_module(Path("copy.so").resolve())
    assert repr(lib.Box("a", 2)) == f'{headers}.Box(label="a", width=2, height=1, extra=None)'


@isolated
def test_library_with_an_undefined_symbol():
    with pytest.raises(RuntimeError, match="symbol_that_nobody_defines"):
        tvm_ffi.load_module(native.build(PLUGIN, flags=["-DUNDEFINED"]))


@isolated
def test_file_that_is_no_whole_library():
    image = native.build(PLUGIN).read_bytes()
    Path("folder.so").mkdir()
    for size in (0, 10, 100, 1000, 5000, 9000):
        Path(f"cut{size}.so").write_bytes(image[:size])
    for path in Path.cwd().iterdir():
        with pytest.raises(RuntimeError, match=path.name):
            tvm_ffi.load_module(path)


@isolated
def test_tensor_outlives_its_module():
    path = Path("dossier à part").resolve()
    path.mkdir()
    module = tvm_ffi.load_module(shutil.copy(native.build(PLUGIN), path), keep_module_alive=False)
    tensor = module.tensor()
    del module
    gc.collect()
    assert pytest.importorskip("numpy").from_dlpack(tensor).tolist() == [1, 2]
