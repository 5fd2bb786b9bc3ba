import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from structural.ir import (
    Call,
    Colour,
    Constant,
    Hooked,
    Lambda,
    Let,
    Pair,
    Scripted,
    Tagged,
    Var,
    random_value,
)

import tvm_ffi
from tvm_ffi import Array, Dict, List, Map, Shape, StructuralKey, structural_equal, structural_hash
from tvm_ffi.access_path import AccessKind, AccessPath

x, y, z = Var("x"), Var("y"), Var("z")
call = Call([1])


def mismatch(lhs, rhs):
    return tuple(map(repr, tvm_ffi.get_first_structural_mismatch(lhs, rhs)))


@pytest.mark.parametrize(
    ("lhs", "rhs"),
    [
        (float("nan"), -float("nan")),
        ({"a": 1, "b": [2]}, {"b": [2], "a": 1}),
        (Lambda([x, y], Pair(x, y)), Lambda([y, z], Pair(y, z))),
        (Lambda([Var("a", x)], x), Lambda([Var("b", y)], y)),
        (Let(x, {x: 1}), Let(y, {y: 1})),
        (Hooked([x], x, 1), Hooked([y], y, 2)),
        (Tagged(1, 2, note="a"), Tagged(1, 2, note="b")),
        (Pair(*[Constant(1)] * 2), Pair(Constant(1), Constant(1))),
        (Pair(x, Colour.red), Pair(x, Colour.red)),
    ],
)
def test_equal_values_hash_alike(lhs, rhs):
    assert structural_equal(lhs, rhs)
    assert structural_hash(lhs) == structural_hash(rhs)
    assert tvm_ffi.get_first_structural_mismatch(lhs, rhs) is None


@pytest.mark.parametrize(
    ("lhs", "rhs", "left", "right"),
    [
        (1, True, "", ""),
        (0.0, -0.0, "", ""),
        ([1], List([1]), "", ""),
        (x, y, "", ""),
        (Colour.red, Colour.green, "", ""),
        ([1, 2], [1], "[1]", "[<missing:1>]"),
        ({"a": 1}, {"a": 1, "b": 2}, '[<missing:"b">]', '["b"]'),
        (Pair(1, {"k": [2]}), Pair(1, {"k": [3]}), '.b["k"][0]', '.b["k"][0]'),
        (Lambda([x, y], x), Lambda([x, y], y), ".body", ".body"),
        (Let(Var("a", x), 1), Let(Var("b", y), 1), ".var.type", ".var.type"),
        (Pair(call, call), Pair(Call([1]), Call([1])), ".b", ".b"),
        (Hooked([1], 0), Hooked([2], 0), ".bound[0]", ".bound[0]"),
    ],
)
def test_first_mismatch(lhs, rhs, left, right):
    assert not structural_equal(lhs, rhs)
    assert structural_hash(lhs) != structural_hash(rhs)
    assert mismatch(lhs, rhs) == (f"<root>{left}", f"<root>{right}")


def test_free_variables_pair_up_only_on_request():
    assert structural_equal([x, y], [y, x], map_free_vars=True)
    assert structural_hash([x, y], map_free_vars=True) == structural_hash([y, x], True)
    assert not structural_equal([x, x], [x, y], map_free_vars=True)


def test_random_values_that_are_equal_hash_alike():
    for seed in range(200):
        a = random_value(seed)
        assert structural_equal(a, a)
        for b in (random_value(seed), random_value(seed, twist=9)):
            equal = structural_equal(a, b, True)
            assert equal == (tvm_ffi.get_first_structural_mismatch(a, b, True) is None)
            assert not equal or structural_hash(a, True) == structural_hash(b, True)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (None, 2654435769),
        (-1, 2654435833),
        (1.5, 4609434221268138618),
        ("a longer text", 4795401852),
        (b"a", 2654436625),
        (2**70, 2654440898),
        ([1, [2]], 883934531116557389),
        ({"a": 1, "b": 2}, 8387368743028195433),
        (Shape([2, 3]), 284796581919864661),
    ],
)
def test_hash_values_never_change(value, expected):
    assert structural_hash(value) == expected


def test_tensors():
    np = pytest.importorskip("numpy")
    a, b = np.array([1, 2], "int64"), np.array([1, 3], "int64")
    assert structural_equal(a, a.copy()) and structural_hash(a) == 5983373821352157463
    assert not structural_equal(a, b) and structural_equal(a, b, skip_tensor_content=True)
    assert structural_hash(b, skip_tensor_content=True) == 7239897801979776763
    assert not structural_equal(a, a.view("uint64"), skip_tensor_content=True)
    with pytest.raises(RuntimeError, match="contiguous CPU tensor"):
        structural_hash(np.arange(8)[::2])


