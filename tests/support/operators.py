"""What the tests of torch's operators share."""

import importlib
import itertools

import pytest

import tvm_ffi
from support.cuda import need_package

_numbers = itertools.count()


def need(name):
    need_package(name)
    return importlib.import_module(name)


def fresh(kernel):
    """Return an operator of its own, so that a backward stays within one test."""
    return tvm_ffi.torch.op(kernel, name=f"tests::kernel{next(_numbers)}")


def rmsnorm(x, weight, eps=1e-6):
    return x * ((x * x).mean(-1, keepdims=True) + eps) ** -0.5 * weight


def differentiable_rmsnorm(kernel):
    def setup_context(ctx, inputs, output):
        x, weight, ctx.eps = inputs
        ctx.save_for_backward(x, weight)

    def backward(ctx, grad):
        x, weight = ctx.saved_tensors
        inverse = (x.square().mean(-1, keepdim=True) + ctx.eps).rsqrt()
        normal, scaled = x * inverse, grad * weight
        grad_x = inverse * (scaled - normal * (scaled * normal).mean(-1, keepdim=True))
        return grad_x, (grad * normal).reshape(-1, x.shape[-1]).sum(0), None

    operator = fresh(kernel)
    tvm_ffi.torch.register_autograd(operator, backward, setup_context=setup_context)
    return operator


def compiled(function, backend="aot_eager", **options):
    torch = need("torch")
    torch.compiler.reset()
    return torch.compile(function, backend=backend, fullgraph=True, **options)


def need_torch(version, reason):
    if need("torch").__version__ < version:
        pytest.skip(f"before {version}, {reason}")
