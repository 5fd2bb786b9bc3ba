"""The CUDA kernels of the example as operators of torch and JAX."""

import sys

import pytest
from support import cuda
from support.external import ROOT
from support.operators import compiled, differentiable_rmsnorm, rmsnorm

import tvm_ffi

pytestmark = pytest.mark.gpu


@pytest.fixture(scope="module")
def kernels(torch):
    cuda.need_toolkit()
    source = ROOT / "examples" / "kernels" / "src" / "kernels.cu"
    return tvm_ffi.cpp.load("operator_kernels", cuda_files=[str(source)])


@pytest.fixture
def inputs(torch):
    return torch.randn(64, 256, device="cuda"), torch.randn(256, device="cuda")


def test_a_captured_graph_replays_with_new_values(torch, kernels, inputs):
    ops, (x, weight) = tvm_ffi.torch.op(kernels), inputs
    total, graph = torch.zeros_like(x), torch.cuda.CUDAGraph()
    ops.axpy(total.clone(), ops.rmsnorm(x, weight))  # Kernels are loaded before the capture.
    with torch.cuda.graph(graph):
        ops.axpy(total, ops.rmsnorm(x, weight))
    assert not total.any()
    x.normal_()
    graph.replay()
    graph.replay()
    torch.testing.assert_close(total, 2 * rmsnorm(x, weight))


@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_inductor_with_and_without_its_own_graphs(torch, kernels, inputs, mode):
    x, weight = inputs
    layer = compiled(lambda x: kernels.rmsnorm(x * 2, weight) + 1, "inductor", mode=mode)
    for _ in range(4):
        x = torch.randn_like(x)
        torch.testing.assert_close(layer(x), rmsnorm(x * 2, weight) + 1)


def test_the_native_kernel_runs_on_the_current_stream(torch, kernels, inputs):
    overload, (x, weight), stream = (
        tvm_ffi.torch.overload(kernels.rmsnorm),
        inputs,
        torch.cuda.Stream(),
    )
    overload(x, weight)
    torch.cuda.synchronize()
    files = set()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(10**8)
        late = x + 1
        sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
        result = overload(late, weight)
        sys.setprofile(None)
        torch.testing.assert_close(result, rmsnorm(x + 1, weight))
    assert files == {__file__, torch._ops.__file__}


@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_no_replay_misses_what_the_host_changed(torch, kernels, inputs, mode):
    def add(y, x):
        kernels.axpy(y, x, len(steps))

    steps, (x, _) = [], inputs
    stateful = tvm_ffi.with_contract(add, y="mut T[n, d]", x="T[n, d]")
    tvm_ffi.torch.op(stateful, stateful=True)

    def layer(x, rate):
        total = torch.zeros_like(x)
        stateful(total, x)
        kernels.axpy(total, x, rate)
        return total + 1

    layer = compiled(layer, "inductor", mode=mode)
    for count in range(1, 5):
        steps.append(count)
        torch.testing.assert_close(layer(x, torch.tensor(count / 2)), 1.5 * count * x + 1)


def test_autocast_and_rows(torch, kernels, inputs):
    (x, weight), parameters = inputs, {"x": "T[..., d]", "w": "T[d]", "out": "out T[..., d]"}
    norm = tvm_ffi.with_contract(kernels.rmsnorm, **parameters, eps=1e-6)
    tvm_ffi.torch.op(norm, rowwise=True)
    torch.library.register_autocast(tvm_ffi.torch.overload(norm), "cuda", torch.float16)
    batched = torch.vmap(lambda row: norm(row, weight))
    with torch.autocast("cuda"):
        results = norm(x, weight), batched(x), compiled(lambda x: norm(x, weight), "inductor")(x)
    torch.testing.assert_close(results, (rmsnorm(x, weight).half(),) * 3, rtol=1e-2, atol=1e-2)


def test_gradients_on_another_stream(torch, kernels, inputs):
    inputs = [each.requires_grad_() for each in inputs]
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        found, expected = (
            torch.autograd.grad(norm(*inputs).sin().sum(), inputs)
            for norm in (differentiable_rmsnorm(kernels.rmsnorm), rmsnorm)
        )
        torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("allow_cuda_graph", [False, True])
@pytest.mark.parametrize("rowwise", [False, True])
def test_jax(kernels, rowwise, allow_cuda_graph, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    if jax.default_backend() != "gpu":
        pytest.skip("this build of JAX cannot use the GPU")
    norm = tvm_ffi.jax.op(kernels.rmsnorm, rowwise=rowwise, allow_cuda_graph=allow_cuda_graph)
    x = jax.random.normal(jax.random.key(0), (4, 64, 256))
    found = jax.jit(jax.vmap(norm, (0, None)))(x, x[0, 0])
    assert jax.numpy.allclose(found, rmsnorm(x, x[0, 0]), atol=1e-4)
