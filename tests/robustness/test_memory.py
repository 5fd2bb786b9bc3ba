"""Cycles through native objects are collected, and repeated calls use no more memory."""

import contextlib
import ctypes
import gc
import os
import sys
import weakref

import pytest
from support.behaviour import library
from support.isolation import isolated

import tvm_ffi


class Owner:
    pass


@pytest.mark.parametrize(
    "hold",
    [
        lambda owner: tvm_ffi.convert(lambda: owner),
        lambda owner: library("ours").echo(lambda: owner),
        lambda owner: tvm_ffi.convert(owner),
        lambda owner: tvm_ffi.Array([lambda: owner]),
        lambda owner: tvm_ffi.Dict({"k": [owner]}),
    ],
    ids=["function", "returned_function", "opaque", "array", "dict"],
)
def test_cycle_is_collected(hold):
    owner = Owner()
    owner.held, alive = hold(owner), weakref.ref(owner)
    del owner
    gc.collect()
    assert alive() is None


def test_cycle_that_native_code_still_holds_stays_whole():
    def register():
        owner = Owner()
        owner.answer, owner.function = 42, tvm_ffi.convert(lambda: owner.answer)
        tvm_ffi.register_global_func("robustness.held", owner.function)
        return weakref.ref(owner)

    alive = register()
    gc.collect()
    assert library("ours").call_global("robustness.held") == 42
    tvm_ffi.remove_global_func("robustness.held")
    gc.collect()
    assert alive() is None


def test_exception_from_a_callback_is_released():
    def run():
        local = Owner()
        with contextlib.suppress(ZeroDivisionError):
            library("ours").apply(lambda: (local, 1 / 0))
        return weakref.ref(local)

    alive = run()
    gc.collect()
    assert alive() is None


# Free-threaded CPython 3.13 frees no class once a second thread has run.
@isolated
def test_classes_of_arguments_are_not_kept_alive():
    alive = []
    for number in range(3000):
        cls = type("Passing", (int if number % 2 else str,), {})
        assert library("ours").echo(cls(1)) == (1 if number % 2 else "1")
        alive.append(weakref.ref(cls))
        if number % 100 == 0:
            gc.collect(1)
    gc.collect()
    assert sum(reference() is not None for reference in alive) < 1000


def bytes_in_use():
    class Counters(ctypes.Structure):
        _fields_ = (("before", ctypes.c_size_t * 4), ("mapped", ctypes.c_size_t),
                    ("between", ctypes.c_size_t * 2), ("used", ctypes.c_size_t),
                    ("after", ctypes.c_size_t * 2))  # fmt: skip

    gc.collect()
    libc = ctypes.CDLL(None)
    libc.mallinfo2.restype = Counters
    counters = libc.mallinfo2()
    return counters.used + counters.mapped + 16 * sys.getallocatedblocks()


@pytest.mark.skipif("san" in os.environ.get("LD_PRELOAD", ""), reason="sanitizers replace malloc")
@isolated
def test_memory_is_flat():
    lib, text = library("ours"), "a text on the heap"
    array = pytest.importorskip("numpy").zeros(2, "float32")
    box, table = lib.Box(text, 1), tvm_ffi.Map({text: [1]})
    cases = [
        (1_000_000, lambda: lib.echo([text, {text: box}])),
        (1_000_000, lambda: lib.echo([text, box, "\ud800"])),
        (30_000, lambda: lib.apply(lambda x: x, array)),
        (30_000, lambda: tvm_ffi.from_dlpack(array).__dlpack__()),
        (30_000, lambda: lib.echo((2**70, object(), bytearray(20), tvm_ffi.int8))),
        (30_000, lambda: (lib.Box(text, width=1).label, list(table.items()), repr(box))),
        (30_000, lambda: table["absent key"]),
        (10_000, lambda: lib.as_ints([1, text])),
        (10_000, lambda: lib.Box(text, text)),
        (10_000, lambda: lib.fail("ValueError", text)),
        (10_000, lambda: lib.apply(lambda: 1 / 0)),
        (10_000, lambda: lib.describe_failure(lambda: 1 / 0)),
    ]

    def repeat(case, times):
        for _ in range(times):
            try:  # noqa: SIM105
                case()
            except (ValueError, TypeError, KeyError, ZeroDivisionError):
                pass

    for position, (times, case) in enumerate(cases):
        repeat(case, 100)
        before = bytes_in_use()
        repeat(case, times)
        assert bytes_in_use() - before < 50_000, position
