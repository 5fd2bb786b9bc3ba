"""Work that sharing makes enormous stops: at a limit, on Ctrl-C, or when memory runs out."""

import copy
import functools
import operator
import resource
import signal
from pathlib import Path

import pytest
from support import process
from support.isolation import isolated

import tvm_ffi
from tvm_ffi import Array, Dict, List
from tvm_ffi.dataclasses import py_class
from tvm_ffi.serialization import to_json_graph_str


def doubled(wrap, depth=60):
    value = wrap(1, 1)
    for _ in range(depth):
        value = wrap(value, value)
    return value


def grid(size):
    cells = {(i, j): List() for i in range(size) for j in range(size)}
    for (i, j), cell in cells.items():
        around = [(i + 1, j), (i - 1, j), (i, j + 1), (i, j - 1)]
        cell.extend([cells[place] for place in around if place in cells])
    return cells[0, 0]


def pair_class(**hooks):
    body = {"__annotations__": {"a": tvm_ffi.Object | int, "b": tvm_ffi.Object | int}, **hooks}
    return py_class("long_work.Pair", structural_eq="tree")(type("Pair", (tvm_ffi.Object,), body))


def stringify(value):
    return tvm_ffi.get_global_func("ffi.json.Stringify")(value, None)


@isolated
def test_repr_stops_at_its_limit():
    pair = pair_class(__ffi_repr__=lambda self, show: (show(self.a) + show(self.b))[:9])
    for value in (grid(7), Array([doubled(pair)]), Array([tvm_ffi.convert(["x" * 2**20])] * 300)):
        with pytest.raises(ValueError, match="too large to print"):
            repr(value)


@isolated
def test_hash_and_equality_visit_each_object_of_a_cyclic_graph_once():
    first, second = grid(40), grid(40)
    assert hash(first) == hash(second) and first == second == copy.deepcopy(first)


@isolated
def test_ctrl_c_stops_a_traversal_that_calls_nothing():
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    traversals = [
        getattr(tvm_ffi, f"structural_{how}") for how in ("walk", "visit", "map", "mutate")
    ]
    for value in (doubled(lambda a, b: Array([a, b])), doubled(pair_class())):
        for traverse in traversals:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
            with pytest.raises(KeyboardInterrupt):
                traverse(value, (str, lambda *args: None))


@isolated
def test_a_signal_handler_runs_within_each_long_operation():
    def make():
        return List([Dict({0: [i]}) for i in range(70_000)])

    value, twin, text = make(), make(), to_json_graph_str(make())
    operations = {
        "ffi.ReprPrint": [value],
        "ffi.RecursiveHash": [value],
        "ffi.RecursiveEq": [value, twin],
        "ffi.DeepCopy": [value],
        "ffi.StructuralHash": [value, False, False],
        "ffi.StructuralEqual": [value, twin, False, False],
        "ffi.ToJSONGraphString": [value, None],
        "ffi.FromJSONGraphString": [text],
        "ffi.json.Stringify": [doubled(lambda a, b: Array([a, b]), 20), None],
    }
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for name, args in operations.items():
        # No bytecode runs between these calls, so only the operation can notice the signal.
        results = []
        arm = functools.partial(signal.setitimer, signal.ITIMER_REAL, 1e-5)
        run = functools.partial(tvm_ffi.get_global_func(name), *args)
        with pytest.raises(KeyboardInterrupt):
            results.extend(map(operator.methodcaller("__call__"), [arm, run]))
        assert len(results) == 1, name


@pytest.mark.tooling  # A sanitizer needs more address space than the limit leaves.
@isolated
def test_running_out_of_memory():
    value, items = doubled(lambda a, b: Array([a, b])), List()
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (48 << 20), resource.RLIM_INFINITY))

    def fill():
        # Small blocks, so that at the end there is no room even for an error.
        while True:
            items[:] = [tvm_ffi.get_global_func("ffi.Array")(items[0] if items else None)]

    for exhaust in (lambda: stringify(value), lambda: repr(value), fill):
        with pytest.raises(MemoryError):
            exhaust()
        items.clear()
    assert stringify([1]) == "[1]"


def test_a_shared_tensor_string_or_shape_is_read_once():
    # Reading each occurrence would take many minutes.
    source = """
        import json, numpy, tvm_ffi
        from tvm_ffi.serialization import from_json_graph_str, to_json_graph_str
        def often(item, count=1 << 17):
            if isinstance(item, tvm_ffi.Tensor):
                return tvm_ffi.Array([item] * count)
            # Passed from Python, each occurrence would be a copy.
            graph = json.loads(to_json_graph_str([item]))
            graph["nodes"][-1]["data"] *= count
            return from_json_graph_str(json.dumps(graph))
        size = 4 << 20
        for make in (
            lambda: tvm_ffi.from_dlpack(numpy.zeros(size, "uint8")),
            lambda: "x" * size,
            lambda: b"x" * size,
            lambda: tvm_ffi.Shape([1] * (size // 32)),
        ):
            a, b = often(make()), often(make())
            assert tvm_ffi.structural_hash(a) == tvm_ffi.structural_hash(b)
            assert tvm_ffi.structural_equal(a, b) and a == b and hash(a) == hash(b)
            assert isinstance(a[0], tvm_ffi.Tensor) or len(to_json_graph_str(a)) < 2 * size
    """
    process.script(source, timeout=100)
