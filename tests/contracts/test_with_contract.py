"""A function that declares nothing gets a contract from its caller."""

import gc
import inspect
import pickle
import weakref
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from support import process
from support.external import ROOT, external

import tvm_ffi

X = np.arange(4, dtype="float32")


def test_types_and_defaults():
    seen = []

    def kernel(x, out, *rest):
        """Notes its arguments."""
        seen.append(rest)

    f = tvm_ffi.with_contract(
        kernel, x="T[n]", out="out T[k]", k=int, eps=1e-6, how=(str, "fast"), axes=list[int]
    )
    assert f(X, k=2, axes=[]).shape == (2,)
    assert seen == [(2, 1e-6, "fast", [])]
    assert isinstance(f, tvm_ffi.Function) and f.__name__ == "kernel"
    assert f.__doc__.startswith(kernel.__doc__)
    assert list(inspect.signature(f).parameters) == ["x", "out", "k", "eps", "how", "axes"]


@pytest.mark.parametrize(
    ("declared", "good", "bad"),
    [
        (float, [1, 1.5, np.float32(2), np.array(2.0)], ["1", None, np.ones(1), {1}]),
        (int, [1, True, np.array(2)], [1.5, "1"]),
        (str, ["a", Path("a")], [b"a", 1]),
        (tvm_ffi.Device, ["cuda:1", tvm_ffi.device("cpu")], ["nowhere", 1]),
        (tvm_ffi.dtype, ["int8", np.int8], ["nothing", 1]),
        ((str, None), ["a", None], [1]),
        (list[int], [[], (1, 2), [np.array(1)]], [[1.5], 1, None, {1: 2}]),
        (dict[str, tuple[int, str]], [{"a": (1, "b")}], [{"a": (1,)}, {1: (1, "b")}]),
        (int | str, [1, "a"], [1.5]),
        (Callable, [len], [1, None]),
        (tvm_ffi.Module, [tvm_ffi.system_lib()], [1, None, tvm_ffi.List()]),
        (object, [None, {1}], []),
    ],
)
def test_declared_types_are_enforced(declared, good, bad):
    calls = []
    f = tvm_ffi.with_contract(lambda x, value: calls.append(value), x="T[n]", value=declared)
    for value in good:
        f(X, value)
    for value in bad:
        with pytest.raises(TypeError, match=r"value is .*, but"):
            f(X, value)
    assert len(calls) == len(good)


def test_a_body_that_raises_a_type_error_runs_once():
    def add_one(y, by):
        np.from_dlpack(y)[:] += by
        raise TypeError("a fault in the body")

    y = np.zeros(2, np.float32)
    with pytest.raises(TypeError, match=r"^a fault in the body$"):
        tvm_ffi.with_contract(add_one, y="mut float32[n]", by=float)(y, np.array(2.0))
    assert y.tolist() == [2, 2]


def test_a_cycle_through_it_is_collected():
    class Layer:
        def __init__(self):
            self.checked = tvm_ffi.with_contract(self.run, x="T[n]", out="out T[n]")
            self.checked(X)

        def run(self, x, out): ...

    alive = weakref.ref(Layer())
    gc.collect()
    assert alive() is None


def test_the_functions_own_defaults_and_result_are_kept(lib):
    narrowed = tvm_ffi.with_contract(lib.add, a="T[2]", b="optional T[2]", c="out T[2]", d=float)
    assert narrowed(a=X[:2]).tolist() == [0, 1]
    with pytest.raises(ValueError, match=r"add: a has shape \[4\], but must be \[2\]"):
        narrowed(X)
    status, y = tvm_ffi.with_contract(lambda y: 7, y="out int8[1]")()
    assert (status, y.dtype) == (7, "int8")


def test_the_parameters_must_be_those_that_it_publishes(lib):
    with pytest.raises(TypeError, match="fill has 2 parameters, but 1 are named"):
        tvm_ffi.with_contract(lib.fill, x="T[n]")
    with pytest.raises(TypeError, match="value is no tensor"):
        tvm_ffi.with_contract(lib.fill, x="T[n]", value="T[]")


def test_native_callers_are_checked_too(lib, declare):
    with pytest.raises(ValueError, match=r"f: x has shape \[4\]"):
        lib.call_with_views(declare(x="T[3]"), [X])


def test_pickle_never_drops_the_contract(lib):
    narrowed = tvm_ffi.with_contract(
        tvm_ffi.get_global_func("contracts.count"), n=int, out="out float32[2]"
    )
    with pytest.raises((TypeError, RuntimeError, pickle.PicklingError)):
        pickle.dumps(narrowed)


@pytest.mark.client
def test_a_kernel_from_apache_tvm(tmp_path):
    path = tmp_path / "mirror.so"
    process.python(ROOT / "examples" / "deploy" / "compile.py", path, path=[external("clients")])
    source = """
        import sys, numpy as np, pytest, tvm_ffi
        kernel = tvm_ffi.load_module(sys.argv[1]).mirror
        mirror = tvm_ffi.with_contract(kernel, x="float32[4096]", y="out float32[4096]")
        x = np.arange(4096, dtype="float32")
        assert np.array_equal(mirror(x), x**2 + x[::-1] ** 2)
        with pytest.raises(ValueError, match="y is read-only"):
            mirror(x, np.frombuffer(bytes(mirror(x)), "float32"))
    """
    process.script(source, path)
