"""An operator is called like its kernel, whichever way the call goes through torch."""

import inspect
import sys
import types
import warnings

import pytest
from support.operators import compiled, fresh, need, need_torch, rmsnorm

import tvm_ffi

torch = need("torch")
close = torch.testing.assert_close
TorchDispatchMode = need("torch.utils._python_dispatch").TorchDispatchMode

pytestmark = pytest.mark.tooling


class Recording(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        self.seen.append(function)
        return function(*args, **(kwargs or {}))


ROUTES = {
    "eager": lambda function: function,
    "dispatch mode": lambda function: lambda *args: in_mode(function, args),
    "inference mode": lambda function: torch.inference_mode()(function),
    "dynamo": lambda function: compiled(function, "eager"),
    "compiled": lambda function: compiled(function, dynamic=True),
}


def in_mode(function, args):
    with Recording():
        return function(*args)


@pytest.fixture(params=ROUTES)
def route(request):
    return ROUTES[request.param]


def test_results_are_allocated(ops, route):
    x, weight = torch.randn(3, 5, 8), torch.randn(8)
    normal, best = route(lambda x, w: (ops.rmsnorm(x, w, eps=0.5), ops.topk(x, 2)))(x, weight)
    close(normal, rmsnorm(x, weight, 0.5))
    assert type(best) is tuple
    close(best, tuple(x.topk(2)))


def test_given_results_are_written_and_returned(ops, route):
    x, weight, out, indices = torch.randn(3, 8), torch.randn(8), torch.ones(3, 8), torch.ones(3, 2)
    indices = indices.long()

    def both(x, weight, out, indices):
        return ops.rmsnorm(x, weight, out), ops.topk(x, 2, indices=indices)

    normal, (values, places) = route(both)(x, weight, out, indices)
    assert normal is out and places is indices
    close((out, values, indices), (rmsnorm(x, weight), *x.topk(2)))


def test_a_view_is_updated_in_place_and_its_version_rises(ops, route):
    base, x = torch.zeros(4, 6), torch.randn(4, 3)
    saved = torch.ones(4, 6, requires_grad=True) * base
    assert route(lambda base, x: ops.axpy(base[:, ::2], x, alpha=2))(base, x) is None
    close((base[:, ::2], base[:, 1::2]), (2 * x, 0 * x))
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        saved.sum().backward()


def test_only_written_tensors_change_their_version(ops, route):
    x, weight, out = torch.randn(3, 8), torch.randn(8), torch.ones(3, 8)
    route(lambda *args: ops.rmsnorm(*args))(x, weight, out)
    assert (x._version, weight._version) == (0, 0) and out._version > 0


def test_optional_tensors_scalars_strings_lists_keywords_and_defaults(more, route):
    def calls(x, bias):
        return (
            more.mix(x=x, shift=1),
            more.mix(None, x, 2, bias, 'it\'s "négated"', [2, 0.25], True),
            more.mix(most=0.5, shift=0, x=x, factors=(3.0,)),
            more.bits(x, dtype=torch.float16),
            more.bits(x, dtype="int8", sign=-1),
            more.sum(x, [bias, bias]),
            more.sum(x, []),
            more.count(x.shape[0] + 1),
        )

    x, bias = torch.randn(5), torch.randn(5)
    mixed = x + 1, -(x + 2 + bias), (3 * x).clamp(max=0.5)
    rest = 0 * x + 16, 0 * x - 8, x + 2 * bias, x, torch.arange(6, dtype=torch.int32)
    close(route(calls)(x, bias), (*mixed, *rest))


def test_an_update_beside_a_result_and_an_optional_out(more, route):
    x, total, copy = torch.randn(6), torch.ones(6), torch.zeros(6)

    def calls(x, total, copy):
        return more.gate(x, total), more.gate(x, total, copy=copy)

    close(route(calls)(x, total, copy), (x[:3] * x[3:],) * 2)
    close((total, copy), (1 + 2 * x, x))


def test_any_parameter_name_is_only_text(route):
    def add(x, *rest):
        torch.from_dlpack(rest[-1]).copy_(torch.from_dlpack(x) + sum(rest[:-1]))

    names = {"lambda": int, "kernel": int, "type": 4, "self": 8, "é": 16}
    operator = tvm_ffi.torch.op(tvm_ffi.with_contract(add, x="T[n]", **names, out="out T[n]"))
    close(route(lambda x: operator(x, 1, kernel=2))(torch.zeros(2)), torch.full((2,), 31.0))


@pytest.mark.parametrize("route", ["eager", "dispatch mode"], indirect=True)
def test_a_member_of_an_enum(more, route):
    sign = tvm_ffi.get_global_func("operators.minus")()
    result = route(lambda x: more.bits(x, None, torch.int8, sign))(torch.ones(2))
    assert result.tolist() == [-8, -8]


def test_a_device_a_shape_and_lists_of_flags_and_strings(route):
    def note(out, *rest):
        seen.append([str(rest[0]), *map(list, rest[1:])])

    lists = {"shape": tvm_ffi.Shape, "flags": list[bool], "names": list[str]}
    kernel = tvm_ffi.with_contract(note, x="mut T[n]", device=tvm_ffi.Device, **lists)
    seen, operator = [], tvm_ffi.torch.op(kernel)
    route(lambda x: operator(x, x.device, x.shape, [True, False], ["a", "b"]))(torch.ones(3))
    assert seen == [["cpu:0", [3], [True, False], ["a", "b"]]]


def test_a_missing_argument_is_named(more):
    with pytest.raises(TypeError, match="missing required argument: 'shift'"):
        more.mix(x=torch.ones(2))
    with pytest.raises(TypeError, match="missing required argument: 'x'"):
        more.mix(shift=1)


def test_a_dispatch_mode_sees_one_operator(ops):
    x, weight, out = torch.randn(3, 8), torch.randn(8), torch.ones(3, 8)
    with Recording() as mode:
        ops.rmsnorm(x, weight)
        ops.rmsnorm(x, weight, out)
    assert mode.seen == [tvm_ffi.torch.overload(ops.rmsnorm, out=out) for out in (False, True)]


def test_a_function_mode_and_a_subclass_see_the_operator(ops):
    class Mode(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            return function

    class Tagged(torch.Tensor):
        pass

    x, weight = torch.randn(3, 8), torch.randn(8)
    with Mode():
        assert ops.rmsnorm(x, weight) is tvm_ffi.torch.overload(ops.rmsnorm)
    assert type(ops.rmsnorm(x, weight.as_subclass(Tagged))) is Tagged


def test_tracers_record_the_operator(ops):
    make_fx = need("torch.fx.experimental.proxy_tensor").make_fx
    x, weight = torch.randn(3, 8), torch.randn(8)

    def layer(x, weight):
        return ops.rmsnorm(x, weight)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # `torch.jit` is deprecated.
        traced = [make_fx(layer)(x, weight)]
        traced += [torch.jit.trace(layer, (x, weight))] if hasattr(torch.jit, "trace") else []
    for each in (*traced, torch.fx.symbolic_trace(layer)):
        close(each(x + 1, weight), rmsnorm(x + 1, weight))


def test_tensors_that_only_the_dispatcher_can_read(ops):
    x, weight = torch.randn(2, 3, 8), torch.randn(8)
    close(torch.vmap(lambda row: ops.rmsnorm(row, weight))(x), rmsnorm(x, weight))
    close(torch.func.functionalize(ops.rmsnorm)(x, weight), rmsnorm(x, weight))
    negated, total = torch.tensor([[1 + 2j]]).conj().imag, torch.zeros(1, 1)
    ops.axpy(total, negated)
    assert total.item() == -2


def test_a_kernel_that_fails_runs_once():
    calls = []

    def fail(x):
        calls.append(1)
        raise BufferError("the kernel's own")

    with pytest.raises(BufferError, match="the kernel's own"):
        tvm_ffi.torch.op(tvm_ffi.with_contract(fail, x="mut T[n]"))(torch.ones(1))
    assert calls == [1]


@pytest.fixture(params=["meta", "fake", "fake, outside its mode"])
def without_memory(request):
    """Return a function that calls an operator with tensors that have only these descriptions."""

    def call(operator, *args):
        if request.param == "meta":
            return operator(*(a.to("meta") if torch.is_tensor(a) else a for a in args))
        mode = need("torch._subclasses.fake_tensor").FakeTensorMode()
        args = [mode.from_tensor(a) if torch.is_tensor(a) else a for a in args]
        if request.param != "fake":
            return operator(*args)
        with mode:
            return operator(*args)

    return call


def test_shapes_and_dtypes_follow_from_the_contract(ops, more, without_memory):
    results = (
        without_memory(ops.rmsnorm, torch.ones(2, 0, 8).half(), torch.ones(8).half()),
        *without_memory(ops.topk, torch.ones(3, 9), 4),
        without_memory(more.gate, torch.ones(10), torch.ones(10)),
    )
    assert [(tuple(each.shape), each.dtype) for each in results] == [
        ((2, 0, 8), torch.float16),
        ((3, 4), torch.float32),
        ((3, 4), torch.int64),
        ((5,), torch.float32),
    ]
    assert all(each.untyped_storage().device.type == "meta" for each in results)


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("rmsnorm", (torch.ones(2, 8), torch.ones(3))),
        ("rmsnorm", (torch.ones(2, 8), torch.ones(1, 8))),
        ("rmsnorm", (torch.ones(2, 8).double(), torch.ones(8))),
        ("rmsnorm", (torch.ones(2, 8), torch.ones(8).half())),
        ("rmsnorm", (torch.ones(2, 8), torch.ones(8), torch.ones(3, 8))),
        ("topk", (torch.ones(2, 8), 9)),
        ("topk", (torch.ones(2, 8), -1)),
    ],
)
def test_a_broken_contract_is_reported_without_memory_too(ops, without_memory, name, args):
    with pytest.raises((TypeError, ValueError)) as real:
        ops[name](*args)
    with pytest.raises(real.type) as inferred:
        without_memory(ops[name], *args)
    assert str(real.value).startswith(str(inferred.value))


