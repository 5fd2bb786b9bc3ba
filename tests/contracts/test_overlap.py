"""A tensor that is written overlaps neither itself nor another argument."""

import random
from collections import Counter

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import tvm_ffi

ANY = "strided"


def test_an_out_that_is_its_input(lib):
    y = np.arange(4, dtype="float32")
    with pytest.raises(ValueError, match=r"^add: out is written, but overlaps x in memory"):
        lib.add(y, out=y)
    with pytest.raises(ValueError, match="low is written, but overlaps x"):
        lib.split(y, y[2:])
    with pytest.raises(ValueError, match="low is written, but overlaps high"):
        lib.split(y.copy(), y[:2], y[1:3])
    lib.split(y.copy(), y[:2], y[2:])
    assert lib.add(y, y).tolist() == [0, 2, 4, 6]


def test_an_alias_allows_only_the_very_same(declare):
    f = declare(x=f"T[n, n] {ANY}", y=f"T[n, n] {ANY}", out=f"out T[n, n] {ANY} alias=x")
    big, other = np.ones((3, 2)), np.ones((2, 2))
    x = big[:2]
    assert f(x, other, x) is x
    f(x, other, big[:2])
    for args in ((x, other, x.T), (x, other, big[1:]), (other, x, x)):
        with pytest.raises(ValueError, match="only the very same"):
            f(*args)
    declare(x="T[...]", y="T[...]", out="out T[...] alias=x|y")(x, x, x)
    declare(x="mut T[...]", out="out T[...] alias=x")(x, x)


@pytest.mark.parametrize("mode", ["mut", "out", "scratch"])
def test_a_tensor_that_overlaps_itself(declare, mode):
    f, row = declare(y=f"{mode} float64[n, d] {ANY}"), np.ones(12)
    for strides in ((0, 8), (8, 0), (8, 8), (16, 8), (-8, 16)):
        with pytest.raises(ValueError, match="must not overlap itself"):
            f(as_strided(row[3:], (3, 3), strides))
    for shape, strides in (((1, 3), (0, 8)), ((0, 3), (8, 0)), ((3, 2), (16, 24))):
        f(as_strided(row, shape, strides))


def test_lists_and_tensors_with_no_contract(declare):
    rows = np.ones((3000, 2))
    f = declare(xs="list mut T[d]", other=tvm_ffi.Tensor | None)
    f(list(rows[::-1]), None)
    with pytest.raises(ValueError, match=r"xs\[\d+\] is written, but overlaps xs\[\d+\]"):
        f([*rows, rows[7]], None)
    with pytest.raises(ValueError, match=r"xs\[1\] is written, but overlaps other"):
        f([rows[0], rows[5]], rows[3:])
    declare(xs="list T[d]")([rows[0], rows[0]])


def test_large_interleaved_views_pass(declare):
    f = declare(k=f"mut T[...] {ANY}", v=f"mut U[*_] {ANY}")
    cache, qkv, line = np.empty((64, 2, 16, 4, 8)), np.empty((500, 3 * 32)), np.empty(10**6)
    f(cache[:, 0], cache[:, 1])
    f(qkv[:, :32].reshape(500, 4, 8), qkv[:, 32:48].reshape(500, 2, 8))
    f(line[::2], line[1::4])
    with pytest.raises(ValueError, match="overlaps"):
        f(qkv[:, :33], qkv[:, 32:48])


def test_it_agrees_with_numpy(declare):
    f, memory = declare(y=f"mut T[...] {ANY}", x=f"U[*_] {ANY}"), np.zeros(120, "int16")
    rng, outcomes = random.Random(0), Counter()

    def view():
        whole = memory.view(rng.choice(["int8", "int16", "int32"]))
        whole = whole.reshape(rng.choice([(-1,), (6, -1), (3, 4, -1)]))
        cuts = [
            slice(*sorted(rng.choices(range(extent + 1), k=2)), rng.choice([1, 1, 2, 3]))
            for extent in whole.shape
        ]
        part = whole[tuple(cuts)]
        return rng.choice([part, part.T, part[::-1]])

    for _ in range(6000):
        y, x = view(), view()
        try:
            refused = f(y, x) is not None
        except ValueError:
            refused = True
        assert refused == np.shares_memory(y, x), (y.__array_interface__, x.__array_interface__)
        outcomes[refused, np.may_share_memory(y, x)] += 1
    assert min(outcomes[True, True], outcomes[False, True]) > 200
