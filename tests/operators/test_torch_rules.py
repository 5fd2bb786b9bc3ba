"""A rule for an operator holds on every route, as for one from `torch.library.custom_op`."""

import functools
import itertools
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import process
from support.operators import compiled, fresh, need, rmsnorm

import tvm_ffi

torch = need("torch")
checkpointing = need("torch.utils.checkpoint")
close = torch.testing.assert_close

pytestmark = pytest.mark.tooling

_numbers = itertools.count()


def wave(x, weight, by):
    return (x.float() * weight.float() + by).sin().to(x.dtype)


def accumulate(total, x):
    total.add_(x.to(total.dtype).flip(-1))


def split(x):
    return x.cumsum(-1), x.argmax(-1)


def by_contract():
    def kernel(body, **parameters):
        def run(*args):
            args = [torch.from_dlpack(a) if isinstance(a, tvm_ffi.Tensor) else a for a in args]
            outs = [
                a for a, text in zip(args, parameters.values(), strict=True) if "out" in str(text)
            ]
            made = body(*args[: len(args) - len(outs)])
            for out, value in zip(outs, made if type(made) is tuple else [made], strict=False):
                out.copy_(value)

        return tvm_ffi.with_contract(run, **parameters)

    kernels = (
        kernel(wave, x="T[..., d]", weight="T[d]", by=float, out="out T[..., d]"),
        kernel(accumulate, total="mut T[..., d]", x="U[..., d]"),
        kernel(split, x="T[..., d]", sums="out T[..., d]", best="out int64[...]"),
    )
    operators = [fresh(each) for each in kernels]
    return kernels, operators, [tvm_ffi.torch.overload(each) for each in operators]


def by_torch():
    def define(body, schema, mutates=()):
        name = f"reference::kernel{next(_numbers)}"
        made = torch.library.custom_op(name, body, mutates_args=mutates, schema=schema)
        made.register_fake(body)
        return made

    return (
        define(wave, "(Tensor x, Tensor weight, float by) -> Tensor"),
        define(accumulate, "(Tensor(a!) total, Tensor x) -> ()", ["total"]),
        define(split, "(Tensor x) -> (Tensor, Tensor)"),
    )


def give_rules(rules, kernels, overloads, register_autograd):
    """Each is wrong on purpose, so that a route that ignores it gives another answer."""

    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(output)
        ctx.by = inputs[2]

    def backward(ctx, grad):
        rows = (grad * ctx.saved_tensors[0]).reshape(-1, grad.shape[-1])
        return grad * ctx.by, rows.sum(0) if ctx.needs_input_grad[1] else None, None

    def batched(info, axes, x, weight, by):
        return kernels[0](x.movedim(axes[0], 0).contiguous(), weight, by + 1), 0

    if "autograd" in rules:
        register_autograd(kernels[0], backward, setup_context=setup_context)
        register_autograd(kernels[2], lambda ctx, grad, _: 2 * grad)
    if "autocast" in rules:
        torch.library.register_autocast(overloads[0], "cpu", torch.bfloat16)
    if "vmap" in rules:
        torch.library.register_vmap(overloads[0], batched)


class Program(torch.nn.Module):
    def __init__(self, kernels, steps):
        super().__init__()
        self.kernels, self.steps = kernels, steps

    def forward(self, x, weight, total):
        (wave, accumulate, split), kept = self.kernels, []
        for step, by in self.steps:
            if step == "wave":
                x = wave(x, weight, by)
            elif step == "vmap":
                x = torch.vmap(lambda row, by=by: wave(row, weight, by))(x)
            elif step == "autocast":
                with torch.autocast("cpu"):
                    kept.append(wave(x, weight, by))
            elif step == "accumulate":
                accumulate(total, x.detach())
            else:
                x, best = split(x)
                kept.append(best)
        return x, *kept


def outcome(program, args):
    x, weight, total = (each.detach().clone().requires_grad_(each.requires_grad) for each in args)
    results = program(x, weight, total)
    if x.requires_grad:
        sum(each.float().sum() for each in results).backward()
    return results, total, x.grad, weight.grad