@pytest.mark.parametrize(
    ("name", "args", "out"),
    [
        ("rmsnorm", (torch.randn(3, 8), torch.randn(8)), False),
        ("rmsnorm", (torch.randn(3, 8), torch.randn(8), 0.1), True),
        ("topk", (torch.randn(3, 8), 2), False),
        ("axpy", (torch.randn(3, 8).T, torch.randn(8, 3)), False),
        ("gate", (torch.randn(6), torch.randn(6), torch.randn(6)), False),
        ("mix", (torch.randn(6), 1, None, "plain", [2.0]), False),
    ],
)
def test_opcheck(ops, more, name, args, out):
    operator = getattr(ops, name, None) or more[name]
    outs = {"out": torch.ones(3, 8)} if out else {}
    verdicts = torch.library.opcheck(tvm_ffi.torch.overload(operator, out=out), args, outs)
    assert set(verdicts.values()) == {"SUCCESS"}


def test_the_schema(kernels):
    operator = tvm_ffi.torch.op(kernels.rmsnorm, name="schemas::norm")
    assert tvm_ffi.torch.overload(operator) is torch.ops.schemas.norm.default
    assert tvm_ffi.torch.overload(operator, out=True) is torch.ops.schemas.norm.out
    inputs = "Tensor x, Tensor weight, float eps=9.9999999999999995e-07"
    assert str(torch.ops.schemas.norm.default._schema) == f"schemas::norm({inputs}) -> Tensor"
    with_out = f"schemas::norm.out({inputs}, *, Tensor(r2!) out) -> ()"
    assert str(torch.ops.schemas.norm.out._schema) == with_out


