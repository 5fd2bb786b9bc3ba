"""The sequence and mapping protocols of Array, List, Map and Dict."""

import copy
from collections import abc

import pytest

from tvm_ffi import Array, Dict, List, Map


@pytest.mark.parametrize("kind", [Array, List])
def test_reading_a_sequence(kind):
    items = kind(x for x in (1, "two", None, 1))
    assert isinstance(items, abc.Sequence)
    assert (len(items), items[1], items[-1]) == (4, "two", 1)
    assert items[::-2] == [1, "two"] and type(items[1:]) is list
    assert list(reversed(items)) == [1, None, "two", 1]
    assert (items.index(None), items.count(1)) == (2, 2)
    assert "two" in items and 2 not in items and [1] in kind([[1]])
    assert items and not kind([])
    assert type(items + [2]) is type([2] + items) is kind  # noqa: RUF005
    with pytest.raises(IndexError, match=r"^Index out of range"):
        items[4]
    with pytest.raises(TypeError, match="indices must be integers"):
        items["0"]


@pytest.mark.parametrize("kind", [Array, List])
def test_sequences_compare_by_value(kind):
    assert kind([1, [2]]) == kind([1, [2]]) == [1, [2]]
    assert kind([1]) == (1,) and kind([1]) != kind([2]) and kind([1]) != "1"
    assert hash(kind([1, "a"])) == hash(kind([1, "a"]))


@pytest.mark.parametrize(
    "statement",
    [
        "x.append(9)",
        "x.extend(iter([8, 9]))",
        "x.extend(x)",
        "x += [9]",
        "x.insert(-99, 9); x.insert(99, 8); x.insert(-1, 7)",
        "x.append(x.pop(0) + x.pop())",
        "x.remove(2)",
        "x.reverse()",
        "x.clear()",
        "x[-1] = 9",
        "x[1:3] = [9]",
        "x[3:1] = [9]",
        "x[::2] = [7, 8, 9]",
        "del x[1]",
        "del x[1:3]",
        "del x[::-2]",
    ],
)
def test_list_changes_as_a_list_does(statement):
    ours, model = List(range(5)), list(range(5))
    exec(statement, {"x": ours})
    exec(statement, {"x": model})
    assert list(ours) == model


@pytest.mark.parametrize("kind", [Map, Dict])
@pytest.mark.parametrize("size", [3, 40])
def test_reading_a_mapping(kind, size):
    model = {f"key number {i}" if i % 2 else i: i for i in range(size)}
    table = kind(model)
    assert isinstance(table, abc.Mapping)
    assert list(table.items()) == list(model.items())
    assert (list(table), list(table.values())) == (list(model), list(model.values()))
    assert (len(table), len(table.keys()), table[2]) == (size, size, 2)
    assert (table.get("absent"), table.get("absent", 5)) == (None, 5)
    assert 0 in table and (0, 0) in table.items() and (0, 1) not in table.items()
    assert table.keys() & {0, "absent"} == {0}
    assert table == kind(model) and table != kind({})
    with pytest.raises(KeyError):
        table["absent"]


@pytest.mark.parametrize(
    "statement",
    [
        "x['c'] = 3",
        "x['a'] = x.pop('b') + x.pop('absent', 5)",
        "x.update({'b': 5, 'c': 6})",
        "x.setdefault('a', 9); x.setdefault('c', 9)",
        "del x['a']",
        "x.clear()",
    ],
)
def test_dict_changes_as_a_dict_does(statement):
    ours, model = Dict({"a": 1, "b": 2}), {"a": 1, "b": 2}
    exec(statement, {"x": ours})
    exec(statement, {"x": model})
    assert list(ours.items()) == list(model.items())


def test_numbers_of_different_types_are_different_keys():
    table = Dict()
    table[1], table[1.0], table[True] = "int", "float", "bool"
    assert list(table.values()) == ["int", "float", "bool"]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Array([1, "x", 2.5, None, True]), '(1, "x", 2.5, None, True)'),
        (Array([1]), "(1,)"),
        (List([1, []]), "[1, ()]"),
        (Map({"a": 1}), '{"a": 1}'),
        (Dict({1: List()}), "{1: []}"),
    ],
)
def test_repr(value, text):
    assert repr(value) == str(value) == text


def test_mutable_containers_are_shared_with_native_code(lib):
    items, table = List(), Dict()
    lib.echo(items).append(1)
    lib.echo(table)["a"] = items
    assert table["a"].same_as(items) and list(items) == [1]


def test_deep_copy_keeps_sharing():
    inner = List([1])
    twin = copy.deepcopy(Array([inner, inner]))
    assert twin[0].same_as(twin[1]) and not twin[0].same_as(inner)


def test_containers_are_generic():
    assert Array[int].__origin__ is Array and Dict[str, int].__args__ == (str, int)
