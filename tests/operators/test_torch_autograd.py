"""A gradient through a kernel is right or raises, eagerly and compiled."""

import pytest
from support.operators import compiled, differentiable_rmsnorm, fresh, need, rmsnorm

import tvm_ffi

torch = need("torch")
close = torch.testing.assert_close
NO_BACKWARD = "has no backward.*register_autograd"

pytestmark = pytest.mark.tooling


@pytest.fixture(params=["eager", "compiled"])
def route(request):
    return compiled if request.param == "compiled" else lambda function: function


def leaves(*shapes):
    return [torch.randn(shape, requires_grad=True) for shape in shapes]


def gradients(function, inputs):
    return torch.autograd.grad(function(*inputs).sin().sum(), inputs)


def test_a_registered_backward(kernels, route):
    operator, inputs = differentiable_rmsnorm(kernels.rmsnorm), leaves((3, 8), 8)
    expected = gradients(lambda x, w: rmsnorm(x, w, 0.1), inputs)
    close(gradients(route(lambda x, w: operator(x, w, eps=0.1)), inputs), expected)

    def into_a_view(x, weight):
        out = x.new_zeros(2, 3, 8)
        operator(x, weight, out[1], 0.1)
        return out

    close(gradients(route(into_a_view), inputs), expected)


def test_opcheck_with_gradients(kernels):
    overload = tvm_ffi.torch.overload(differentiable_rmsnorm(kernels.rmsnorm))
    assert set(torch.library.opcheck(overload, tuple(leaves((3, 8), 8))).values()) == {"SUCCESS"}


def test_a_backward_for_an_update_sees_the_old_value(lib, route):
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(inputs[1], output[0])

    def backward(ctx, grad_total, grad_out, grad_copy):
        before, after = ctx.saved_tensors
        return grad_total + grad_out.repeat(2) * (after - before).roll(3), grad_total, None

    def by_kernel(x, start):
        total = start * 2
        return torch.cat([gate(x, total), total])

    gate, inputs = fresh(lib.gate), leaves(6, 6)
    tvm_ffi.torch.register_autograd(gate, backward, setup_context=setup_context)
    expected = gradients(lambda x, start: torch.cat([x[:3] * x[3:], start * 2 + x]), inputs)
    close(gradients(route(by_kernel), inputs), expected)


def test_a_backward_for_a_list(lib, route):
    add, inputs = fresh(lib.sum), leaves(4, 4, 4)
    tvm_ffi.torch.register_autograd(add, lambda ctx, grad: (grad, [grad, grad]))
    expected = gradients(lambda x, y, z: x + y + z, inputs)
    close(gradients(route(lambda x, y, z: add(x, [y, z])), inputs), expected)


CALLS = {
    "result": lambda ops, more, x, y: ops.rmsnorm(y, x[0]),
    "out": lambda ops, more, x, y: ops.rmsnorm(x, y[0], y.clone()),
    "one of two results": lambda ops, more, x, y: ops.topk(x, 2)[0],
    "update": lambda ops, more, x, y: (ops.axpy(z := y.clone(), x), z)[1],
    "updated": lambda ops, more, x, y: (ops.axpy(z := x.clone(), y), z)[1],
    "optional": lambda ops, more, x, y: more.mix(None, y[0], 1, x[0]),
    "list": lambda ops, more, x, y: more.sum(y[0], [x[0]]),
}


@pytest.mark.parametrize("case", CALLS)
def test_without_a_backward_only_asking_for_a_gradient_raises(ops, more, route, case):
    (x,), y, call = leaves((3, 8)), torch.randn(3, 8), CALLS[case]
    result = route(lambda x, y: call(ops, more, x, y) + x.sum())(x, y)
    close(result, call(ops, more, x.detach(), y) + x.sum())
    with pytest.raises(RuntimeError, match=NO_BACKWARD):
        result.sum().backward()


def test_a_backward_that_comes_after_compiling_is_used(lib):
    add, (x,) = fresh(lib.sum), leaves(4)
    function = compiled(lambda x: add(x, []))
    with pytest.raises(RuntimeError, match=NO_BACKWARD):
        function(x).sum().backward()
    tvm_ffi.torch.register_autograd(add, lambda ctx, grad: (grad, None))
    function(x).sum().backward()
    close(x.grad, torch.ones(4))


def test_no_transform_cuts_the_graph(ops):
    forward_ad = torch.autograd.forward_ad
    x, weight = torch.randn(3, 8), torch.randn(8)

    def layer(x):
        return ops.rmsnorm(x, weight)

    with pytest.raises(NotImplementedError, match="jvp"), forward_ad.dual_level():
        layer(forward_ad.make_dual(x, x))
    with pytest.raises(RuntimeError):
        torch.func.jvp(layer, (x,), (x,))
    with pytest.raises(RuntimeError):
        torch.func.grad(lambda x: layer(x).sum())(x)
    with pytest.raises(RuntimeError, match=NO_BACKWARD):
        torch.vmap(layer)(x.requires_grad_()).sum().backward()


def test_a_leaf_is_written_only_without_gradients(ops):
    leaf, x = torch.zeros(2, 2, requires_grad=True), torch.ones(2, 2)
    with pytest.raises(RuntimeError, match="leaf Variable"):
        ops.axpy(leaf, x)
    assert not leaf.any()
    with torch.no_grad():
        ops.axpy(leaf, x)
    assert leaf.all() and leaf.is_leaf


def test_an_out_is_checked_while_gradients_are_recorded(ops):
    with pytest.raises(ValueError, match=r"out has shape \[2, 3, 8\]"):
        ops.rmsnorm(*leaves((3, 8), 8), torch.ones(2, 3, 8))


def test_a_backward_with_too_few_gradients_is_told_the_inputs(kernels):
    operator = fresh(kernels.rmsnorm)
    tvm_ffi.torch.register_autograd(operator, lambda ctx, grad: grad)
    with pytest.raises(RuntimeError, match="for each of: x, weight, eps"):
        gradients(operator, leaves((3, 8), 8))
