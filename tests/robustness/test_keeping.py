"""A function that keeps the GIL has its objects to itself, also where there is no GIL."""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import native
from support.isolation import isolated

import tvm_ffi

pytestmark = pytest.mark.threads


def bind(name):
    tvm_ffi.load_module(native.build(Path(__file__).with_name("keeping.cc")))
    return tvm_ffi.register_object(f"keeping.{name}")(type(name, (tvm_ffi.Object,), {}))


@isolated
def test_calls_on_one_object_do_not_overlap():
    tally = bind("Tally")()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: [tally.add() for _ in range(200)], range(4)))
    assert tally.count == 800


@pytest.mark.skipif(getattr(sys, "_is_gil_enabled", lambda: True)(), reason="there is a GIL")
@isolated
def test_calls_without_objects_overlap():
    meet = bind("Tally").meet
    with ThreadPoolExecutor(2) as pool:
        # Starting a thread can wait for the others, so both start first.
        start = threading.Barrier(2)
        assert all(pool.map(lambda _: (start.wait(), meet())[1], range(2)))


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
                while len(items) < 1000 and not writing.done():
                    time.sleep(0.001)
                assert shelf.stays_still()
                items.clear()
        finally:
            done.set()
        writing.result()