def test_it_describes_itself_as_the_kernel_does(kernels):
    operator = fresh(kernels.rmsnorm)
    assert inspect.signature(operator) == inspect.signature(kernels.rmsnorm)
    assert (operator.__name__, operator.__doc__) == ("rmsnorm", kernels.rmsnorm.__doc__)


def test_a_module_gives_its_operators_and_says_why_it_lacks_one(lib, more):
    names = {name for name in dir(more) if not name.startswith("_")}
    assert names == {"bits", "count", "gate", "mix", "seeded", "sum", "times"}
    assert more.mix is more["mix"] is tvm_ffi.torch.op(lib.mix)
    with pytest.raises(AttributeError, match="torch cannot carry `callback`"):
        _ = more.visit
    package = types.ModuleType("package")
    package.renamed, package.other = lib.count, print
    tvm_ffi.torch.op(package, name="package")
    assert torch.ops.package.renamed(2).tolist() == [0, 1]


def test_a_seed_may_need_all_64_bits(lib, route):
    need_torch("2.8", "Dynamo cannot compare a size with 2**63")
    draw = route(lambda x, seed: lib.seeded(x, seed=seed, scale=2.0))
    seeds = [2**63 + 5, 2**62, 2**64 - 1, 2**63, 7]
    assert [draw(torch.ones(2), seed).item() for seed in seeds] == [16, 8, 30, 16, 0]


