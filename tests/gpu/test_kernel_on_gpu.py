"""Functions from `tvm_ffi.cuda.kernel` run on a GPU."""

import functools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tvm_ffi
from tvm_ffi.cpp.fatbin import compile_fatbin
from tvm_ffi.cpp.nvrtc import nvrtc_compile
from tvm_ffi.cuda import kernel

pytestmark = pytest.mark.gpu

SOURCE = """
template <typename T> __global__ void scale(const T* x, T* out, long long n, float by) {
  long long i = blockIdx.x * 256LL + threadIdx.x;
  if (i < n) out[i] = T(float(x[i]) * by);
}
extern "C" __global__ void reverse(const float* x, float* out, int n) {
  extern __shared__ float held[];
  for (int i = threadIdx.x; i < n; i += blockDim.x) held[i] = x[i];
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = held[n - 1 - i];
}
template <int kWidth>
__global__ void grid(int* out, const int* bias, signed char a, double b, bool c) {
  out[blockIdx.y * kWidth + threadIdx.x] = blockIdx.y + (bias ? *bias : 0) + a + int(b) + c;
}
"""


@pytest.fixture(autouse=True)
def cache(torch, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TVM_FFI_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "kernels"))


def make_scale():
    launch = "scale<T><<<cdiv(n, 256), 256>>>(x, out, n, by)"
    return kernel(SOURCE, launch, x="T[n]", out="out T[n]", by=2.0)


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "float8_e4m3fn", "int32"])
@pytest.mark.parametrize("n", [0, 1000])
def test_it_scales(torch, dtype, n):
    x = (torch.arange(n, device="cuda") % 4).to(getattr(torch, dtype))
    y = make_scale()(x, by=3)
    assert y.dtype == x.dtype and torch.equal(y.float(), 3 * x.float())


def test_scalars_and_a_grid_of_two_axes(torch):
    launch = "grid<d><<<dim3(1, n), d>>>(out, bias, a, 2.5, true)"
    f = kernel(SOURCE, launch, n=int, d=int, a=int, bias="optional int32[]", out="out int32[n, d]")
    assert torch.from_dlpack(f(2, 3, -4)).tolist() == [[-1] * 3, [0] * 3]
    assert f(1, 2, 0, torch.tensor(7, dtype=torch.int32, device="cuda")).tolist() == [[10, 10]]
    for args, why in [((65536, 1, 0), "the grid's y"), ((1, 1025, 0), "the block's x")]:
        with pytest.raises(ValueError, match=why):
            f(*args)


def test_a_side_stream_and_a_graph(torch):
    scale, x, stream = make_scale(), torch.zeros(4, device="cuda"), torch.cuda.Stream()
    scale(x)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(10**8)
        y = scale(x.add_(1))
    stream.synchronize()
    assert y.tolist() == [2] * 4
    # The second function meets its first call during the capture.
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        z = make_scale()(scale(x), by=5)
    x.fill_(3)
    graph.replay()
    assert z.tolist() == [30] * 4


def test_a_thread_with_no_context(torch):
    x = tvm_ffi.from_dlpack(torch.ones(4, device="cuda"))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(make_scale(), [x] * 8))
    assert all(torch.from_dlpack(each).tolist() == [2] * 4 for each in results)


@pytest.mark.parametrize("form", ["source", "cubin", "fatbin", "ptx"])
def test_each_form_of_code_with_much_shared_memory(torch, form):
    arch = "{}{}".format(*torch.cuda.get_device_capability())
    code = {
        "source": lambda: SOURCE,
        "cubin": lambda: nvrtc_compile(SOURCE),
        "fatbin": lambda: compile_fatbin(SOURCE, [f"sm_{arch}"]),
        "ptx": lambda: nvrtc_compile(SOURCE, arch=f"compute_{arch}"),
    }[form]()
    make = functools.partial(kernel, code, x="float32[n]", out="out float32[n]")
    reverse = make("reverse<<<1, 256, 4*n>>>(x, out, (int)n)")
    for n in (100, 16000):
        x = torch.rand(n, device="cuda")
        assert torch.equal(reverse(x), x.flip(0))
    with pytest.raises(ValueError, match="shared memory is 4000000"):
        reverse(torch.rand(10**6, device="cuda"))
    with pytest.raises(TypeError, match="parameter 3 of the kernel"):
        make("reverse<<<1, 256, 4*n>>>(x, out, (long)n)")(x)
    with pytest.raises(TypeError, match="the kernel has 3 parameters"):
        make("reverse<<<1, 256, 4*n>>>(x, out)")(x)


def test_it_compiles_as_a_torch_operator(torch):
    scale, x = tvm_ffi.torch.op(make_scale()), torch.rand(300, device="cuda")
    compiled = torch.compile(lambda x: scale(x + 1, by=3.0), fullgraph=True, dynamic=True)
    torch.testing.assert_close(compiled(x), 3 * (x + 1))


def test_cupy_arrays():
    cupy = pytest.importorskip("cupy")
    assert cupy.from_dlpack(make_scale()(cupy.arange(3, dtype="float32"))).tolist() == [0, 2, 4]


def test_it_is_a_jax_operator(monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    pytest.importorskip("jax_tvm_ffi")
    jax = pytest.importorskip("jax")
    if jax.default_backend() != "gpu":
        pytest.skip("this JAX cannot use the GPU")
    scale = tvm_ffi.jax.op(make_scale())
    assert jax.jit(lambda x: scale(x + 1, by=3.0))(np.ones(2, "float32")).tolist() == [6, 6]
