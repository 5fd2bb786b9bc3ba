"""The CUDA kernels of the example as operators of torch and JAX."""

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
    norm, (x, weight) = tvm_ffi.torch.op(kernels.rmsnorm), inputs
    layer = compiled(lambda x: norm(x * 2, weight) + 1, "inductor", mode=mode)
    for _ in range(4):
        x = torch.randn_like(x)
        torch.testing.assert_close(layer(x), rmsnorm(x * 2, weight) + 1)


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
def test_jax(kernels, allow_cuda_graph, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    if jax.default_backend() != "gpu":
        pytest.skip("this build of JAX cannot use the GPU")
    norm = tvm_ffi.jax.op(kernels.rmsnorm, allow_cuda_graph=allow_cuda_graph)
    x = jax.random.normal(jax.random.key(0), (4, 64, 256))
    found = jax.jit(jax.vmap(norm, (0, None)))(x, x[0, 0])
    assert jax.numpy.allclose(found, rmsnorm(x, x[0, 0]), atol=1e-4)
