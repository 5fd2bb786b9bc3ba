"""The limits that docs/safety.md states, and what it says belongs to a thread."""

import ctypes
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import native
from support.behaviour import library
from support.isolation import isolated

import tvm_ffi


def on_a_thread(work):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def test_replacements_of_one_value():
    class Countdown:
        def __init__(self, left):
            self.left = left

        def __tvm_ffi_value__(self):
            return Countdown(self.left - 1) if self.left > 1 else "done"

    assert library("ours").echo(Countdown(1000)) == "done"
    with pytest.raises(RecursionError):
        library("ours").echo(Countdown(1001))


@isolated
def test_a_larger_stack_takes_a_deeper_value():
    value = []
    for _ in range(20_000):
        value = [value]
    threading.stack_size(1 << 20)
    with pytest.raises(RecursionError):
        on_a_thread(lambda: tvm_ffi.convert(value))
    threading.stack_size(256 << 20)
    assert len(on_a_thread(lambda: tvm_ffi.convert(value))) == 1


def test_frames_of_a_native_backtrace(monkeypatch):
    monkeypatch.delenv("TVM_TRACEBACK_LIMIT", raising=False)
    lib = tvm_ffi.load_module(native.build(Path(__file__).with_name("entering.c")))
    assert 100 <= lib.lines_at_depth(100) < lib.lines_at_depth(600) == 512


def test_frames_that_an_exception_shows_to_native_code():
    def descend(depth):
        return descend(depth - 1) if depth else 1 / 0

    with pytest.raises(ZeroDivisionError) as caught:
        descend(600)
    assert tvm_ffi.convert(caught.value).backtrace.count("\n") == 512


@isolated
def test_extending_and_comparing_a_list_are_atomic():
    items, whole = tvm_ffi.List(), list(range(200))
    sys.setswitchinterval(1e-6)

    def change():
        for _ in range(2000):
            items.extend(iter(whole))
            del items[:]

    with ThreadPoolExecutor(1) as pool:
        changing = pool.submit(change)
        while not changing.done():
            assert len(items) in (0, 200) and items[:] in ([], whole)
            assert items != whole[:100]
        changing.result()


@pytest.mark.parametrize(
    "name",
    ["StructuralEqual", "StructuralHash", "DeepCopy", "ReprPrint", "ToJSONGraph", "json.Parse"],
)
def test_the_operations_of_the_runtime_keep_the_gil(name):
    assert not tvm_ffi.get_global_func(f"ffi.{name}").release_gil


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="has a GIL")
@isolated
def test_importing_leaves_the_gil_off():
    assert not sys._is_gil_enabled()


@isolated
def test_the_allocator_and_the_error_belong_to_a_thread():
    lib = tvm_ffi.LIB
    lib.TVMFFIEnvGetDLPackManagedTensorAllocator.restype = ctypes.c_void_p

    def look():
        error = ctypes.c_void_p()
        lib.TVMFFIErrorMoveFromRaised(ctypes.byref(error))
        return lib.TVMFFIEnvGetDLPackManagedTensorAllocator() == 8, bool(error)

    lib.TVMFFIEnvSetDLPackManagedTensorAllocator(ctypes.c_void_p(8), 0, None)
    lib.TVMFFIErrorSetRaisedFromCStr(b"ValueError", b"mine")
    assert on_a_thread(look) == (False, False)
    assert look() == (True, True)
