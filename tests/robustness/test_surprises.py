"""Small things that a Python programmer expects."""

import copy

import numpy as np
import pytest
from support.behaviour import library

import tvm_ffi
from tvm_ffi import Dict, List, Map


@pytest.mark.parametrize("key", ["absent", 7, None])
@pytest.mark.parametrize(
    "miss", [lambda k: Map({})[k], lambda k: Dict()[k], lambda k: Dict().pop(k), Dict().__delitem__]
)
def test_key_error_carries_the_key(miss, key):
    with pytest.raises(KeyError) as caught:
        miss(key)
    assert caught.value.args == (key,)


def test_copy_is_shallow():
    inner = List()
    items, table = List([inner]), Dict({0: inner})
    for original in (items, table):
        twin = copy.copy(original)
        assert type(twin) is type(original) and twin[0].same_as(inner)
        twin.clear()
        assert len(original) == 1


@pytest.mark.parametrize("kind", [Map, Dict])
def test_mapping_equals_a_dict(kind):
    table = kind({"a": 1, "b": {"c": [2]}})
    assert table == {"b": {"c": [2]}, "a": 1} == table
    assert table != {"a": 1} and table != {"a": 1, "b": 2} and table != [("a", 1)]
    assert table == Map(table) == Dict(table)


def test_views_can_be_printed():
    table = Map({"key": 12})
    assert "key" in repr(table.keys()) and "12" in repr(table.values()) + repr(table.items())


def test_numpy_and_torch_scalars():
    assert library("ours").as_bool(np.True_) is True
    torch = pytest.importorskip("torch")
    assert library("ours").as_device(torch.device("cuda:1")) == tvm_ffi.device("cuda:1")
    assert library("ours").echo(torch.device("cpu")) == tvm_ffi.device(torch.device("cpu"))


@pytest.mark.parametrize(
    "text", ["cuda:1 junk", "cuda:1:2", "cuda:", "cuda:1x", "cuda:4294967297", "cuda:1\0", ""]
)
def test_bad_device(text):
    with pytest.raises(ValueError):
        tvm_ffi.device(text)
    with pytest.raises((ValueError, TypeError)):
        library("ours").as_device(text)


@pytest.mark.parametrize("text", ["int32 junk", "int999", "int8x", "int8x70000", "int8\0", "int-8"])
def test_bad_dtype(text):
    with pytest.raises(ValueError):
        tvm_ffi.dtype(text)


def test_numbers_that_do_not_fit_are_refused():
    for make in (
        lambda: tvm_ffi.device("cuda", 2**32 + 1),
        lambda: tvm_ffi.device(2**32 + 2),
        lambda: tvm_ffi.int8.with_lanes(2**16 + 2),
        lambda: tvm_ffi.dtype.from_dlpack_data_type((0, 256 + 8, 1)),
        lambda: library("ours").as_shape(tvm_ffi.Shape([2**64])),
    ):
        with pytest.raises((ValueError, OverflowError)):
            make()


def test_unnamed_device_can_be_printed():
    assert "99" in str(tvm_ffi.device(99)) and "99" in repr(tvm_ffi.device(99))


@pytest.mark.parametrize("route", ["from_dlpack", "argument", "container", "twice"])
def test_read_only_array_is_accepted_and_stays_read_only(route):
    array = np.frombuffer(b"\1\2", "uint8")
    tensor = {
        "from_dlpack": tvm_ffi.from_dlpack,
        "argument": tvm_ffi.with_contract(library("ours").as_tensor, x="T[n]"),
        "container": lambda array: tvm_ffi.Array([array])[0],
        "twice": lambda array: tvm_ffi.from_dlpack(tvm_ffi.from_dlpack(array)),
    }[route](array)
    back = np.from_dlpack(tensor)
    assert back.tolist() == [1, 2] and not back.flags.writeable
    # The older kind of capsule cannot say that its data is read-only.
    with pytest.raises(BufferError):
        tensor.__dlpack__()


def test_read_only_array_does_not_become_a_torch_tensor_over_the_same_memory():
    torch = pytest.importorskip("torch")
    data = bytes([1, 2])
    same = tvm_ffi.with_contract(library("ours").echo, both="list uint8[_]")
    result = same([torch.zeros(1, dtype=torch.uint8), np.frombuffer(data, "uint8")])[1]
    if isinstance(result, torch.Tensor):
        result += 1
    assert list(data) == [1, 2]


def test_capsule_is_consumed_once():
    capsule = np.zeros(1).__dlpack__()
    tvm_ffi.from_dlpack(capsule)
    with pytest.raises((ValueError, TypeError)):
        tvm_ffi.from_dlpack(capsule)