def test_a_tensor_for_a_number_needs_one_graph(lib, route):
    need_torch("2.10", "reading an integer from a tensor breaks the graph")
    step = route(lambda x, rate, seed: lib.seeded(x, seed=seed, scale=rate))
    x = torch.ones(2)
    assert step(x, torch.tensor(1.0), torch.tensor(2**60)).item() == 1
    with torch.compiler.set_stance("fail_on_recompile"):
        for count in range(4):
            assert step(x, torch.tensor(count / 2), torch.tensor(3 << 60)).item() == 1.5 * count


def test_a_tensor_that_would_lose_its_gradient_is_no_number(more):
    rate = torch.nn.Parameter(torch.tensor(3.0))
    for x in (torch.ones(2), torch.ones(2, requires_grad=True), torch.ones(2, device="meta")):
        with pytest.raises(TypeError, match="requires a gradient"):
            more.seeded(x, seed=1, scale=rate)


@pytest.mark.parametrize("route", ["eager", "dispatch mode", "compiled"], indirect=True)
def test_results_are_aligned(route):
    out = "out float32[n] align=256"
    sized = tvm_ffi.torch.op(tvm_ffi.with_contract(lambda *_: None, n=int, out=out))
    led = tvm_ffi.with_contract(lambda *_: None, x="float32[n]", out=out)
    both = route(lambda x: (sized(8), led(x)))
    results = [each for _ in range(20) for each in both(torch.ones(8))]
    assert {(type(each), each.data_ptr() % 256) for each in results} == {(torch.Tensor, 0)}


def test_workspaces_lists_and_results_that_must_be_given(route):
    def total(parts, work, out, order):
        parts, work, out = (
            [torch.from_dlpack(p) for p in parts],
            *map(torch.from_dlpack, (work, out)),
        )
        seen.append(work.numel())
        out.copy_(torch.cat(parts)[torch.from_dlpack(order)])
        for part in parts:
            part.neg_()

    seen = []
    parameters = {"work": "scratch uint8[8*d]", "out": "out T[_, d]", "order": "int64[_] host"}
    kernel = tvm_ffi.with_contract(total, parts="mut list T[_, d]", **parameters)
    call = route(lambda parts, out, order, *work: kernel(parts, *work or [None], out, order))
    parts, out, order = (
        [torch.ones(2, 3), torch.full((3, 3), 2.0)],
        torch.zeros(2, 3),
        torch.tensor([4, 0]),
    )
    assert call(parts, out, order) is out and out[:, 0].tolist() == [2, 1]
    call(parts, out, order, torch.empty(24, dtype=torch.uint8))
    assert out[:, 0].tolist() == [-2, -1] and parts[0][0, 0] == 1 and seen == [24, 24]


