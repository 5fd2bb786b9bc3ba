from typing import Any

import pytest
from structural.ir import Call, Lambda, Let, Pair, Tagged, Var

import tvm_ffi
from tvm_ffi import (
    Array,
    DefRegionKind,
    Dict,
    InplaceMode,
    List,
    Object,
    Shape,
    VisitInterrupt,
    WalkOrder,
    WalkResult,
    structural_equal,
    structural_map,
    structural_mutate,
    structural_visit,
    structural_walk,
)
from tvm_ffi.dataclasses import py_class

x = Var("x")


@py_class("traversal.Binder", structural_eq="tree")
class Binder(Object):
    """Its hooks define `var` and leave `hidden` alone."""

    var: Any
    hidden: Any

    def visit(visitor, self):
        return visitor.with_def_region_kind(2, lambda: visitor.visit(self.var))

    def mutate(mutator, self):
        return Binder(mutator.mutate(self.var), self.hidden)

    __s_visit__, __s_mutate__ = staticmethod(visit), staticmethod(mutate)


def walked(root, selector=object, **options):
    seen = []
    assert structural_walk(root, (selector, seen.append), **options) is None
    return seen


def test_order():
    root = Pair(1, [None, {"key": 2}])
    kinds = [Pair, int, Array, tvm_ffi.Map, int]
    assert list(map(type, walked(root, order=WalkOrder.PREORDER))) == kinds
    assert list(map(type, walked(root))) == [int, int, tvm_ffi.Map, Array, Pair]


@pytest.mark.parametrize(
    ("selector", "count"),
    [
        (int, 3),
        (bool, 2),
        (str, 2),
        (bytes, 1),
        ((float, bytes), 2),
        (list, 1),
        (Array[int], 1),
        (Shape, 1),
        (tvm_ffi.dtype, 1),
        (tvm_ffi.Device, 1),
        (Pair, 1),
        (Var, 0),
    ],
)
def test_selection(selector, count):
    root = [True, "a", "a longer text", b"b", List([]), Shape([5]), Tagged(1, 2, note=x)]
    root += [tvm_ffi.dtype("int8"), tvm_ffi.device("cpu")]
    assert len(walked(root, selector)) == count


@pytest.mark.parametrize(
    ("callbacks", "message"),
    [
        (3, "callbacks must be callbacks"),
        ([print], "callbacks within a sequence must be"),
        ((int | str, print), "callback type must be"),
        ((type("Unregistered", (Var,), {}), print), "callback type must be"),
        ((int, str), "must return None, a WalkResult or a VisitInterrupt"),
    ],
)
def test_bad_callbacks(callbacks, message):
    with pytest.raises(TypeError, match=message):
        structural_walk([1], callbacks)


def test_bad_order():
    with pytest.raises(ValueError, match="Unknown structural walk order: 'in'"):
        structural_map([1], order="in")


def test_skip_and_interrupt():
    callbacks = [(Pair, lambda _: WalkResult.SKIP), (int, VisitInterrupt)]
    assert structural_walk([Pair(1, 2), 3, 4], callbacks, order="pre").value == 3


def test_regions():
    seen = {}
    root = [
        Let(Var("simple", Var("free")), 0),
        Lambda(Let(Var("inner"), 0), x),
        Binder(Var("b"), x),
    ]
    structural_walk(root, (), (Var, lambda var, region: seen.update({var.name: region.name})))
    assert seen == {
        "simple": "DEF_SIMPLE",
        "free": "NONE",
        "inner": "DEF_PATTERN",
        "x": "NONE",
        "b": "DEF_SIMPLE",
    }


def test_visit_leaves_the_descent_to_the_callback():
    seen = []
    callbacks = [
        (Pair, lambda pair, visitor: visitor.visit(pair.b)),
        (Lambda, lambda function, visitor: visitor.default_visit(function)),
        (int, lambda number, visitor: seen.append((number, visitor.def_region_kind()))),
    ]
    assert structural_visit([Pair(1, 2), Lambda(3, 4)], callbacks) is None
    assert seen == [(2, 0), (3, DefRegionKind.DEF_PATTERN), (4, 0)]


