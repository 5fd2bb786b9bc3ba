"""An `out` is returned, and allocated in the caller's framework if it is left out."""

import inspect
import pydoc
import sys

import numpy as np
import pytest

import tvm_ffi

X = np.arange(4, dtype="float32")


def test_numpy_in_numpy_out(lib):
    y = lib.add(X.reshape(2, 1, 2), scale=2)
    assert type(y) is np.ndarray and y.flags.owndata and y.flags.writeable
    assert y.tolist() == [[[0, 2]], [[4, 6]]]
    alone = object()
    assert sys.getrefcount(y) == sys.getrefcount(alone)
    assert lib.add(X[:0]).shape == (0,)


@pytest.mark.parametrize("code", "?bBhHiIlLefdFD")
def test_every_numpy_dtype(declare, code):
    assert declare(x="T[]", y="out T[2]")(np.ones((), code)).dtype == np.dtype(code)


def test_a_dtype_that_numpy_gets_from_an_extension(declare):
    ml_dtypes = pytest.importorskip("ml_dtypes")
    assert declare(x="T[n]", y="out bfloat16[n]")(X).dtype == ml_dtypes.bfloat16
    with pytest.raises(TypeError, match="numpy has no dtype int8x4"):
        declare(x="T[n]", y="out int8x4[n]")(X)


def test_torch_in_torch_out(lib, declare):
    torch = pytest.importorskip("torch")
    x = torch.nn.Parameter(torch.ones(2, 3), requires_grad=False)
    y = lib.add(x, X[:3])
    assert type(y) is torch.Tensor and y.tolist() == [[1, 2, 3]] * 2
    assert lib.add(x, out=y) is y
    assert lib.add(x[:0]).shape == (0, 3)
    assert declare(x="T[n]", y="out T[]")(torch.ones(1).bfloat16()).dtype == torch.bfloat16
    assert type(lib.add(X[:3], x[0])) is np.ndarray


def test_any_array_api_library(lib):
    xp = pytest.importorskip("array_api_strict")
    x = xp.asarray(X, device=xp.Device("device1"))
    y = lib.add(x, scale=2)
    assert type(y) is type(x) and y.device == x.device and xp.all(y == x * 2)


def test_our_tensor_where_there_is_no_framework(lib):
    class Foreign:
        __dlpack__, __dlpack_device__ = staticmethod(X.__dlpack__), X.__dlpack_device__

    for y in (lib.add(tvm_ffi.from_dlpack(X)), lib.add(Foreign()), lib.count(4)):
        assert type(y) is tvm_ffi.Tensor and np.from_dlpack(y).tolist() == X.tolist()
    assert lib.count().shape == (3,)
    assert lib.scratch(5).shape == (5, 2)


def test_a_device_with_no_allocator(lib, declare):
    with pytest.raises(RuntimeError, match="f: y cannot be allocated on cuda:1"):
        declare(x="T[n]", y="out T[n]")(lib.pretend([1], "cuda:1"))


@pytest.mark.parametrize("library", ["numpy", "torch", "array_api_strict", "tvm_ffi"])
@pytest.mark.parametrize("alignment", [32, 4096])
def test_results_are_aligned(declare, library, alignment):
    x = pytest.importorskip(library).from_dlpack(X)
    f = declare(x="T[n]", y=f"out T[n] align={alignment}")
    for y in [f(x) for _ in range(8)]:
        assert type(y) is type(x) and tvm_ffi.from_dlpack(y).data_ptr() % alignment == 0


def test_a_given_out_is_written_and_returned(lib):
    y = np.zeros(4, "float32")
    assert lib.add(X, out=y) is y and y.tolist() == X.tolist()
    assert lib.add(X, None, y, 2.0) is y and y[1] == 2
    alone = object()
    assert sys.getrefcount(y) == sys.getrefcount(alone)


def test_several_results_follow_the_functions_own(lib):
    half, low, high = result = lib.split(X)
    assert type(result) is tuple and (half, low.tolist(), high.tolist()) == (2, [0, 1], [2, 3])
    total = np.zeros((), "float32")
    _, first, second = lib.split(X * 2, high=high, total=total)
    assert second is high and (first.tolist(), high.tolist(), total) == ([0, 2], [4, 6], 4)


def test_an_out_before_a_required_parameter(lib):
    assert (
        lib.repeat(x=X[:2], times=2).tolist() == lib.repeat(None, X[:2], 2).tolist() == [0, 0, 1, 1]
    )
    assert lib.repeat.__signature__.bind(x=X, times=2)


def test_arrays_of_any_rank_and_number_reach_the_function(lib):
    for rank in (1, 6, 7, 20):
        x = X.reshape((1,) * (rank - 1) + (4,))
        assert lib.add(x, X).ravel().tolist() == [0, 2, 4, 6]
    assert (
        tvm_ffi.get_global_func("contracts.total")(*(np.full(1, at, "float32") for at in range(14)))
        == 91
    )


def test_the_gil_setting_leaves_the_results_alone(lib):
    add = lib.get_function("add")
    for setting in (False, True):
        add.release_gil = setting
        assert add.release_gil is setting and type(add(X)) is np.ndarray


def test_globals_allocate_too(lib):
    like = tvm_ffi.get_global_func("contracts.like")
    assert type(like(X, X)) is np.ndarray


def test_signature_and_help_show_the_contract(lib):
    parameters = inspect.signature(lib.add).parameters
    assert parameters["out"].default is None
    assert "out float32[..., d]" in str(parameters["out"])
    assert "optional float32[d]" in str(parameters["bias"])
    assert "float32[..., d] @cpu" in pydoc.render_doc(lib.add)
