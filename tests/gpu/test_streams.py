"""Which stream a kernel runs on, with torch and CuPy on a real GPU."""

import ctypes
import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tvm_ffi

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("torch")]

# About 50 ms, in which a kernel on another stream would run ahead.
DELAY_CYCLES = 100_000_000


@pytest.fixture
def x(torch):
    values = torch.rand(1000, device="cuda")
    torch.cuda.synchronize()
    return values


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


def current():
    return tvm_ffi.get_raw_stream(tvm_ffi.device("cuda:0"))


def test_a_call_sees_torchs_current_stream(launcher, torch, x):
    stream = torch.cuda.Stream()
    assert launcher.stream_seen(x) == 0
    with torch.cuda.stream(stream):
        assert launcher.stream_seen(x) == stream.cuda_stream != 0
        assert (
            launcher.stream_seen(torch.nn.Parameter(x, requires_grad=False)) == stream.cuda_stream
        )
        assert current() == 0
    assert launcher.stream_seen(x) == 0


def test_a_kernel_waits_for_earlier_work_on_the_stream(add_one, torch, x):
    late, y = torch.zeros_like(x), torch.zeros_like(x)
    add_one(late, y)  # The first launch loads the code, which may wait for the whole device.
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(DELAY_CYCLES)
        late.copy_(x)
        add_one(late, y)
    torch.cuda.synchronize()
    np.testing.assert_array_equal(y.cpu().numpy(), x.cpu().numpy() + 1)


def test_a_nested_call_restores_the_stream(launcher, torch, x):
    outer, inner = torch.cuda.Stream(), torch.cuda.Stream()

    def callback():
        with torch.cuda.stream(inner):
            assert launcher.stream_seen(x) == inner.cuda_stream

    with torch.cuda.stream(outer):
        assert launcher.stream_after(x, callback) == outer.cuda_stream
        with pytest.raises(ZeroDivisionError):
            launcher.stream_after(x, lambda: 1 / 0)
    assert current() == 0


@pytest.mark.parametrize("wrapped", [False, True], ids=["torch-tensors", "ffi-tensors"])
def test_a_graph_captures_the_launch(launcher, image, torch, x, wrapped):
    kernel = launcher.kernel(image, "add_one")
    y = torch.zeros_like(x)
    graph = torch.cuda.CUDAGraph()
    tensors = map(tvm_ffi.from_dlpack, (x, y)) if wrapped else (x, y)
    arguments = (*tensors, [4], [256], 0, 0)
    capture = torch.cuda.graph(graph)
    with tvm_ffi.use_torch_stream(capture) if wrapped else capture:
        kernel(*arguments)
    assert not y.any()
    for _ in range(2):
        x.uniform_()
        graph.replay()
        np.testing.assert_array_equal(y.cpu().numpy(), x.cpu().numpy() + 1)


def test_the_contexts_nest_and_restore_after_an_exception(launcher, torch, x):
    first, second, raw = (torch.cuda.Stream() for _ in range(3))
    tensor = tvm_ffi.from_dlpack(x)
    with tvm_ffi.use_torch_stream(torch.cuda.stream(first)):
        with pytest.raises(KeyError), tvm_ffi.use_torch_stream(torch.cuda.stream(second)):
            assert launcher.stream_seen(tensor) == second.cuda_stream
            assert torch.cuda.current_stream() == second
            raise KeyError
        handle = ctypes.c_void_p(raw.cuda_stream)
        with pytest.raises(KeyError), tvm_ffi.use_raw_stream(tensor.device, handle):
            assert launcher.stream_seen(tensor) == raw.cuda_stream
            with ThreadPoolExecutor(1) as pool:
                assert pool.submit(current).result() == 0
            raise KeyError
        assert launcher.stream_seen(tensor) == first.cuda_stream
        assert torch.cuda.current_stream() == first
    assert current() == torch.cuda.current_stream().cuda_stream == 0


def test_use_torch_stream_takes_the_current_one_by_default(torch):
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream), tvm_ffi.use_torch_stream():
        assert current() == stream.cuda_stream
    assert current() == 0


def test_results_are_allocated_by_torch(launcher, add_one, torch, x):
    gc.collect()
    before = torch.cuda.memory_allocated()
    y = launcher.empty_like(x)
    assert (type(y), y.device, y.shape) == (torch.Tensor, x.device, x.shape)
    assert torch.cuda.memory_allocated() > before
    add_one(x, y)
    np.testing.assert_array_equal(y.cpu().numpy(), x.cpu().numpy() + 1)
    del y
    assert torch.cuda.memory_allocated() == before


def test_views_keep_their_offset(add_one, torch, x):
    y = torch.zeros_like(x)
    add_one(x[3:10], y[1:8])
    np.testing.assert_array_equal(y[:9].cpu().numpy(), [0, *(x[3:10].cpu().numpy() + 1), 0])


def test_cupy_arrays_go_in_and_come_out(add_one, cupy, torch):
    values = np.random.default_rng(0).random(1000, dtype=np.float32)
    x, y = cupy.asarray(values), cupy.zeros(1000, cupy.float32)
    add_one(x, y)
    np.testing.assert_array_equal(y.get(), values + 1)
    tensor = tvm_ffi.from_dlpack(y)
    assert tensor.device == tvm_ffi.device("cuda:0")
    assert cupy.from_dlpack(tensor).data.ptr == torch.from_dlpack(tensor).data_ptr() == y.data.ptr


@pytest.mark.parametrize("runs_on", ["cupy's stream", "another stream", "the default stream"])
def test_a_kernel_waits_for_cupys_earlier_work(launcher, add_one, cupy, torch, runs_on):
    values = np.random.default_rng(0).random(1000, dtype=np.float32)
    x, late, y = cupy.asarray(values), *cupy.zeros((2, 1000), cupy.float32)
    producer, other = cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True)
    stream = {"cupy's stream": producer.ptr, "another stream": other.ptr}.get(runs_on, 0)
    add_one(late, y)
    torch.cuda._sleep(1)
    torch.cuda.synchronize()
    with producer, tvm_ffi.use_raw_stream(tvm_ffi.device("cuda:0"), stream):
        with torch.cuda.stream(torch.cuda.ExternalStream(producer.ptr)):
            torch.cuda._sleep(DELAY_CYCLES)
        late.data.copy_from_device_async(x.data, x.nbytes)
        add_one(late, y)
        assert launcher.stream_seen(late) == stream
    torch.cuda.synchronize()
    np.testing.assert_array_equal(y.get(), values + 1)


def test_a_cupy_graph_captures_the_launch(add_one, cupy):
    x, y = cupy.ones(1000, cupy.float32), cupy.zeros(1000, cupy.float32)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        with tvm_ffi.use_raw_stream(tvm_ffi.device("cuda:0"), stream.ptr):
            stream.begin_capture()
            add_one(x, y)
            graph = stream.end_capture()
        np.testing.assert_array_equal(y.get(), 0)
        graph.launch()
        np.testing.assert_array_equal(y.get(), 2)
