"""Overloads, comparisons and copies of C++ classes, built with our headers and with the peer's."""

import copy
import operator
import pickle
import types
from pathlib import Path

import numpy as np
import pytest
from support import native

import tvm_ffi


@pytest.fixture(scope="module", params=["ours", "peer"])
def lib(request):
    prefix = f"classes_{request.param}"
    source, flags = Path(__file__).with_name("classes.cc"), [f'-DPREFIX="{prefix}"']
    tvm_ffi.load_module(native.build(source, peer=request.param == "peer", flags=flags))
    lib = types.SimpleNamespace(vector_add=tvm_ffi.get_global_func(f"{prefix}.vector_add"))
    for name in ("Coin", "Note", "Safe", "Till"):
        cls = type(tvm_ffi.Object)(name, (tvm_ffi.Object,), {})
        setattr(lib, name, tvm_ffi.register_object(f"{prefix}.{name}")(cls))
    return lib


def test_the_schemas_choose_one_overload(lib):
    till = lib.Till()
    given = [1, 1.5, "a", [1], ["a"], lib.Coin(1), np.zeros(1), b"a", np.dtype("int8"), None]
    kinds = ["int", "float", "str", "ints", "strs", "coin", "tensor", "bytes", "dtype", "coin"]
    assert [till.kind(value) for value in given] == kinds
    assert till.runs == len(kinds)


@pytest.mark.parametrize(("args", "kwargs"), [((), {}), ((1, 2), {}), ((), {"_0": 1})])
def test_no_overload_runs_for_the_wrong_number_of_arguments(lib, args, kwargs):
    till = lib.Till()
    with pytest.raises(TypeError, match=r"^No matching overload of `kind`") as caught:
        till.kind(*args, **kwargs)
    assert "Array[str]" in str(caught.value) and till.runs == 0


def test_an_object_of_another_class_matches_no_overload(lib):
    with pytest.raises(TypeError, match=r"^No matching overload of `kind` for \(\w+\.Note\)"):
        lib.Till().kind(lib.Note(1))


def test_an_overload_that_ran_is_never_followed_by_another(lib):
    till = lib.Till()
    for work in (lambda: lib.vector_add("a", 1), lambda: till.add(), lambda: lib.vector_add(c=1)):
        before = till.runs
        with pytest.raises(TypeError):
            till.add(work)
        assert till.runs == before + 1


def test_choosing_does_not_take_a_moved_argument(lib):
    assert lib.Till().kind(lib.Coin(1)._move()) == "moved"


@pytest.mark.parametrize(
    "other", [None, 5, "5", 1.5, object(), [5]], ids=lambda value: type(value).__name__
)
def test_other_types_are_unequal(lib, other):
    coin = lib.Coin(5)
    assert coin.__eq__(other) is NotImplemented
    assert (coin == other, coin != other, other == coin) == (False, True, False)
    assert coin in [other, coin] and coin != lib.Note(5)


def test_inequality_and_order_follow_the_native_methods(lib):
    assert lib.Coin(5) == lib.Coin(5) and not operator.ne(lib.Coin(5), lib.Coin(5))
    assert (
        lib.Coin(4) < lib.Coin(5) > lib.Coin(4) and lib.Coin(4) < 5 and operator.gt(5, lib.Coin(4))
    )
    with pytest.raises(TypeError, match="'<' not supported"):
        operator.lt(lib.Coin(4), "5")


def test_an_error_inside_a_comparison_is_raised(lib):
    with pytest.raises(TypeError, match="has no len"):
        operator.le(lib.Note(1), lambda: len(1))


def test_equal_objects_hash_alike_or_not_at_all(lib):
    assert len({lib.Note(1), lib.Note(1), lib.Note(2)}) == 2
    with pytest.raises(TypeError, match="unhashable"):
        hash(lib.Coin(5))


def test_a_deep_copy_keeps_what_is_not_reflected_at_every_depth(lib):
    inner, outer = lib.Till(), lib.Till()
    inner.hide(1)
    outer.content = {"tills": [inner]}
    twin, alone = copy.deepcopy([outer, inner])
    inner.hide(2)
    assert alone.count() == 1 and twin.content["tills"][0].same_as(alone)


def test_hidden_state_that_cannot_be_copied_is_an_error(lib):
    with pytest.raises(TypeError, match="Cannot deep copy"):
        copy.deepcopy(lib.Safe())


def test_a_deep_copy_keeps_the_subclass_and_its_attributes(lib):
    class Mine(lib.Till):
        __slots__ = ("__dict__", "slot", "unset")

    mine = Mine()
    mine.slot, mine.myself = [1], mine
    twin = copy.deepcopy(mine)
    assert type(twin) is Mine and twin.myself is twin and not twin.same_as(mine)
    assert twin.slot == [1] and twin.slot is not mine.slot and not hasattr(twin, "unset")


def test_a_class_that_says_how_it_is_pickled_is_copied_so(lib):
    class Doubling(lib.Coin):
        def __reduce__(self):
            return lib.Coin, (2 * self.cents,)

    assert copy.deepcopy(Doubling(2)).cents == 4


def test_a_global_function_is_pickled(lib):
    assert pickle.loads(pickle.dumps(lib.vector_add))(1, 2) == 3