def test_a_type_without_a_structure_is_refused():
    function = tvm_ffi.convert(len)
    with pytest.raises(TypeError, match=r"ffi\.Function"):
        structural_equal([function], [function])
    with pytest.raises(TypeError, match=r"ffi\.Function"):
        structural_hash([function])


@pytest.mark.parametrize(
    "double",
    [lambda v: Array([v, v]), lambda v: Pair(v, v), lambda v: Map({1: v, 2: v, z: 0})],
    ids=["Array", "object", "Map"],
)
def test_sharing_is_not_unfolded(double):
    a, b, other = 1, 1, 2
    for _ in range(200):
        a, b, other = double(a), double(b), double(other)
    assert structural_equal(a, b) and not structural_equal([a, a], [b, other])
    assert structural_hash(a) == structural_hash(b) != structural_hash(other)


def test_a_cycle_is_named():
    ring = List([0])
    ring.append(Pair(1, {"next": ring}))
    with pytest.raises(RecursionError, match="contains itself"):
        structural_hash(ring)
    with pytest.raises(RecursionError, match="contains itself"):
        structural_equal(ring, ring)
    assert not structural_equal(ring, List([0, Pair(1, {"next": List([])})]))
    ring.clear()


def test_a_hook_may_drop_the_values_being_read():
    def root():
        def hook(_):
            outer.clear()
            return 1

        outer = List([Pair([Scripted(hook), "a longer text" * 2], Pair(2, 3)), 4])
        return outer

    assert structural_hash(root()) == structural_hash(root())
    assert not structural_equal(root(), root())


def test_a_hook_that_goes_on_after_a_difference_reports_the_first():
    def all_three(equal):
        return all([equal([1], [2], 0, "first"), equal(1, 1, 0, "same"), equal(1, 2, 0, "last")])

    def forgiving(equal):
        return equal(1, 2, 0, "ignored") or True

    assert mismatch(Scripted(all_three), Scripted(0))[0] == "<root>.first[0]"
    assert mismatch([Scripted(forgiving), 1], [Scripted(0), 2])[0] == "<root>[1]"


def test_the_callback_of_a_hook_is_useless_elsewhere():
    kept = []

    def hook(mix):
        kept.append(mix)
        with ThreadPoolExecutor() as pool, pytest.raises(RuntimeError, match="its thread"):
            pool.submit(mix, 1, 0, 0).result()
        with pytest.raises(ValueError, match="region"):
            mix(1, 0, 7)
        return 2**64 + 5

    assert structural_hash(Scripted(hook)) == 5
    with pytest.raises(RuntimeError, match="only while the hook runs"):
        kept[0](1, 0, 0)


@pytest.mark.threads
def test_a_hook_reads_a_list_that_another_thread_changes():
    items, done = List([]), threading.Event()
    node = Scripted(lambda mix: mix(items, 0, 0))

    def churn():
        while not done.is_set():
            items.extend([["a longer text"]] * 300)
            items.clear()

    with ThreadPoolExecutor() as pool:
        churning = pool.submit(churn)
        try:
            assert len({structural_hash(node) for _ in range(100)}) <= 301
        finally:
            done.set()
        churning.result()


def test_structural_key():
    def key(variable):
        return StructuralKey(Lambda([variable], variable))

    assert key(x) == key(y) != StructuralKey(1) != 1
    assert key(x).hash_i64 % 2**64 == structural_hash(key(y).key)
    for mapping in (dict, Map, Dict):
        table = mapping({key(x): "identity", **{StructuralKey([n]): n for n in range(9)}})
        assert (table[key(z)], table[StructuralKey([7])]) == ("identity", 7)


def test_access_path():
    def path():
        return AccessPath.root().attr("a").array_item(1).map_item("k").attr_missing("b")

    assert repr(path()) == '<root>.a[1]["k"][<missing:"b">]'
    assert [(step.kind, step.key) for step in path().to_steps()][2:] == [
        (AccessKind.MAP_ITEM, "k"),
        (AccessKind.ATTR_MISSING, "b"),
    ]
    assert len({path(), path(), path().parent}) == 2 and path().depth == 4
    assert path().parent.is_prefix_of(path()) and not path().is_prefix_of(path().parent)
    with pytest.raises(ValueError, match=r"AccessPath\.root"):
        AccessPath()
