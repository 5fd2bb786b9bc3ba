"""Results and streams of torch, CuPy, Numba and our own tensors, on a real GPU."""

import numpy as np
import pytest

import tvm_ffi.cpp

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("torch")]

SOURCE = """
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/ffi/tvm_ffi.h>
using tvm::ffi::Tensor, tvm::ffi::TensorView, tvm::ffi::reflection::arg;

// It takes about 50 ms, in which work on another stream would run ahead.
__global__ void Kernel(const float* x, float* out) {
  for (long long start = clock64(); clock64() - start < 100000000;) {}
  *out = 2 * *x;
}
void Double(TensorView x, TensorView out) {
  auto stream = static_cast<cudaStream_t>(TVMFFIEnvGetStream(kDLCUDA, 0));
  Kernel<<<1, 1, 0, stream>>>(x.data<float>(), out.data<float>());
}
Tensor Made(TensorView x) {
  Tensor out = Tensor::FromEnvAlloc(TVMFFIEnvTensorAlloc, x.shape(), x.dtype(), x.device());
  return Double(x, out), out;
}
TVM_FFI_DLL_EXPORT_TYPED_FUNC(declared, Double, arg("x", "float32[1] @cuda"),
                              arg("out", "out float32[1]"));
TVM_FFI_DLL_EXPORT_TYPED_FUNC(made, Made);
"""


@pytest.fixture(scope="module")
def lib(torch):
    loaded = tvm_ffi.cpp.load_inline("slow_double", cuda_sources=SOURCE)
    # The first launch of a kernel loads it, which waits for the device.
    assert (loaded.declared(torch.ones(1, device="cuda")) + 1).item() == 3
    return loaded


@pytest.fixture
def cupy():
    module = pytest.importorskip("cupy")
    (module.ones(1, "float32") + module.zeros(1, "float32") + 1).get()
    return module


@pytest.mark.parametrize("name", ["declared", "made"])
def test_record_stream_protects_a_result(lib, torch, name):
    x, side = torch.ones(1, device="cuda"), torch.cuda.Stream()
    for _ in range(2):
        y = lib[name](x)
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            torch.cuda._sleep(200_000_000)
            z = y + 1
        y.record_stream(side)
        del y
        others = [torch.full_like(x, 100) for _ in range(200)]
        torch.cuda.synchronize()
        assert z.item() == 3
        del others


def test_results_come_from_a_graphs_pool(lib, torch):
    x, graph = torch.ones(1, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = lib.made(lib.declared(x))
    x.fill_(3)
    graph.replay()
    assert y.item() == 12


def test_a_kernel_runs_on_cupys_stream(lib, cupy):
    with cupy.cuda.Stream(non_blocking=True):
        x, out = cupy.ones(1, "float32"), cupy.zeros(1, "float32")
        lib.declared(x, out)
        assert (out + 1).get() == 3
        result = lib.declared(out)
        assert isinstance(result, cupy.ndarray) and (result + 1).get() == 5
        assert cupy.from_dlpack(lib.made(x)).get() == 2


def test_cupy_captures_a_call(lib, cupy):
    x, out = cupy.ones(1, "float32"), cupy.zeros(1, "float32")
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        lib.declared(x, out)
        graph = stream.end_capture()
        assert out.get() == 0
        graph.launch()
        assert out.get() == 2


def test_cupy_waits_for_a_call_on_torchs_stream(lib, torch, cupy):
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
        out = cupy.zeros(1, "float32")
        lib.declared(torch.ones(1, device="cuda"), out)
        assert (out + 1).get() == 3


def test_our_own_tensors(lib, torch):
    x = tvm_ffi.from_dlpack(torch.ones(1, device="cuda"))
    own, consumer = torch.cuda.Stream(), torch.cuda.Stream()
    torch.cuda.synchronize()
    for double in (lib.declared, lib.made):
        with tvm_ffi.use_raw_stream(x.device, own.cuda_stream):
            result = double(x)
            assert (type(result), result.device) == (tvm_ffi.Tensor, x.device)
            with torch.cuda.stream(consumer):
                assert (torch.from_dlpack(result) + 1).item() == 3


@pytest.mark.parametrize("bare", [False, True], ids=["numba", "only the interface"])
def test_the_cuda_array_interface(lib, bare):
    cuda = pytest.importorskip("numba.cuda")
    stream = cuda.stream()
    x, out = (cuda.to_device(np.array([n], "float32"), stream) for n in (1, 0))

    class Bare:
        def __init__(self, array):
            self.__cuda_array_interface__ = array.__cuda_array_interface__

    lib.declared(*(map(Bare, (x, out)) if bare else (x, out)))
    found = [out.copy_to_host(stream=stream), lib.declared(out).copy_to_host(stream=stream)]
    stream.synchronize()
    assert np.concatenate(found).tolist() == [2, 4]


def test_a_jax_array_is_read_but_never_written(lib):
    x = pytest.importorskip("jax.numpy").ones(1)
    if x.__dlpack_device__()[0] != 2:
        pytest.skip("this JAX has no GPU")
    assert np.asarray(lib.declared(x)).shape == lib.made(x).shape == (1,)
    with pytest.raises(ValueError, match="read-only"):
        lib.declared(x, x + 1)
