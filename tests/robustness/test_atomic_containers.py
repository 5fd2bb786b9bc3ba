"""What no other thread can interrupt on a list or dict, none can on a List or Dict."""

import copy
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tvm_ffi import Dict, List, Map

pytestmark = pytest.mark.threads


@pytest.fixture(autouse=True)
def frequent_switches():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(before)


def while_changing(change, check):
    done = threading.Event()

    def keep_changing():
        while not done.is_set():
            change()

    with ThreadPoolExecutor(1) as pool:
        changing = pool.submit(keep_changing)
        try:
            for _ in range(1500):
                check()
        finally:
            done.set()
        changing.result()


@pytest.mark.parametrize("spell", [int, "a text on the heap {}".format, lambda i: (i, "x")])
def test_two_threads_remove_only_what_they_ask_for(spell):
    def remove(start):
        for i in range(start, 900, 3):
            items.remove(spell(i))

    for _ in range(5):
        items = List(map(spell, range(900)))
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(remove, (0, 1)))
        assert items == [spell(i) for i in range(2, 900, 3)]


@pytest.mark.skipif(not getattr(sys, "_is_gil_enabled", lambda: True)(), reason="needs a GIL")
def test_a_list_is_read_in_one_step():
    items = List([*range(50), (1, 2)])

    def check():
        assert items.count(7) == items.count((1, 2)) == 1
        assert items.index((1, 2)) in (0, 50) and (1, 2) in items
        for snapshot in (list(items), list(reversed(items)), copy.copy(items), items[:]):
            assert snapshot[1] in (1, 49) and snapshot[1] + snapshot[-2] == 50

    while_changing(items.reverse, check)


@pytest.mark.skipif(not getattr(sys, "_is_gil_enabled", lambda: True)(), reason="needs a GIL")
def test_a_dict_is_updated_and_read_in_one_step():
    table, entries = Dict(), dict.fromkeys(range(30), 1)

    def check():
        views = [list(view) for view in (table, table.keys(), table.values(), table.items())]
        for snapshot in (*views, dict(table), Map(table), copy.copy(table)):
            assert len(snapshot) in (0, 30)
        assert 2 not in table.values()

    while_changing(lambda: (table.update(entries), table.clear()), check)
