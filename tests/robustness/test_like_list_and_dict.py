"""Containers give the answers of list and dict, for seeded random values and operations."""

import copy
import fractions
import random
from unittest import mock

import pytest

import tvm_ffi
from tvm_ffi import Array, Dict, List, Map
from tvm_ffi.dataclasses import py_class

SEEDS = range(8)
LEAVES = [None, 0, 1, 1.0, True, -0.0, 2.5, 2**70, float(2**70), "a", "a text on the heap", b"a"]
LEAVES += [frozenset([1]), 3j]


def plain(rng, depth=3):
    """A value made of tuples and dicts, from few enough parts that equal ones are common."""
    kind = rng.randrange(4) if depth else 0
    if kind < 2:
        return rng.choice(LEAVES)
    parts = [plain(rng, depth - 1) for _ in range(rng.randrange(3))]
    if kind == 2:
        return tuple(parts)
    return {rng.choice([0, 1, 1.0, "a", (1, 2), (1.0, 2)]): part for part in parts}


def dressed(rng, value):
    """The same content, with each container of a random kind."""
    if isinstance(value, tuple):
        return rng.choice([tuple, list, Array, List])([dressed(rng, part) for part in value])
    if isinstance(value, dict):
        entries = [(key, dressed(rng, part)) for key, part in value.items()]
        return rng.choice([dict, Map, Dict])(rng.sample(entries, len(entries)))
    return frozenset([*value]) if type(value) is frozenset else value


def outcome(operation, *args):
    try:
        return operation(*args)
    except (IndexError, KeyError, ValueError) as error:
        return type(error)


@pytest.mark.parametrize("seed", SEEDS)
def test_equality_and_hash_go_by_content_at_every_depth(seed):
    rng = random.Random(seed)
    values = [(plain(rng),) for _ in range(40)]
    for a in values:
        ours = List(dressed(rng, a))
        for b in values:
            other = dressed(rng, b)
            assert (ours == other, other == ours, ours != other) == (a == b, a == b, a != b)
            assert a != b or hash(ours) == hash(Array(other))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", [Array, List])
def test_searching(kind, seed):
    rng = random.Random(seed)
    model = [plain(rng, 2) for _ in range(30)]
    items = kind([dressed(rng, value) for value in model])
    for value in [*model, *(plain(rng, 2) for _ in range(60))]:
        wanted, bounds = (
            dressed(rng, value),
            [rng.randint(-35, 35) for _ in range(rng.randrange(3))],
        )
        assert (wanted in items, items.count(wanted)) == (value in model, model.count(value))
        assert outcome(items.index, wanted, *bounds) == outcome(model.index, value, *bounds)


@pytest.mark.parametrize("seed", SEEDS)
def test_changing_a_list(seed):
    rng, items, model = random.Random(seed), List(), []
    for _ in range(600):
        value, at = plain(rng, 1), rng.randint(-9, 9)
        several = [plain(rng, 1) for _ in range(rng.randrange(4))]
        part = slice(*(rng.choice([None, rng.randint(-9, 9) or 1]) for _ in range(3)))
        name, *args = rng.choice(
            [
                ("append", value),
                ("insert", at, value),
                ("extend", several),
                ("remove", value),
                ("pop", at),
                ("reverse",),
                ("__getitem__", rng.choice([at, part])),
                ("__delitem__", rng.choice([at, part])),
                ("__setitem__", at, value),
                ("__setitem__", part, several),
            ]
        )
        assert outcome(getattr(items, name), *args) == outcome(getattr(model, name), *args)
        assert items == model and list(reversed(items)) == model[::-1]


@pytest.mark.parametrize("seed", SEEDS)
def test_changing_a_dict(seed):
    rng, table, model = random.Random(seed), Dict(), {}
    keys = [key for i in range(2 + 3 * seed) for key in (i, f"a key on the heap {i}")]
    for _ in range(600):
        key, value = rng.choice(keys), plain(rng, 1)
        pairs = [(rng.choice(keys), plain(rng, 1)) for _ in range(3)]
        name, *args = rng.choice(
            [
                ("__setitem__", key, value),
                ("__getitem__", key),
                ("__delitem__", key),
                ("__contains__", key),
                ("pop", key),
                ("pop", key, value),
                ("setdefault", key, value),
                ("update", rng.choice([list, dict, Map, Dict])(pairs)),
            ]
        )
        assert outcome(getattr(table, name), *args) == outcome(getattr(model, name), *args)
        assert table == model and list(table.items()) == list(model.items())
        assert (value in table.values()) == (value in model.values())
        assert ((key, value) in table.items()) == ((key, value) in model.items())


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5, 9, 40])
@pytest.mark.parametrize("spell", [int, "a key on the heap {}".format])
def test_a_key_renamed_during_iteration_is_noticed(size, spell):
    cursor_of = tvm_ffi.get_global_func("ffi.DictForwardIterFunctor")
    for steps in range(size + 1):
        for renamed in range(size):
            table = Dict(dict.fromkeys(map(spell, range(size))))
            iterator, cursor = iter(table), cursor_of(table)
            for _ in range(steps):
                next(iterator)
            del table[spell(renamed)]
            table[spell(size)] = None
            for step in (iterator.__next__, lambda: cursor(2)):  # noqa: B023
                with pytest.raises(RuntimeError, match="changed"):
                    step()


def test_a_list_that_shrinks_ends_its_reversed_iteration():
    items = List(range(5))
    assert [(item, items.clear())[0] for item in reversed(items)] == [4]


def test_python_objects_are_asked_whether_they_are_equal():
    half = fractions.Fraction(1, 2)
    items = List([[fractions.Fraction(1, 2)], 0.1 + 0.2, half.conjugate])
    assert items == [[half], pytest.approx(0.3), half.conjugate]
    assert items != [[half + 1], mock.ANY, mock.ANY]
    assert [half] in items and half.conjugate in items and len not in items
    items.remove(half.conjugate)
    assert len(items) == 2


def test_an_equal_dataclass_is_found():
    @py_class("like_list.Spot", eq=True)
    class Spot(tvm_ffi.Object):
        x: int

    assert Spot(1) in List([0, Spot(1)]) and Spot(2) not in List([0, Spot(1)])


def test_in_does_not_ask_an_object_that_is_no_dataclass():
    class Expression(tvm_ffi.StructuralKey):
        def __eq__(self, other):
            raise ValueError("ambiguous")

        __hash__ = None

    items = List([Expression(1)])
    assert Expression(1) in items and Expression(2) not in items and ... not in items


def test_remove_takes_the_item_that_it_compared():
    class Shifting:
        def __eq__(self, other):
            return other == 2 and not items.insert(0, "new")

        __hash__ = None

    items = List([1, 2, 3])
    items.remove(Shifting())
    assert items == ["new", 1, 3]


def test_deepcopy_keeps_what_separate_containers_share():
    inner, loose = List([1]), {1, 2}
    outer = Dict({"inner": inner, "loose": loose, "function": len})
    first, second, third, fourth = copy.deepcopy([outer, Array([inner]), inner, loose])
    assert first["inner"].same_as(second[0]) and second[0].same_as(third)
    assert first["loose"] is fourth and fourth is not loose
    assert copy.deepcopy(Dict({range(3): 1, frozenset([2]): 2})) == {frozenset([2]): 2, range(3): 1}
    assert first == outer and not third.same_as(inner)
