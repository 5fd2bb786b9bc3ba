"""A gradient through a kernel is right or raises, eagerly and compiled."""

import pytest
from support.operators import compiled, differentiable_rmsnorm, fresh, need, need_torch, rmsnorm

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
    with pytest.raises(NotImplementedError, match="jvp"):
        torch.func.jvp(layer, (x,), (x,))
    with pytest.raises(RuntimeError, match=NO_BACKWARD):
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


def test_torch_func_uses_the_backward(kernels, route):
    def derivatives(norm, x, weight):
        def loss(x, weight):
            return norm(x, weight).sin().sum()

        first = torch.func.grad(loss, argnums=(0, 1))
        second = torch.func.grad(lambda x: first(x, weight)[0].square().sum())
        rows = torch.vmap(first, (0, None))(x, weight)
        return first(x, weight), second(x), rows, torch.func.jacrev(norm)(x, weight)

    operator, args = differentiable_rmsnorm(kernels.rmsnorm), (torch.randn(3, 8), torch.randn(8))
    found = route(lambda *args: derivatives(operator, *args))(*args)
    close(found, derivatives(rmsnorm, *args), rtol=1e-3, atol=1e-3)


def test_torch_func_follows_an_update(kernels):
    def loss(x):
        total = x * x
        axpy(total, x, 3.0)
        return total.square().sum()

    axpy, x = fresh(kernels.axpy), torch.randn(2, 2)
    tvm_ffi.torch.register_autograd(axpy, lambda ctx, grad: (grad, 3 * grad, None))
    close(torch.func.grad(loss)(x), 2 * (x * x + 3 * x) * (2 * x + 3))
    second = torch.func.grad(lambda x: torch.func.grad(loss)(x).sum())(x)
    close(second, 2 * (2 * x + 3) ** 2 + 4 * (x * x + 3 * x))


def test_the_context_is_that_of_torch_library(lib):
    def observe(add, register):
        def setup_context(ctx, inputs, output):
            seen.append([type(each) for each in (inputs, *inputs, output)])

        def backward(ctx, grad):
            seen.append(ctx.needs_input_grad)
            return None, [grad, None]

        seen, (x,), y = [], leaves(2), torch.ones(2)
        register(add, backward, setup_context=setup_context)
        add(y, (x, y)).sum().backward()
        return seen, x.grad.tolist()

    schema = "(Tensor x, Tensor[] others) -> Tensor"
    by_torch = torch.library.custom_op(
        "tests::add", lambda x, y: x + 1, mutates_args=(), schema=schema
    )
    expected = observe(by_torch, torch.library.register_autograd)
    assert observe(fresh(lib.sum), tvm_ffi.torch.register_autograd) == expected


@pytest.mark.parametrize("wrong", [lambda g: ([g], None), lambda g: (g, g), lambda g: (g, [g, g])])
def test_a_gradient_of_another_structure_is_refused(lib, wrong):
    add, inputs = fresh(lib.sum), leaves(1, 1)
    tvm_ffi.torch.register_autograd(add, lambda ctx, grad: wrong(grad))
    with pytest.raises((RuntimeError, TypeError), match="list"):
        gradients(lambda x, y: add(x, [y]), inputs)


def test_a_list_for_the_only_input_is_refused():
    kernel = tvm_ffi.with_contract(lambda *_: None, x="T[n]", out="out T[n]")
    tvm_ffi.torch.register_autograd(kernel, lambda ctx, grad: [grad])
    with pytest.raises((RuntimeError, TypeError), match="list"):
        gradients(kernel, leaves(2))


def test_a_backward_from_torch_library_serves_too(kernels, route):
    need_torch("2.11", "torch refuses to replace a kernel that is in Python")
    topk, (x,) = fresh(kernels.topk), leaves((2, 5))
    torch.library.register_autograd(
        tvm_ffi.torch.overload(topk), lambda ctx, grad, _: (grad.sum().expand(2, 5), None)
    )
    route(lambda x: topk(x, 2)[0].sum())(x).backward()
    close(x.grad, torch.full((2, 5), 4.0))


@pytest.mark.parametrize("contract", ["mut uint8[_]", "scratch float32[_]"])
@pytest.mark.parametrize("has_backward", [False, True])
def test_what_can_have_no_gradient_is_written_in_place(contract, has_backward):
    def work(x, out, room):
        seen.append(room.data_ptr())

    seen, kernel = [], tvm_ffi.with_contract(work, x="T[n]", out="out T[n]", room=contract)
    room = torch.zeros(12345, dtype=torch.uint8 if "uint8" in contract else torch.float32)
    if has_backward:
        tvm_ffi.torch.register_autograd(
            kernel, lambda ctx, grad, *_: (grad, None), setup_context=lambda ctx, inputs, output: 0
        )
    with torch.profiler.profile(record_shapes=True, profile_memory=True) as profile:
        result = kernel(*leaves(3), room=room)
        if has_backward:
            result.sum().backward()
    assert seen == [room.data_ptr()] and not room.requires_grad
    assert max(event.cpu_memory_usage for event in profile.events()) < 12345


def test_an_overlap_is_refused_while_gradients_are_recorded(ops):
    x, weight = leaves((3, 8), 8)
    with pytest.raises(ValueError, match="overlap"):
        ops.rmsnorm(y := x + 1, weight, out=y)


def test_checkpointing_stops_early_inside_a_kernel(kernels):
    checkpoint = need("torch.utils.checkpoint").checkpoint
    overload, inputs = (
        tvm_ffi.torch.overload(differentiable_rmsnorm(kernels.rmsnorm)),
        leaves((3, 8), 8),
    )
    found = gradients(lambda *args: checkpoint(overload, *args, use_reentrant=False), inputs)
    close(found, gradients(rmsnorm, inputs))