def test_map_copies_only_what_changed():
    root = Array([Pair("kept", Shape([1])), List([1]), Dict({2: 3}), Binder(4, 5)])
    mapped = structural_map(root, (int, lambda number: -number))
    assert mapped[0].same_as(root[0])
    assert structural_equal(mapped[1:], [List([-1]), Dict({2: -3}), Binder(-4, 5)])
    assert structural_equal(root[1:], [List([1]), Dict({2: 3}), Binder(4, 5)])


def test_a_leaf_that_comes_back_as_it_was_is_no_change():
    root = Array(["a longer text", b"more than seven bytes", 2**70, Shape([1]), Pair(1.5, None)])
    assert structural_map(root, lambda value: value).same_as(root)
    assert structural_mutate(root, ((str, Shape), lambda value, _: value)).same_as(root)


def test_map_descends_into_a_replacement_only_in_pre_order():
    callbacks = [(str, lambda text: [len(text)]), (int, lambda number: -number)]
    assert structural_equal(structural_map(["ab"], callbacks, order="pre"), [[-2]])
    assert structural_equal(structural_map(["ab"], callbacks, order="post"), [[2]])


def test_map_keeps_variables_and_dag_nodes_shared():
    typed, call = Var("typed", 1), Call([1])
    mapped = structural_map(Let(typed, [typed, call, call]), (int, lambda number: number + 1))
    assert mapped.var.type == 2 and mapped.body[0].same_as(mapped.var)
    assert mapped.body[1].args[0] == 2 and mapped.body[1].same_as(mapped.body[2])


def test_a_container_that_a_callback_kept_is_not_changed_in_place():
    kept = []
    callbacks = [(Array, lambda array: kept.append(array) or array), (int, lambda n: n + 1)]
    mapped = structural_map(Array([[1]])._move(), callbacks, order="pre")
    assert (mapped[0][0], kept[1][0]) == (2, 1)


def test_mutate_tells_the_callback_its_mode():
    modes, shared = [], List([])
    callbacks = (List, lambda items, mutator, mode: modes.append(mode))
    structural_mutate(Array([shared, List([])])._move(), callbacks)
    assert modes == [InplaceMode.DISALLOW, InplaceMode.ALLOW]
    with pytest.raises(TypeError, match=r"must accept \(value, mutator\)"):
        structural_mutate([], lambda value: value)


def test_the_remap():
    def rename(let, mutator):
        assert mutator.var_remap_get(let.var) is None
        mutator.var_remap_set(let.var, Var("renamed"))
        with pytest.raises(TypeError, match="Variable-remap key"):
            mutator.var_remap_get(1)
        return mutator.default_mutate(let)

    result = structural_mutate(Let(x, [x]), (Let, rename))
    assert result.var.name == "renamed" and result.body[0].same_as(result.var)

    def look_up(function, mutator):
        return mutator.default_mutate(function) and mutator.var_remap_get(x)

    assert structural_mutate(Lambda([x], x), (Lambda, look_up)).same_as(x)


@pytest.mark.parametrize(
    "traverse", [structural_walk, structural_visit, structural_map, structural_mutate]
)
def test_an_exception_passes_through_and_knows_its_place(traverse):
    failure, root = ZeroDivisionError("here"), Pair(0, [1, x])

    def fail(*_):
        raise failure

    with pytest.raises(ZeroDivisionError) as caught:
        traverse(root, (Var, fail))
    assert caught.value is failure
    find = tvm_ffi.get_global_func("ffi.VisitErrorContext.FindAccessPaths")
    context = failure.__tvm_ffi_error__.extra_context
    assert list(map(repr, find(root, context))) == ["<root>.b[1]"]


def test_a_visitor_is_useless_after_its_traversal():
    kept = []
    structural_visit(1, lambda _, visitor: kept.append(visitor))
    structural_mutate(1, lambda _, mutator: kept.append(mutator))
    for use in (kept[0].visit, kept[0].default_visit, kept[1].mutate, kept[1].var_remap_get):
        with pytest.raises(RuntimeError, match="The traversal has ended"):
            use([1])


def test_a_cycle_can_be_walked_with_a_set_of_what_was_seen():
    ring, seen = List([1]), set()
    ring.append(ring)

    def once(items):
        return WalkResult.SKIP if items.id_ in seen else seen.add(items.id_)

    assert structural_walk(ring, (List, once), order="pre") is None
    with pytest.raises(RecursionError):
        structural_walk(ring)
    ring.clear()
