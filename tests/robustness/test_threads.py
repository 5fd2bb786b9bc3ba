"""Shared containers and the registry are as safe as list and dict."""

import contextlib
import copy
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.behaviour import library
from support.isolation import isolated

import tvm_ffi
from tvm_ffi import Dict, List

pytestmark = pytest.mark.threads

ROUNDS = 3000


def together(*workers):
    """Run each worker on a thread, with its number, and raise what any of them raised."""
    sys.setswitchinterval(1e-5)
    start = threading.Barrier(len(workers))

    def run(number):
        start.wait()
        workers[number](number)

    with ThreadPoolExecutor(len(workers)) as pool:
        list(pool.map(run, range(len(workers))))


@isolated
def test_appending_to_one_list():
    items, append = List(), tvm_ffi.get_global_func("ffi.ListAppend")

    def work(number):
        for i in range(ROUNDS):
            items.append(f"item {number} {i}")
            append(items, f"raw item {number} {i}")

    together(*[work] * 4)
    assert len(items) == len(set(items)) == 8 * ROUNDS


@isolated
def test_popping_from_one_list():
    items, taken = List(range(4 * ROUNDS)), []
    together(*[lambda number: taken.extend([items.pop() for _ in range(ROUNDS)])] * 4)
    assert sorted(taken) == list(range(4 * ROUNDS))


@isolated
def test_writing_one_dict():
    table, winners = Dict(), []

    def work(number):
        for i in range(ROUNDS):
            table[f"key {number} {i}"] = table["shared"] = f"a value of {number}"
            if table.setdefault(i, number) == number:
                winners.append(i)
            if i % 2:
                del table[f"key {number} {i}"]

    together(*[work] * 4)
    assert len(table) == len(list(table)) == 2 * ROUNDS + ROUNDS + 1
    assert sorted(winners) == list(range(ROUNDS))


@isolated
def test_reading_while_another_thread_writes():
    items, table, box = List(), Dict(), library("ours").Box("a label to replace", 1)
    shared = tvm_ffi.Array([items, table, box])
    operations = [repr, hash, copy.deepcopy, tvm_ffi.structural_hash]
    operations += [tvm_ffi.serialization.to_json_graph_str]
    operations += [lambda _: (list(items), items[:], dict(table), box.label, box.extra)]

    def write(number):
        for i in range(ROUNDS):
            items.append([f"some text {i}"])
            table[f"some key {i}"] = box.extra = [i]
            box.label = f"another label {i}"
            if i % 20 == 0:
                items.clear()
                table.clear()

    def read(number):
        for i in range(ROUNDS // 3):
            # A dict that changes while it is read raises these too.
            with contextlib.suppress(RuntimeError, KeyError):
                operations[i % len(operations)](shared)

    together(write, write, read, read)


@isolated
def test_registering_functions():
    lib = library("ours")

    def work(number):
        for i in range(ROUNDS // 3):
            tvm_ffi.register_global_func(f"threads.{number}.{i}", lambda i=i: i)
            tvm_ffi.register_global_func("threads.shared", lambda: "shared", override=True)
            assert lib.call_global(f"threads.{number}.{i}") == i
            assert lib.call_global("threads.shared") == "shared"

    together(*[work] * 4)
    names = tvm_ffi.registry.list_global_func_names()
    assert sum(name.startswith("threads.") for name in names) == 4 * (ROUNDS // 3) + 1


@isolated
def test_defining_classes():
    from tvm_ffi.dataclasses import py_class

    def work(number):
        for i in range(25):
            body = {"__annotations__": {"value": int}, "__module__": __name__}
            cls = py_class(f"threads.C{number}_{i}")(type("C", (tvm_ffi.Object,), body))
            assert type(tvm_ffi.Array([cls(i)])[0]) is cls

    together(*[work] * 4)


@isolated
def test_first_use_of_everything_at_once():
    lib = library("ours")

    def work(number):
        own = type("Own", (int,), {})
        assert lib.echo(own(number)) == number
        assert lib.module.implements_function("add_one") and lib.module.add_one
        assert tvm_ffi.get_first_structural_mismatch([1], [2])[0].depth == 1
        with pytest.raises(ValueError, match=str(number)):
            lib.fail("ValueError", str(number))

    together(*[work] * 4)
