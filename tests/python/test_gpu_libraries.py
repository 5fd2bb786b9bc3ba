"""Streams and results for CuPy, Numba and our own tensors, with mocks of them and of the driver."""

import contextlib
import ctypes
import sys
import types
from pathlib import Path

import numpy as np
import pytest
from support import native
from support.dlpack import Producer
from support.isolation import isolated

import tvm_ffi

GPU = tvm_ffi.device("cuda:0")
CAPTURING = 0xCA0
stream_seen = tvm_ffi.convert(lambda *tensors: tvm_ffi.get_raw_stream(GPU))
like = tvm_ffi.with_contract(lambda x, out: None, x="T[n]", out="out T[n]")


class Driver:
    def __init__(self):
        flags = ["-Wl,-soname,libcuda.so.1"]
        self.library = ctypes.CDLL(
            native.build(Path(__file__).with_name("fake_driver.c"), flags=flags)
        )

    def __getitem__(self, name):
        return ctypes.c_int64.in_dll(self.library, name)

    def waits(self):
        """Take the pairs of a stream and the one that it was made to wait for."""
        pairs = (ctypes.c_int64 * 2 * self["wait_count"].value).in_dll(self.library, "waits")
        self["wait_count"].value = 0
        assert self["depth"].value == 0
        return list(map(tuple, pairs))


def mock_cupy(stream):
    class ndarray(Producer):
        def __init__(self, offset=0):
            super().__init__(2, offset)
            self.device = contextlib.nullcontext()
            self.device.id = 0

        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self, *, stream=None, max_version=None):
            self.streams.append(stream)
            return Producer(2, offset=self.offset).__dlpack__()

    cuda = types.SimpleNamespace(get_current_stream=lambda _: types.SimpleNamespace(ptr=stream))
    sys.modules["cupy"] = types.SimpleNamespace(
        ndarray=ndarray, cuda=cuda, empty=lambda *_: ndarray(16)
    )
    return ndarray


class Leader(Producer):
    def __tvm_ffi_env_stream__(self):
        return 32


def described(memory, **entries):
    entries = {"shape": memory.shape, "typestr": memory.dtype.str, "version": 3, **entries}
    entries.setdefault("data", (memory.ctypes.data, False))
    return type("Array", (), {"__cuda_array_interface__": entries, "memory": memory})()


@isolated
def test_a_call_runs_on_cupys_stream():
    driver, ndarray = Driver(), mock_cupy(64)
    x, y = ndarray(), ndarray()
    assert stream_seen(x, [y]) == 64 and tvm_ffi.get_raw_stream(GPU) == 0
    assert (x.streams, y.streams, driver.waits()) == ([-1], [-1], [])
    assert type(like(x)) is ndarray
    # A `Tensor` is used on the default stream, so that one has to wait.
    for convert in (tvm_ffi.from_dlpack, tvm_ffi.convert):
        convert(z := ndarray())
        assert z.streams == [None]


@isolated
def test_a_chosen_stream_comes_before_cupys():
    driver, ndarray = Driver(), mock_cupy(64)
    for chosen in (16, 0):
        with tvm_ffi.use_raw_stream(GPU, chosen):
            assert stream_seen(x := ndarray()) == chosen
        assert (x.streams[-1], driver.waits()) == (chosen or None, [])


@isolated
def test_two_libraries_wait_for_each_other():
    driver, ndarray = Driver(), mock_cupy(64)
    for place in (lambda x: (x, Leader(2)), lambda x: (Leader(2), x)):
        assert stream_seen(*place(x := ndarray())) == 32
        assert (x.streams[-1], driver.waits()) == (32, [(64, 32)])


@isolated
def test_the_cuda_array_interface():
    driver, memory = Driver(), np.zeros((4, 6), "f2")
    part = memory[1:, ::2]
    tensor = tvm_ffi.from_dlpack(described(part, strides=part.strides))
    assert (tensor.shape, tensor.strides, tensor.dtype) == ((3, 3), (6, 2), "float16")
    assert (tensor.device, tensor.data_ptr()) == (GPU, part.ctypes.data)
    for own, seen in ((None, 0), (1, 0), (2, 2), (64, 64)):
        assert (stream_seen(described(memory, stream=own)), driver.waits()) == (seen, [])
    assert stream_seen(Leader(2), described(memory, stream=64)) == 32
    assert driver.waits() == [(32, 64), (64, 32)]
    assert like(types.SimpleNamespace(**vars(type(described(memory[0]))))).device == GPU
    refusals = {
        "read-only": {"data": (memory.ctypes.data, True)},
        "typestr": {"typestr": ">f4"},
        "mask": {"mask": memory},
        "whole numbers": {"strides": (3, 1)},
        "2 axes": {"strides": (2,)},
    }
    for text, entries in refusals.items():
        with pytest.raises(BufferError, match=text):
            stream_seen(described(memory, **entries))


@isolated
def test_our_tensors_get_results_on_their_device():
    driver = Driver()
    result = like(tvm_ffi.from_dlpack(Producer(2)))
    assert (result.device, result.shape, driver["allocations"].value) == (GPU, (4,), 1)
    del result
    assert (driver["allocations"].value, driver["depth"].value) == (0, 0)
    huge = tvm_ffi.with_contract(lambda x, out: None, x="T[n]", out="out T[n, 1099511627776]")
    with pytest.raises(MemoryError, match="cuMemAlloc"):
        huge(Producer(2))


@isolated
def test_an_export_honours_the_stream():
    driver, tensor = Driver(), tvm_ffi.from_dlpack(Producer(2))
    cases = [(0, None, []), (0, 1, []), (0, 64, [(64, 0)]), (0, CAPTURING, [])]
    cases += [(16, None, [(0, 16)]), (16, 64, [(64, 16)]), (16, 16, []), (16, -1, [])]
    for own, consumer, waits in cases:
        with tvm_ffi.use_raw_stream(GPU, own):
            tensor.__dlpack__(stream=consumer)
        assert driver.waits() == waits
