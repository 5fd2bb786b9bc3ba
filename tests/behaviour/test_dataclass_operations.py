"""Printing, comparing, hashing and deep-copying values of every kind."""

import copy
import math
from typing import Any

import pytest
from support.runtime import differs

import tvm_ffi
from tvm_ffi import Dict, List, Object, Shape, testing
from tvm_ffi.dataclasses import py_class

show, equal, less, at_most, digest, deep_copy = (
    tvm_ffi.get_global_func(f"ffi.{name}")
    for name in (
        "ReprPrint",
        "RecursiveEq",
        "RecursiveLt",
        "RecursiveLe",
        "RecursiveHash",
        "DeepCopy",
    )
)


@py_class("operation_test.Link")
class Link(Object):
    value: Any
    next: Any = None


def ring(*values):
    links = [Link(value) for value in values]
    for link, following in zip(links, links[1:] + links[:1], strict=True):
        link.next = following
    return links[0]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ([None, True, -(2**70)], "(None, True, -1180591620717411303424)"),
        ([1.0, 1 / 3, 1e20, math.nan, -math.inf], "(1, 0.333333, 1e+20, nan, -inf)"),
        ('a"\\\n\x01é😀', r'"a\"\\\n\x01\u00e9\U0001f600"'),
        (b'a"\xff', r'b"a\x22\xff"'),
        ([[], [1], List([]), List([1, 2])], "((), (1,), [], [1, 2])"),
        ({"a": Dict({1: 2}), 3: {}}, '{"a": {1: 2}, 3: {}}'),
        (
            [Shape([2, 3]), tvm_ffi.dtype("int8"), tvm_ffi.device("cuda:1")],
            "(Shape(2, 3), int8, cuda:1)",
        ),
        ([len, tvm_ffi.core.MISSING], "(ffi.Function, <MISSING>)"),
        (
            [Link(1)] * 2,
            "(operation_test.Link(value=1, next=None), operation_test.Link(value=1, next=None))",
        ),
        (ring(1), "operation_test.Link(value=1, next=...)"),
        (testing._TestCxxClassBase(1, 2), "testing.TestCxxClassBase"),
    ],
    ids=range(11),
)
def test_repr(value, text):
    assert show(value) == text


EQUAL = [
    (math.nan, math.nan),
    (0.0, -0.0),
    (2**70, 2**70),
    ("eight letters", "eight letters"),
    ({1: [2], 3: 4}, {3: 4, 1: [2]}),
    (Shape([1, 2]), Shape([1, 2])),
    (Link([Link(1)]), Link([Link(1)])),
    (ring(1, 2), ring(1, 2)),
    (testing.TestCompare(1, "a", 2), testing.TestCompare(1, "a", 3)),
    (testing.TestCustomCompare(1, "a"), testing.TestCustomCompare(1, "b")),
]
UNEQUAL = [
    (1, 1.0),
    (1, True),
    (None, 0),
    ("a", b"a"),
    ([1], List([1])),
    ([1], [1, 2]),
    ({1: 2}, {2: 2}),
    ({1: 2}, {1: 3}),
    (ring(1, 2), ring(1, 3)),
    (testing.TestHash(1, "a", 2), testing.TestHash(1, "a", 3)),
]
ASCENDING = [
    (None, 0),
    (False, True),
    (-(2**70), 1),
    (2**70, 2**71),
    ("abcdefghij", "b"),
    (b"a", b"ab"),
    ([1], [1, 0]),
    ([1, 9], [2]),
    (Shape([1]), Shape([1, 0])),
    (tvm_ffi.device("cpu:3"), tvm_ffi.device("cuda:0")),
    (Link({1: 2}, 1), Link({1: 2}, 2)),
    (testing.TestCustomCompare(1, "z"), testing.TestCustomCompare(2, "a")),
]


@pytest.mark.parametrize(("a", "b"), EQUAL, ids=range(len(EQUAL)))
def test_equal_values_hash_alike(a, b):
    assert equal(a, b) and equal(b, a) and digest(a) == digest(b)


