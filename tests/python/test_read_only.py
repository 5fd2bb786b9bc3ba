"""Native code gets read-only memory only where a contract says that it is only read."""

from typing import Any

import numpy as np
import pytest

import tvm_ffi
import tvm_ffi.testing
from tvm_ffi.dataclasses import py_class

nop = tvm_ffi.get_global_func("testing.nop")


@py_class("read_only.Box")
class Box(tvm_ffi.Object):
    value: Any


def constant():
    return np.frombuffer(bytes(8), np.float32)


def shared(tensor):
    items = tvm_ffi.List([tensor])
    return [items, tvm_ffi.List([items])]


SHAPES = {
    "bare": lambda x: x,
    "tensor": tvm_ffi.from_dlpack,
    "moved": lambda x: tvm_ffi.Array([x])._move(),
    "no axes": lambda x: x[0, ...],
    "nested": lambda x: [1, {"key": ([x],)}],
    "key": lambda x: {tvm_ffi.from_dlpack(x): 1},
    "Array": lambda x: tvm_ffi.Array([[x]]),
    "Dict": lambda x: tvm_ffi.Dict({1: x}),
    "shared": shared,
}
PLACES = {
    "argument": nop,
    "late argument": lambda value: nop(*range(40), value),
    "Python function": tvm_ffi.convert(lambda value: None),
    "beside a contract": tvm_ffi.with_contract(
        lambda value, x: None, value=object, x="optional T[n]"
    ),
    "constructor": Box,
    "field": lambda value: setattr(Box(None), "value", value),
    "result": lambda value: tvm_ffi.convert(lambda: value)(),
    "append": lambda value: tvm_ffi.List().append(value),
    "extend": lambda value: tvm_ffi.List().extend([value]),
    "item": lambda value: tvm_ffi.List([0]).__setitem__(0, value),
    "entry": lambda value: tvm_ffi.Dict().__setitem__(0, value),
    "update": lambda value: tvm_ffi.Dict().update({0: value}),
    "setdefault": lambda value: tvm_ffi.Dict().setdefault(0, value),
}


@pytest.mark.parametrize("place", PLACES)
def test_it_is_refused_at_any_depth(place):
    alive = tvm_ffi.from_dlpack(constant())
    for shape in SHAPES.values():
        PLACES[place](shape(constant().copy()))
        with pytest.raises(BufferError, match="read-only tensor"):
            PLACES[place](shape(constant()))
    assert alive.shape == (2,)


def test_a_memory_map_is_refused(tmp_path):
    np.save(tmp_path / "x.npy", np.ones(2))
    with pytest.raises(BufferError, match=r"Argument #1 of `testing\.nop`"):
        nop(0, np.load(tmp_path / "x.npy", mmap_mode="r"))


@pytest.mark.parametrize("wrap", [lambda x: x, tvm_ffi.from_dlpack])
def test_a_contract_decides(wrap):
    tvm_ffi.with_contract(nop, x="T[n]", more="list T[n]")(wrap(constant()), [wrap(constant())])
    for text in ("mut T[n]", "out T[2]"):
        with pytest.raises(ValueError, match="x is read-only"):
            tvm_ffi.with_contract(nop, like="T[2]", x=text)(constant().copy(), wrap(constant()))


def test_the_runtime_still_reads_it():
    held = tvm_ffi.Array([constant()])
    assert held == tvm_ffi.Array([constant()]) and "float32" in repr(held)
    assert tvm_ffi.structural_equal(held, [constant().copy()])


def test_a_jax_array_is_never_written():
    x = pytest.importorskip("jax.numpy").ones(2)
    nop(x)
    assert type(tvm_ffi.with_contract(nop, x="T[n]", out="out T[n]")(x)) is type(x)
    for text, value in (("mut T[2]", x), ("out T[2]", x), ("mut list T[2]", [x])):
        with pytest.raises(ValueError, match="y is read-only"):
            tvm_ffi.with_contract(nop, like="T[2]", y=text)(constant().copy(), value)
