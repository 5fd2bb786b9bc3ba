"""Cycles of `py_class` objects are freed, and nothing that can still be reached is touched.

Each test has a process of its own, since what other threads and libraries have done counts.
"""

import copy
import gc
import random
import sys
import threading
import weakref
from pathlib import Path
from typing import Any

import pytest
from support import native
from support.isolation import isolated

import tvm_ffi
from tvm_ffi.dataclasses import field, py_class


@py_class("native_cycles.Node")
class Node(tvm_ffi.Object):
    payload: Any = None
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)


@py_class("native_cycles.Named")
class Named(Node):
    by_name: dict[str, Any] = field(default_factory=dict)


class Payload:
    pass


def tree(depth=1):
    root = node = Node(Payload())
    for _ in range(depth):
        node.children.append(Node(None, node))
        node = node.children[0]
    return root


def worker():
    return tvm_ffi.load_module(native.build(Path(__file__).with_name("worker.cc")))


def own_parent():
    node = Node(Payload())
    node.parent = node
    return node


def through_containers():
    node = Named(Payload())
    node.by_name["k"] = [{node: 1}]
    return node


def with_a_shared_list():
    root = tree()
    root.children[0].children = root.children
    return root


@isolated
def test_cycles_are_freed_once_nothing_else_holds_them():
    makers = [tree, own_parent, through_containers, with_a_shared_list]
    for make in [*makers, lambda: tree(100_000), lambda: copy.deepcopy(tree())]:
        root = make()
        alive, holder = weakref.ref(root.payload), tvm_ffi.List([root])
        del root
        gc.collect()
        assert holder[0].payload is alive() is not None
        garbage = [holder]  # which only Python's own collector frees
        garbage.append(garbage)
        del holder, garbage
        gc.collect()
        assert alive() is None, make


@isolated
def test_random_graphs_agree_with_a_model():
    for seed in range(60):
        draw = random.Random(seed)
        nodes = [Node(Payload()) for _ in range(12)]
        alive, edges = [weakref.ref(node.payload) for node in nodes], [[] for _ in nodes]
        for _ in range(draw.randrange(20)):
            a, b = draw.choices(range(12), k=2)
            nodes[a].children.append(nodes[b])
            edges[a].append(b)
        by_node, by_list = draw.sample(range(12), 2)
        kept = nodes[by_node], nodes[by_list].children
        del nodes
        gc.collect()
        reached = [by_node, *edges[by_list]]
        for at in reached:
            reached += {*edges[at]}.difference(reached)
            assert alive[at]() is not None
        assert len(kept[0].children) == len(edges[by_node])
        del kept
        gc.collect()
        assert not any(each() for each in alive)


@isolated
def test_cycles_do_not_pile_up_without_a_collection():
    gc.set_threshold(10**9)
    alive = [weakref.ref(tree().payload) for _ in range(5000)]
    assert sum(each() is not None for each in alive) < 300
    gc.disable()
    alive = [weakref.ref(tree().payload) for _ in range(1000)]
    assert all(each() for each in alive)


@isolated
def test_a_collection_runs_no_python_code_that_could_swallow_ctrl_c():
    events = []
    sys.setprofile(lambda frame, event, _: event == "call" and events.append(frame))
    gc.collect()
    sys.setprofile(None)
    assert not [frame for frame in events if "tvm_ffi" in frame.f_code.co_filename]


@pytest.mark.threads
@pytest.mark.parametrize("part", ["list", "tree"])
@isolated
def test_a_librarys_thread_keeps_what_it_uses(part):
    library, root = worker(), tree()
    alive = weakref.ref(root.payload)
    library[f"start_on_{part}"](root.children if part == "list" else root)
    del root
    gc.freeze()
    for _ in range(3000):
        other = weakref.ref(tree().payload)
        gc.collect()
        # A thread that uses fields stops the search, and one that has only a list does not.
        assert alive() is not None and (other() is None) == (part == "list")
    library.stop()
    gc.collect()
    assert alive() is other() is None


@pytest.mark.threads
@isolated
def test_python_threads_build_and_collect_at_once():
    alive, whole = [], []

    def work():
        for _ in range(2000):
            child = tree(2).children[0]
            alive.append(weakref.ref(child.parent.payload))
            whole.append(child.children[0].parent.parent.children[0].same_as(child))

    sys.setswitchinterval(1e-5)
    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    # A thread ends a moment after `join` returns.
    while any(each() for each in alive):
        gc.collect()
    assert whole == [True] * 6000


@isolated
def test_nothing_is_searched_once_a_library_may_know_the_layout():
    worker().look_up("native_cycles.Node")
    alive = weakref.ref(tree().payload)
    gc.collect()
    assert alive() is not None