@pytest.mark.parametrize("seed", range(8))
def test_every_route_gives_one_answer(seed):
    rng, _ = random.Random(seed), torch.manual_seed(seed)
    rules = [name for bit, name in enumerate(["autograd", "autocast", "vmap"]) if seed >> bit & 1]
    if "autocast" in rules and not hasattr(torch.library, "register_autocast"):
        pytest.skip("this torch has no rules for autocast")
    kinds = rng.sample(2 * ["wave", "vmap", "autocast", "accumulate", "split"], 8)
    steps = [(kind, rng.uniform(-2, 2)) for kind in kinds]
    shape, trains = [rng.randint(2, 4) for _ in range(rng.randint(2, 3))], "autograd" in rules
    args = [torch.randn(size, requires_grad=trains) for size in (shape, shape[-1])]
    args.append(torch.randn(shape))

    reference, (kernels, operators, overloads) = by_torch(), by_contract()
    give_rules(rules, reference, reference, torch.library.register_autograd)
    give_rules(rules, operators, overloads, tvm_ffi.torch.register_autograd)
    expected = outcome(Program(reference, steps), args)
    program = Program(kernels, steps)
    exported = torch.export.export(program, tuple(each.detach().clone() for each in args))
    routes = {
        "kernel": program,
        "op": Program(operators, steps),
        "overload": Program(overloads, steps),
        "compiled": compiled(program, "inductor" if seed == 7 else "aot_eager"),
        "exported": exported.module(),
    }
    for name, route in routes.items():
        loose = {"rtol": 2e-2, "atol": 2e-2} if name == "compiled" and "autocast" in rules else {}
        close(outcome(route, args), expected, msg=lambda text, n=name: f"{n}: {text}", **loose)


@pytest.mark.parametrize("route", [lambda function: function, compiled])
def test_selective_checkpointing_saves_the_operator(route):
    runs = []
    kernel = tvm_ffi.with_contract(lambda *_: runs.append(1), x="T[n]", out="out T[n]")
    tvm_ffi.torch.register_autograd(kernel, lambda ctx, grad: grad)
    contexts = checkpointing.create_selective_checkpoint_contexts
    options = {"context_fn": functools.partial(contexts, [tvm_ffi.torch.overload(kernel)])}

    def layer(x):
        return checkpointing.checkpoint(
            lambda x: kernel(x).sin(), x, use_reentrant=False, **options
        )

    route(layer)(torch.ones(2, requires_grad=True)).sum().backward()
    assert runs == [1]


def test_a_fusion_pattern_matches(kernels):
    patterns, config = need("torch._inductor.pattern_matcher"), need("torch._inductor.config")

    def twice(x, weight):
        return kernels.rmsnorm(kernels.rmsnorm(x, weight), weight)

    def once(x, weight):
        return kernels.rmsnorm(x, weight)

    fusions, args = patterns.PatternMatcherPass(), [torch.randn(4), torch.randn(4)]
    patterns.register_replacement(twice, once, args, patterns.fwd_only, fusions)
    with config.patch(post_grad_custom_post_pass=lambda graph: fusions.apply(graph)):
        close(compiled(twice, "inductor")(*args), once(*args))


@pytest.mark.parametrize("route", [lambda function: function, compiled])
@pytest.mark.parametrize("rows", ["...", "n"])
def test_rowwise_serves_a_batch_in_one_call(kernels, rows, route):
    def norm(*args):
        calls.append(1)
        kernels.rmsnorm(*args)

    calls, shape = [], f"float32[{rows}, d]"
    kernel = tvm_ffi.with_contract(norm, x=shape, weight="float32[d]", out=f"out {shape}")
    tvm_ffi.torch.op(kernel, rowwise=True)
    for axes, count in {(0, None): 1, (2, None): 1, (1, 0): 4, (None, 1): 4}.items():
        x = torch.randn([4] * (2 if axes[0] is None else 3))
        weight = torch.randn([4] * (1 if axes[1] is None else 2))
        calls.clear()
        found = route(torch.vmap(lambda *args: kernel(*args), axes))(x, weight)
        close((found, len(calls)), (torch.vmap(rmsnorm, axes)(x, weight), count))


def test_rowwise_updates_in_place(kernels):
    parameters = {"y": "mut float32[n, d]", "x": "float32[n, d]", "alpha": 1.0}
    axpy = tvm_ffi.torch.op(tvm_ffi.with_contract(kernels.axpy, **parameters), rowwise=True)
    y, x = torch.zeros(2, 3, 4), torch.randn(2, 4)
    torch.vmap(lambda y: (axpy(y, x), y)[1], 1)(y)
    close(y, x[:, None].expand(2, 3, 4))
    with pytest.raises(RuntimeError, match="writes y, so that must be mapped too"):
        torch.vmap(lambda each: (axpy(x, each), each)[1], 1)(y)


def test_two_processes_keep_their_rows(kernels_path, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    options = {"path": [Path(__file__).parents[1]]}
    with ThreadPoolExecutor(2) as pool:
        store = tmp_path / "store"
        ranks = [
            pool.submit(
                process.python,
                Path(__file__).with_name("sharded_rank.py"),
                kernels_path,
                r,
                store,
                **options,
            )
            for r in "01"
        ]
        assert [each.result().returncode for each in ranks] == [0, 0]
