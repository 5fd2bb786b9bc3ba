"""Dataclass operations on deep, cyclic and shared values, and with hooks that misbehave."""

import copy
import gc
import sys
import threading
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest
from support.isolation import isolated

from tvm_ffi import Dict, List, Object, _ffi_api, testing
from tvm_ffi.dataclasses import field, py_class, replace


@py_class("stress_test.Link", eq=True, order=True, unsafe_hash=True)
class Link(Object):
    next: Any = None
    other: "Link | None" = None


@py_class("stress_test.Hooked", eq=True, unsafe_hash=True)
class Hooked(Object):
    """Each hook calls `action` with the callback that it was given."""

    child: Any = None
    action: Any = field(default=None, compare=False)

    def _act(self, callback):
        if self.action is not None:
            self.action(callback)

    def __ffi_repr__(self, show):
        self._act(show)
        return f"<{show(self.child)}>"

    def __ffi_hash__(self, digest):
        self._act(digest)
        return 31 * digest(self.child)

    def __ffi_eq__(self, other, equal):
        self._act(equal)
        return equal(self.child, other.child)


def chain(length, make=Link, end=None):
    for _ in range(length):
        end = make(end)
    return end


@isolated
def test_a_chain_of_a_million_objects_is_freed():
    class Token:
        pass

    token = Token()
    alive, head = weakref.ref(token), chain(1_000_000, end=token)
    del token
    assert alive() is not None
    del head
    assert alive() is None


@isolated
def test_any_depth_is_answered_on_a_small_stack():
    def work():
        first = chain(100_000, end=1)
        second = copy.deepcopy(first)
        assert first == second and hash(first) == hash(second) and not first.same_as(second)
        assert first < chain(100_000, end=2)
        assert repr(first).count("Link(") == 100_000

    threading.stack_size(1 << 20)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(work).result()


@isolated
def test_deep_hooks_end_in_a_recursion_error():
    sys.setrecursionlimit(10**6)
    first, second = chain(100_000, Hooked), chain(100_000, Hooked)
    threading.stack_size(1 << 20)
    for operation in (_ffi_api.ReprPrint, hash, second.__eq__):
        with ThreadPoolExecutor(1) as pool, pytest.raises(RecursionError):
            pool.submit(operation, first).result()


def test_shared_parts_are_visited_once():
    first, second = (chain(200, lambda below: Link(below, below)) for _ in range(2))
    assert first == second and first <= second and hash(first) == hash(second)
    clone = copy.deepcopy(first)
    assert clone.next.same_as(clone.other)
    with pytest.raises(ValueError, match="too large to print"):
        _ffi_api.ReprPrint(first)


def test_a_cycle_through_a_checked_container_is_copied():
    @py_class("stress_test.Edge")
    class Edge(Object):
        ends: "tuple[Edge, int] | None" = None

    edge = Edge()
    edge.ends = (edge, 1)
    ends = _ffi_api.DeepCopy(edge.ends)
    assert ends[0].ends.same_as(ends) and ends[1] == 1 and not ends[0].same_as(edge)
    edge.ends = ends[0].ends = None


def test_a_cycle_through_hooks_ends():
    first, second = Hooked(), Hooked()
    first.child, second.child = first, second
    assert repr(first) == "<...>" and first == second and hash(first) == hash(second)
    first.child = second.child = None


def test_a_callback_works_after_its_walk_and_on_another_thread():
    kept, results = [], []

    def keep(callback):
        kept.append(callback)
        with ThreadPoolExecutor(1) as pool:
            results.append(pool.submit(callback, [1]).result())

    assert repr(Hooked(0, keep)) == "<0>"
    assert results == ["(1,)"] and kept[0]([2]) == "(2,)"
    with pytest.raises(TypeError, match="takes 1 argument"):
        kept[0]()


def test_a_hook_may_catch_the_failure_of_a_child():
    def fail(_):
        raise ZeroDivisionError

    inner = Link(Hooked(0, fail))

    def attempt(callback):
        for _ in range(2):
            with pytest.raises(ZeroDivisionError):
                callback(inner)

    assert repr(Hooked(1, attempt)) == "<1>"
    assert hash(Hooked(1, attempt)) == hash(Hooked(1))


def test_a_difference_that_a_hook_ignores_is_not_forgotten():
    one, two = Link(1), Link(2)
    assert Hooked(one, lambda equal: equal(one, two)) != Hooked(two)


@pytest.mark.parametrize("kind", [List, Dict])
def test_a_hook_may_empty_the_container_that_holds_it(kind):
    def make():
        items = [Hooked(n, lambda _: container.clear()) for n in range(20)]
        container = List(items) if kind is List else Dict(dict(enumerate(items)))
        return container

    assert "<0>" in _ffi_api.ReprPrint(make())
    assert isinstance(_ffi_api.RecursiveHash(make()), int)
    assert _ffi_api.RecursiveEq(make(), make()) is (kind is Dict)


def test_an_error_in_a_default_factory_arrives_as_it_is():
    @py_class("stress_test.Failing")
    class Failing(Object):
        it: int = field(default_factory=lambda: 1 // 0)

    with pytest.raises(ZeroDivisionError):
        Failing()


@pytest.mark.parametrize(
    "use",
    [
        lambda it: it.next,
        lambda it: setattr(it, "next", 1),
        lambda it: replace(it, next=1),
        lambda it: Link(other=it).other.next,
        copy.copy,
    ],
)
def test_an_object_that_was_never_constructed_raises(use):
    with pytest.raises((TypeError, ValueError, AttributeError, RuntimeError)):
        use(Link.__new__(Link))


def test_operations_release_all_that_they_hold():
    held = Link()

    def work():
        for _ in range(300):
            link = replace(Link([held, Hooked(held)], held), next={"key": [held, Hooked(held)]})
            assert link == link.__copy__() and repr(link) and hash(link) and copy.deepcopy(link)
            with pytest.raises(TypeError):
                Link(held, [held])

    work()
    tracemalloc.start()
    work()
    gc.collect()
    grown = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert grown < 200_000
    assert testing.object_use_count(held) == 1


@pytest.mark.threads
@isolated
def test_threads_define_classes_and_share_an_object():
    sys.setswitchinterval(1e-5)
    shared = Link([0])

    def work(number):
        for step in range(10):
            cls = type(Object)("Made", (Link,), {"__annotations__": {"step": int}})
            assert py_class(f"stress_test.Made{number}_{step}")(cls)(step).step == step
        for step in range(2000):
            shared.next, shared.other = [step, "eight letters"], Link(step)
            assert len(copy.deepcopy(shared).next) == len(copy.copy(shared).next) == 2
            assert "eight letters" in repr(shared) and shared != Link() and hash(shared)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
