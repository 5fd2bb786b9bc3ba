"""Python code that runs in the middle of an operation may change what is being worked on."""

import copy
import itertools

import pytest
from support.behaviour import library
from support.isolation import assert_survives, isolated

import tvm_ffi
from tvm_ffi import Array, Dict, List


def texts(count):
    return [f"a text on the heap {i}" for i in range(count)]


@pytest.mark.parametrize("view", [iter, Dict.keys, Dict.values, Dict.items])
@pytest.mark.parametrize("size", [3, 50])
@pytest.mark.parametrize(
    "change",
    [Dict.clear, Dict.popitem, lambda table: table.update({i: i for i in range(100)})],
    ids=["clear", "remove", "grow"],
)
def test_dict_changed_while_iterated(view, size, change):
    table = Dict(dict.fromkeys(texts(size), "a value on the heap"))
    iterator = iter(view(table))
    next(iterator)
    change(table)
    with pytest.raises(RuntimeError, match="changed"):
        next(iterator)


@pytest.mark.parametrize("size", [3, 50])
def test_values_may_be_replaced_while_iterating(size):
    table = Dict(dict.fromkeys(range(size), 0))
    for key in itertools.islice(table, 2 * size):
        table[key] += 1
    assert list(table.items()) == [(key, 1) for key in range(size)]


def test_list_changed_while_iterated_acts_as_a_list():
    def visit(items):
        for item in items:
            yield item
            if item == 1:
                items.extend(range(10, 50))
            if item == 12:
                items.clear()

    assert list(visit(List(range(3)))) == list(visit(list(range(3))))


# `index`, `value`, `lazy`, `Dying`, `function` and the objects of `hook` all call `act`.
STATEMENTS = [
    "items[index]",
    "items[index:]",
    "items[index] = 1",
    "items[index:] = [1]",
    "del items[index]",
    "items.pop(index)",
    "items.insert(index, 1)",
    "items[20] = value",
    "items.insert(20, value)",
    "items[5:20] = [value]",
    "items[::2] = [value] * 15",
    "items.extend([value])",
    "items[:] = lazy()",
    "items.extend(lazy())",
    "value in items",
    "items.index(value)",
    "items.remove(value)",
    "items == [value] * 30",
    "table[value] = 1",
    "table[key] = value",
    "table.get(value)",
    "table.pop(value, 0)",
    "table.setdefault(key, value)",
    "table.update({key: value, 1: value})",
    "table == {key: value}",
    "items.insert(0, Dying()); del items[0]",
    "items.insert(0, Dying()); items[0] = 1",
    "items[:0] = [Dying(), Dying()]; del items[:9]",
    "items[:0] = [Dying(), Dying()]; items[:9] = [1]",
    "items.insert(0, Dying()); items.clear()",
    "table[0] = Dying(); del table[0]",
    "table[0] = Dying(); table[0] = 1",
    "table[Dying()] = Dying(); table.clear()",
    "box.extra = Dying(); box.extra = 1",
    "box.extra = value",
    "plain.insert(0, value); convert(plain)",
    "plain.insert(0, value); List(plain)",
    "mapping[key] = value; convert(mapping)",
    "mapping[key] = value; Dict(mapping)",
    "lib.apply(lambda *args: repr(args), plain, items, box, raw, value)",
    "tvm_ffi.structural_walk(everything, (str, act))",
    'tvm_ffi.structural_walk(everything, (str, act), order="pre")',
    'tvm_ffi.structural_map(everything, (str, lambda text: act() or text + "!"))',
    'tvm_ffi.structural_map(everything._move(), (str, lambda text: act() or text + "!"))',
    "hook(); repr(everything)",
    "hook(); hash(everything)",
    "hook(); everything == twin",
    "hook(); tvm_ffi.structural_hash(everything)",
    "hook(); tvm_ffi.structural_equal(everything, twin)",
    "hook(); tvm_ffi.get_first_structural_mismatch(everything, twin)",
    "hook(); tvm_ffi.serialization.to_json_graph_str(everything)",
    "hook(); copy.deepcopy(everything)",
    "function()",
    "step = raw_iterator(table); step(2); act(); repr((step(0), step(1), step(2), step(0)))",
    "step = iter(table.items()); next(step); table.pop(key); table[1] = 1; repr(list(step))",
]


@isolated
def test_change_during_an_operation():
    from tvm_ffi.dataclasses import py_class

    lib, actions = library("ours"), []

    def act(*ignored):
        if actions:
            actions.pop()()

    def acting(result):
        return lambda *ignored: act() or result

    hooks = {"__ffi_repr__": "", "__ffi_hash__": 0, "__ffi_eq__": True, "__s_hash__": 0}
    hooks |= {"__s_equal__": True, "__data_to_json__": 0}
    body = {name: acting(result) for name, result in hooks.items()}
    hooked = py_class("robustness.Hooked")(type("Hooked", (tvm_ffi.Object,), body))

    def run(statement, grow):
        items, table = List(texts(30)), Dict(dict.fromkeys(texts(30), "a value on the heap"))
        plain, mapping, raw = texts(30), dict.fromkeys(texts(30)), bytearray(100)
        box = lib.Box("a label on the heap", 1, extra=texts(3))
        function = tvm_ffi.convert(act)
        names = {"everything": Array([items, table, box])}

        def hook():
            items[0] = table[texts(1)[0]] = hooked()
            names["twin"] = Array([List(items), Dict(table), box])
            names["twin"][0][0] = hooked()

        def change():
            for container in (items, table, plain, mapping):
                container.clear()
            if grow:
                items.extend(texts(200))
                table.update(dict.fromkeys(range(200)))
                plain.extend(texts(200))
            box.extra = box.label = "replaced"
            for owner in (box, function, names["everything"]):
                owner.__init_handle_by_constructor__(lib.echo, Array([]))
            raw.extend(bytes(100_000))

        names |= {"items": items, "table": table, "plain": plain, "mapping": mapping, "raw": raw}
        names |= {"box": box, "function": function, "hook": hook, "act": act, "lib": lib}
        names["index"] = type("Index", (), {"__index__": acting(20)})()
        names["value"] = type("Value", (), {"__tvm_ffi_value__": acting(1), "__eq__": acting(False),
                                            "__hash__": lambda self: 0})()  # fmt: skip
        names["Dying"] = type("Dying", (), {"__del__": act})
        names["lazy"] = lambda: (act() for _ in range(3))
        names["raw_iterator"] = tvm_ffi.get_global_func("ffi.DictForwardIterFunctor")
        names["key"] = texts(2)[1]
        actions[:] = [change]
        try:
            exec(statement, {**vars(tvm_ffi), "tvm_ffi": tvm_ffi, "copy": copy}, names)
        finally:
            repr((items, table))

    cases = itertools.product(STATEMENTS, [False, True])
    assert_survives(((case, lambda case=case: run(*case)) for case in cases), succeeding=60)