def test_a_result_has_the_dtype_that_the_caller_chooses(route):
    need_torch("2.11", "DLPack has no float8, and Dynamo takes no dtype of ours")
    kernel = tvm_ffi.with_contract(
        lambda *_: None, x="T[n]", kind=tvm_ffi.dtype, out="out kind[cdiv(n, 2)]"
    )
    kinds = [torch.bfloat16, "int8", tvm_ffi.dtype("float8_e4m3fn")]
    results = route(lambda x: [kernel(x, kind) for kind in kinds])(torch.ones(5))
    expected = [torch.bfloat16, torch.int8, torch.float8_e4m3fn]
    assert [(each.dtype, len(each)) for each in results] == [(each, 3) for each in expected]


def test_no_python_runs_below_the_dispatcher(ops, more):
    need_torch("2.11", "torch has too little of a stable C ABI")
    x, weight = torch.ones(2, 8), torch.nn.Parameter(torch.ones(8))
    calls = [
        (ops.rmsnorm, False, (x, weight), {}),
        (ops.rmsnorm, True, (x, weight), {"out": x.clone()}),
        (ops.axpy, False, (x.clone(), x), {}),
        (more.mix, False, (x[0], 1, None, "plain", [2.0]), {}),
    ]
    for operator, out, args, outs in calls:
        overload, files = tvm_ffi.torch.overload(operator, out=out), set()
        with torch.no_grad():
            overload(*args, **outs)
            sys.setprofile(lambda frame, *_, files=files: files.add(frame.f_code.co_filename))
            overload(*args, **outs)
            sys.setprofile(None)
        assert files == {__file__, torch._ops.__file__}


def test_an_error_keeps_its_class_through_the_dispatcher(ops, more):
    class Own(Exception):
        pass

    def fail(x):
        raise Own("the kernel's own")

    x, failing = torch.ones(2, 8), tvm_ffi.with_contract(fail, x="mut T[n]")
    with pytest.raises(TypeError, match="weight has dtype float64"):
        tvm_ffi.torch.overload(ops.rmsnorm)(x, x[0].double())
    with pytest.raises(ValueError, match="unknown mode"):
        tvm_ffi.torch.overload(more.mix)(x[0], 1, None, "other", [])
    with pytest.raises(Own, match="the kernel's own"):
        tvm_ffi.torch.overload(failing)(x[0])


def test_a_kernel_that_has_no_operator_says_why_when_it_needs_one():
    kernel = tvm_ffi.with_contract(lambda *_: 3, x="T[n]", out="out T[n]", **{"return": int})
    x = torch.ones(2)
    with torch.autocast("cpu"):
        assert kernel(x)[0] == 3
    assert torch.compile(lambda x: kernel(x)[0] * x, backend="eager")(x).tolist() == [3, 3]
    for call in (
        lambda: kernel(x.clone().requires_grad_()),
        lambda: in_mode(kernel, [x]),
        lambda: compiled(lambda x: kernel(x)[1])(x),
    ):
        with pytest.raises(Exception, match="cannot be a torch operator: it returns int"):
            call()


@pytest.mark.parametrize("autocast", [False, True])
def test_a_gradient_is_not_lost_inside_a_container(autocast):
    kernel = tvm_ffi.with_contract(lambda *_: None, x="T[n]", table=object, out="out T[n]")
    table = {"a": [torch.ones(2, requires_grad=True)]}
    with torch.autocast("cpu", enabled=autocast), pytest.raises(TypeError, match="A gradient must"):
        kernel(torch.ones(2), table)
