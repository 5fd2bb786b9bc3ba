"""Deep and cyclic values give the answer or a clear error, and freeing them always works."""

import contextlib
import copy
import functools
import pickle
import sys
import threading
import weakref

import pytest
from support.behaviour import library
from support.isolation import isolated

import tvm_ffi
from tvm_ffi import Array, Dict, List, Map
from tvm_ffi.serialization import from_json_graph_str, to_json_graph_str

DEEP = 200_000
WRAPPERS = {
    "Array": lambda inner: Array([inner]),
    "List": lambda inner: List([inner]),
    "Map": lambda inner: Map({"k": inner}),
    "Dict": lambda inner: Dict({"k": inner}),
    "object": lambda inner: library("ours").Box("", 0, 0, inner),
}


def nest(wrap, depth, value=None):
    for _ in range(depth):
        value = wrap(value)
    return value


def call(name, *args):
    return tvm_ffi.get_global_func(name)(*args)


def checks(a, b):
    """Every operation that descends, on two equal values. Each must return something true."""
    return [
        lambda: repr(a) == repr(b),
        lambda: call("ffi.RecursiveHash", a) == call("ffi.RecursiveHash", b),
        lambda: call("ffi.RecursiveEq", a, b),
        lambda: Array([a]) == [b],
        lambda: Array([Array([a])]).count(Array([b])) == 1,
        lambda: tvm_ffi.structural_equal(a, b),
        lambda: tvm_ffi.structural_hash(a) == tvm_ffi.structural_hash(b),
        lambda: tvm_ffi.get_first_structural_mismatch(a, b) is None,
        lambda: type(copy.deepcopy(a)) is type(a),
        lambda: type(from_json_graph_str(to_json_graph_str(a))) is type(a),
        lambda: type(pickle.loads(pickle.dumps(a))) is type(a),
        lambda: tvm_ffi.structural_walk(a, (int, lambda value: None)) is None,
        lambda: type(tvm_ffi.structural_map(a, (int, lambda value: value + 1))) is type(a),
        lambda: call("ffi.ContainerFindFirstNonCPUDevice", a).type == "cpu",
    ]


def on_a_small_stack(function):
    outcome = []
    threading.stack_size(512 * 1024)
    thread = threading.Thread(target=lambda: outcome.append(function()))
    thread.start()
    thread.join()
    assert outcome


@pytest.mark.parametrize("kind", WRAPPERS)
@isolated
def test_deep_value(kind):
    def run(depth):
        a, b = (nest(WRAPPERS[kind], depth, 1) for _ in range(2))
        for check in checks(a, b):
            with contextlib.suppress(RecursionError):
                assert check()
        with contextlib.suppress(RecursionError, TypeError, ValueError):
            assert call("ffi.json.Stringify", a, None)

    run(DEEP if kind == "Array" else DEEP // 5)
    on_a_small_stack(lambda: run(DEEP // 20))


@pytest.mark.parametrize("kind", WRAPPERS)
def test_depth_that_compilers_build_is_answered(kind):
    a, b = (nest(WRAPPERS[kind], 900, 1) for _ in range(2))
    assert all(check() for check in checks(a, b))


@pytest.mark.parametrize("kind", WRAPPERS)
@isolated
def test_shared_parts_are_visited_once(kind):
    # Unfolded, these would have 2**80 leaves.
    a, b = (nest(lambda inner: WRAPPERS[kind]([inner, inner]), 80, 1) for _ in range(2))
    assert tvm_ffi.structural_equal(a, b) and Array([a]) == [b]
    assert tvm_ffi.structural_hash(a) == tvm_ffi.structural_hash(copy.deepcopy(b))
    assert hash(Array([a])) == hash(pickle.loads(pickle.dumps(Array([b]))))


@isolated
def test_deep_python_value():
    class Standing:
        def __init__(self, value):
            self.value = value

        def __tvm_ffi_value__(self):
            return self.value

    for wrap in (lambda x: [x], lambda x: (x,), lambda x: {"k": x}, Standing):
        value = nest(wrap, DEEP, 1)
        for operation in (tvm_ffi.convert, library("ours").echo, tvm_ffi.structural_hash):
            with contextlib.suppress(RecursionError):
                assert operation(value) is not None


@pytest.mark.parametrize("kind", WRAPPERS)
@isolated
def test_freeing_a_chain(kind):
    freed = []

    class Last:
        def __del__(self):
            freed.append(True)

    nest(WRAPPERS[kind], 1_000_000 if kind == "Array" else DEEP, Last())
    assert freed


@isolated
def test_freeing_chains_of_other_kinds():
    def frees(wrap, depth=DEEP, start=lambda last: last):
        last = pytest.importorskip("numpy").zeros(1)
        alive, chain = weakref.ref(last), nest(wrap, depth, start(last))
        del last
        assert alive() is not None
        del chain
        return alive() is None

    root = tvm_ffi.access_path.AccessPath.root()
    assert frees(lambda inner: inner.attr("a"), start=root.map_item)
    assert frees(lambda inner: tvm_ffi.convert(lambda: inner))
    assert frees(lambda inner: tvm_ffi.convert(slice(inner)))
    # Through keys. A Python dict would hash the whole chain at each step.
    assert frees(lambda inner: call("ffi.Map", inner, 1))
    assert frees(tvm_ffi.VisitInterrupt)
    assert frees(lambda inner: library("ours").table_module({"next": lambda: inner}), DEEP // 4)
    assert frees(tvm_ffi.from_dlpack)


@isolated
def test_endless_recursion_through_native_code():
    lib = library("ours")

    def again():
        return lib.apply(again)

    class Itself:
        def __tvm_ffi_value__(self):
            return self

    class Convertible(tvm_ffi.ObjectConvertible):
        def asobject(self):
            return lib.echo(self)

    def run():
        for endless in (again, lambda: lib.echo(Itself()), lambda: lib.echo(Convertible())):
            with pytest.raises(RecursionError):
                endless()
        # No Python frame at all stands between these calls.
        with pytest.raises(RecursionError):
            function()

    function = functools.partial(lib.call_global, "robustness.again")
    tvm_ffi.register_global_func("robustness.again", function)
    run()
    on_a_small_stack(run)
    sys.setrecursionlimit(10**8)
    run()


@isolated
def test_cyclic_access_path():
    path = tvm_ffi.access_path.AccessPath.root().attr("a")
    type(path).parent.set(path, path)
    uses = [repr, hash, type(path).to_steps, path.is_prefix_of, path.attr("b").is_prefix_of]
    for use in uses:
        with pytest.raises((RecursionError, ValueError)):
            use(path)


@isolated
def test_cyclic_python_value():
    items, table = [], {}
    items.append(items)
    table["self"] = table
    for value in (items, table, (1, [table])):
        with contextlib.suppress(RecursionError, ValueError):
            assert tvm_ffi.convert(value) is not None


@pytest.mark.parametrize("kind", ["List", "Dict", "object"])
@isolated
def test_cyclic_value(kind):
    def cycle():
        value = WRAPPERS[kind](None)
        if kind == "object":
            value.extra = value
        else:
            value[0 if kind == "List" else "k"] = value
        return value

    a, b = cycle(), cycle()
    assert "..." in repr(a)
    for check in checks(a, b):
        with contextlib.suppress(RecursionError, ValueError):
            assert check()
