"""DLPack tensors, the exchange API and streams."""

import threading
import weakref

import numpy as np
import pytest
from support.runtime import ON_PEER

import tvm_ffi


def test_description():
    array = np.zeros((2, 6), "float32")[:, ::2]
    tensor = tvm_ffi.from_dlpack(array)
    assert (tensor.shape, tensor.strides, tensor.ndim, tensor.numel()) == ((2, 3), (6, 2), 2, 6)
    assert (tensor.dtype, tensor.device) == ("float32", tvm_ffi.device("cpu"))
    assert (tensor.size(-1), tensor.data_ptr()) == (3, array.ctypes.data)
    assert not tensor.is_contiguous()
    assert repr(tensor) == "float32[2, 3]@cpu:0"
    with pytest.raises(IndexError):
        tensor.size(2)


@pytest.mark.parametrize("kind", ["?", "i1", "u8", "f2", "f8"])
@pytest.mark.parametrize("shape", [(), (0,), (2, 3)])
def test_round_trip(lib, kind, shape):
    array = np.ones(shape, kind)
    back = np.from_dlpack(lib.as_tensor(array))
    assert (back.dtype, back.shape, back.tolist()) == (array.dtype, shape, array.tolist())


def test_kernel_writes_in_place(lib):
    array = np.zeros(4, "float32")
    lib.module.add_one(array[::2])
    lib.module.add_one(tvm_ffi.from_dlpack(array.__dlpack__()))
    assert array.tolist() == [2, 1, 2, 1]


def test_tensor_keeps_its_memory_alive_and_then_releases_it(lib):
    array = np.arange(3.0)
    tensor, alive = lib.echo([array])[0], weakref.ref(array)
    del array
    assert np.from_dlpack(tensor).tolist() == [0, 1, 2]
    del tensor
    assert alive() is None


def test_requirements():
    with pytest.raises(RuntimeError, match="not contiguous"):
        tvm_ffi.from_dlpack(np.zeros(4)[::2], require_contiguous=True)
    with pytest.raises(RuntimeError, match="not aligned"):
        tvm_ffi.from_dlpack(np.zeros(9, "u1")[1:], require_alignment=8)
    with pytest.raises(TypeError):
        tvm_ffi.from_dlpack([1])


def test_torch_arguments_give_torch_results(lib):
    torch = pytest.importorskip("torch")
    tensor = torch.arange(3.0)
    assert torch.equal(lib.doubled(tensor), tensor * 2)
    assert lib.echo(tensor).data_ptr() == tensor.data_ptr()
    assert isinstance(lib.echo([tensor])[0], torch.Tensor)
    assert lib.as_dtype(torch.bfloat16) == "bfloat16"
    # The allocator is torch's only during such a call.
    if ON_PEER and lib.prefix == "peer":
        with pytest.raises(RuntimeError):
            lib.doubled(np.zeros(1, "float32"))
    else:
        assert isinstance(lib.doubled(np.zeros(1, "float32")), tvm_ffi.Tensor)


def test_callback_can_ask_for_torch_tensors(lib):
    torch = pytest.importorskip("torch")
    seen = []
    lib.apply(tvm_ffi.convert_func(seen.append, tensor_cls=torch.Tensor), np.ones(2))
    assert isinstance(seen[0], torch.Tensor) and seen[0].tolist() == [1, 1]


def test_streams_nest_per_device_and_restore(lib):
    first, second = tvm_ffi.device("cuda:0"), tvm_ffi.device("cuda:1")
    with tvm_ffi.use_raw_stream(first, 11):
        with pytest.raises(KeyError), tvm_ffi.use_raw_stream(first, 22):
            assert (lib.stream(first), lib.stream(second)) == (22, 0)
            raise KeyError
        assert lib.stream(first) == tvm_ffi.get_raw_stream(first) == 11
    assert lib.stream(first) == 0


def test_streams_belong_to_a_thread(lib):
    gpu, seen = tvm_ffi.device("cuda:0"), []
    with tvm_ffi.StreamContext(gpu, 11):
        thread = threading.Thread(target=lambda: seen.append(lib.stream(gpu)))
        thread.start()
        thread.join()
    assert seen == [0]
