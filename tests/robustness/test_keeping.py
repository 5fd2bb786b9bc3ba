"""A function that keeps the GIL has its objects to itself, also where there is no GIL."""

import itertools
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest
from support import native
from support.isolation import isolated

import tvm_ffi
from tvm_ffi.dataclasses import IntEnum, py_class

pytestmark = pytest.mark.threads

# Enough for writes to stop taking the lock of the whole process.
MANY_WRITES = 10_000
NUMBERS = itertools.count()


@py_class("keeping.Leaf")
class Leaf(tvm_ffi.Object):
    number: int


class Colour(IntEnum, type_key="keeping.Colour"):
    red = 1


def bind(name):
    tvm_ffi.load_module(native.build(Path(__file__).with_name("keeping.cc")))
    return tvm_ffi.register_object(f"keeping.{name}")(type(name, (tvm_ffi.Object,), {}))


def write_a_lot():
    items = tvm_ffi.List([0])
    for i in range(MANY_WRITES):
        items[0] = i


@isolated
def test_calls_on_one_object_do_not_overlap():
    tally = bind("Tally")()
    write_a_lot()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: [tally.add() for _ in range(200)], range(4)))
    assert tally.count == 800


@pytest.mark.skipif(getattr(sys, "_is_gil_enabled", lambda: True)(), reason="there is a GIL")
@isolated
def test_calls_on_separate_objects_overlap():
    cls = bind("Tally")
    # Two objects may happen to share a lock, but hardly three.
    tallies = [cls(), cls(), cls()]
    with ThreadPoolExecutor(3) as pool:
        # Starting a thread can wait for the others, so all start first.
        start = threading.Barrier(3, action=write_a_lot)
        assert all(pool.map(lambda tally: (start.wait(), tally.meet())[1], tallies))


@pytest.mark.parametrize(
    ("annotation", "locks"),
    [(each, False) for each in (int, str | None, Any, Callable, tvm_ffi.Tensor, Leaf | None)]
    + [(each, True) for each in (list[int], tuple[int, int] | None, tvm_ffi.Shape, Colour)],
)
def test_a_constructor_locks_only_if_it_may_read_a_container(annotation, locks):
    body = {"__annotations__": {"value": annotation}}
    cls = py_class(f"keeping.Holder{next(NUMBERS)}")(type("Holder", (tvm_ffi.Object,), body))
    assert cls.__init__.release_gil == ("t" in sys.abiflags and not locks)


@isolated
def test_nothing_that_a_call_can_reach_changes_under_it():
    shelf, done = bind("Shelf")(), threading.Event()
    items = shelf.items

    def write():
        while not done.is_set():
            items.append(0)

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        try:
            for _ in range(30):
                while len(items) < MANY_WRITES and not writing.done():
                    time.sleep(0.001)
                assert shelf.stays_still()
                items.clear()
        finally:
            done.set()
        writing.result()
