"""Methods, native objects and hidden state in graphs."""

import gc
import itertools

import pytest
from support.operators import compiled, fresh, need

import tvm_ffi

torch = need("torch")

pytestmark = pytest.mark.tooling


def test_planning_again_does_not_compile_again(plan_class, factor_class, lib):
    def step(plan, factor, x):
        return lib.times(plan.run(x), factor)

    step, plan, x = compiled(step), plan_class(), torch.ones(3)
    assert step(plan, factor_class(2), x).tolist() == [2] * 3
    with torch.compiler.set_stance("fail_on_recompile"):
        for count in range(3, 200):
            plan = plan if count % 2 else plan_class()
            plan.scale, plan.most = count, count
            assert step(plan, factor_class(-count), x).tolist() == [-count * count] * 3
        plan.most = 2
        with pytest.raises(ValueError, match=r"n <= self\.most"):
            step(plan, factor_class(1), x)


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_calls_on_a_mutable_object_all_run_and_in_order(plan_class, backend):
    def calls(plan, same, x):
        plan.next(x)
        first, second, before = plan.next(x), same.next(x), plan.run(x)
        same.take(second[:1])
        return first, second, before, plan.run(x)

    plan, x = plan_class(), torch.ones(2, requires_grad=backend == "inductor")
    calls = compiled(calls, backend)
    for expected in ([2, 3, 1, 3], [5, 6, 3, 6]):
        assert [each[0].item() for each in calls(plan, tvm_ffi.convert([plan])[0], x)] == expected


def test_a_field_that_shapes_a_result_is_followed(plan_class):
    plan, step = plan_class(), compiled(lambda plan, x: plan.next(x).sum())
    for plan.width in (2, 5, 7):
        assert step(plan, torch.ones(2)).item() == plan.width * plan.calls
    assert plan.next(torch.ones(2, device="meta")).shape == (7,)
    with need("torch._subclasses.fake_tensor").FakeTensorMode():
        assert plan.next(torch.ones(2)).shape == (7,)


def test_a_kernel_is_marked_as_having_hidden_state():
    def draw(x, out):
        torch.from_dlpack(out).fill_(next(numbers))

    numbers = itertools.count()
    kernel = tvm_ffi.with_contract(draw, x="float32[n]", out="out float32[n]")
    operator = tvm_ffi.torch.op(kernel, stateful=True)
    assert tvm_ffi.torch.op(kernel) is operator

    def calls(x, weight):
        kernel(x)
        return weight * (operator(x) + 10 * kernel(x))

    args = torch.ones(1), torch.ones(1, requires_grad=True)
    assert [compiled(calls)(*args).item() for _ in range(2)] == [21, 54]


def test_an_immutable_object_brings_no_state(lib, plan_class):
    assert not tvm_ffi.torch.overload(lib.times)._schema.is_mutable
    assert tvm_ffi.torch.overload(plan_class.run)._schema.is_mutable


def test_a_method_is_an_operator_with_or_without_its_object(plan_class):
    plan = plan_class()
    plan.scale = 3
    bound, unbound, read = map(tvm_ffi.torch.op, (plan.run, plan_class.run, plan.read))
    calls = lambda x: torch.cat([bound(x), unbound(plan, x), read()])  # noqa: E731
    assert calls(torch.ones(1)).tolist() == compiled(calls)(torch.ones(1)).tolist() == [3, 3, 3]
    with pytest.raises(TypeError, match="object"):
        unbound(None, torch.ones(1))


@pytest.mark.parametrize("route", [lambda function: function, compiled])
def test_a_backward_hands_the_object_on(lib, factor_class, route):
    def setup_context(ctx, inputs, output):
        ctx.factor = inputs[1]

    times, x, factor = fresh(lib.times), torch.ones(2, requires_grad=True), factor_class(3)
    tvm_ffi.torch.register_autograd(
        times, lambda ctx, grad: (times(grad, ctx.factor), None), setup_context=setup_context
    )
    route(lambda x: times(x, factor))(x).backward(torch.ones(2))
    assert x.grad.tolist() == [3, 3]


@pytest.mark.parametrize("route", [lambda function: function, compiled])
def test_a_backward_calls_a_stateful_method(plan_class, route):
    def setup_context(ctx, inputs, output):
        ctx.plan = inputs[0]

    def backward(ctx, grad):
        count(ctx.plan, grad)
        return None, run(ctx.plan, grad)

    def counted(plan, grad):
        plan.calls += 1

    count = tvm_ffi.with_contract(counted, plan=plan_class, grad="T[_]", **{"return": type(None)})
    run, x, plan = fresh(plan_class.run), torch.ones(2, requires_grad=True), plan_class()
    tvm_ffi.torch.register_autograd(run, backward, setup_context=setup_context)
    plan.scale, step = 3, route(lambda x: run(plan, run(plan, x)))
    (step(x) + step(x)).backward(torch.ones(2))
    assert x.grad.tolist() == [18, 18] and plan.calls == 4


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_keeps_each_call_in_order(plan_class, strict):
    class Model(torch.nn.Module):
        def forward(self, x):
            before = plan.run(x)
            plan.take(x[:1] + 1)
            return before, plan.run(x)

    plan, x = plan_class(), torch.ones(2)
    program = torch.export.export(Model(), (x,), strict=strict)
    functional = program.run_decompositions().module()
    for module in (program.module(), functional, compiled(functional)):
        plan.scale = 5
        assert [each[0].item() for each in module(x)] == [5, 2]


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_runs_while_its_object_lives(plan_class, strict):
    class Model(torch.nn.Module):
        def forward(self, x):
            return plans[0].run(x)

    plans, x = [plan_class()], torch.ones(2)
    module = torch.export.export(Model(), (x,), strict=strict).module()
    plans[0].scale = 4
    assert module(x).tolist() == [4, 4]
    plans.clear()
    torch.compiler.reset()
    gc.collect()
    with pytest.raises(RuntimeError, match="the object for self no longer exists"):
        module(x)