@pytest.mark.parametrize(("a", "b"), UNEQUAL, ids=range(len(UNEQUAL)))
def test_unequal_values(a, b):
    assert not equal(a, b) and not equal(b, a)


@pytest.mark.parametrize(("a", "b"), ASCENDING, ids=range(len(ASCENDING)))
def test_order(a, b):
    assert less(a, b) and at_most(a, b) and at_most(a, a)
    assert not less(b, a) and not at_most(b, a) and not less(a, a)


@pytest.mark.parametrize(
    ("a", "b", "kind", "message"),
    [
        (1, 1.5, TypeError, "Cannot compare values of different types: int vs float"),
        (math.nan, 1.0, TypeError, "Cannot order NaN values"),
        ({1: 2}, {1: 3}, TypeError, "Cannot order Map/Dict values"),
        (ring(1), ring(1), ValueError, "cyclic reference detected in ordering"),
    ],
    ids=range(4),
)
def test_values_without_an_order(a, b, kind, message):
    with pytest.raises(kind, match=message):
        less(a, b)


def test_hash_values_are_stable():
    values = [None, 1.5, "a", 2**64, [1], {1: 2, 3: 4}, Shape([1]), tvm_ffi.dtype("float32")]
    assert [digest(value) for value in values] == [
        2654435769,
        4609434221268138618,
        2654439979,
        1,
        -2659982364743805512,
        8690102117780430760,
        -2990475603011931522,
        11093831584875,
    ]


def test_hash_flags_and_hooks():
    assert digest(testing.TestHash(1, "a", 2)) == digest(testing.TestHash(1, "a", 3))
    assert digest(testing.TestHash(1, "a", 2)) != digest(testing.TestHash(1, "b", 2))
    assert digest(testing.TestCustomHash(1, "a")) == digest(1)
    with pytest.raises(
        ValueError, match="defines __ffi_eq__ or __ffi_compare__ but not __ffi_hash__"
    ):
        digest(testing.TestEqWithoutHash(1, "a"))


def test_a_deep_copy_keeps_sharing_and_cycles():
    shared = Link(List([1]))
    first, second, by_key = deep_copy([shared, shared, {shared: 1}])
    assert first.same_as(second) and first in by_key and not first.same_as(shared)
    first.value.append(2)
    assert list(shared.value) == [1]

    shared.next = array = tvm_ffi.convert([shared])
    clone = deep_copy(array)
    assert clone[0].next.same_as(clone) and not clone.same_as(array)


def test_a_deep_copy_refuses_what_cannot_be_copied():
    with pytest.raises(RuntimeError, match="Cannot deep copy object of type"):
        deep_copy([testing.TestNonCopyable(1)])


@differs("the peer copies each object of a Python container on its own")
def test_deepcopy_keeps_what_separate_objects_share():
    shared = Link(0)
    first, second = copy.deepcopy([Link(shared), Link(shared)])
    assert first.value.same_as(second.value) and not first.value.same_as(shared)


@differs("the peer finds any two functions, tensors or opaque objects equal")
def test_objects_without_fields_are_not_all_equal():
    function, token = tvm_ffi.convert(len), object()
    assert equal(function, function) and not equal(function, abs)
    assert equal(token, token) and not equal(token, object())
    np = pytest.importorskip("numpy")
    assert equal(np.zeros(3), np.zeros(3)) and not equal(np.zeros(3), np.ones(3))
    assert show(np.zeros((2, 3), "float32")) == "float32[2, 3]@cpu:0"


@differs("the peer orders strings by signed bytes and hashes a cycle by where it closes")
def test_corner_cases_agree_with_python():
    assert less("a", "é")
    assert equal(ring(1), ring(1, 1)) and digest(ring(1)) == digest(ring(1, 1))
    assert digest(ring(1)) != digest(ring(2))
