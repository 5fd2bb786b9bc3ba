"""Kernels under `jax.jit` and `jax.vmap`."""

import functools
import inspect

import pytest
from support import process
from support.operators import need, rmsnorm

import tvm_ffi

jax, np = need("jax"), need("numpy")
jax_tvm_ffi = need("jax_tvm_ffi")
close = functools.partial(np.testing.assert_allclose, rtol=1e-4, atol=1e-5)

pytestmark = pytest.mark.tooling


def arrays(*shapes):
    random = np.random.default_rng(0)
    return [jax.numpy.asarray(random.normal(size=shape), "float32") for shape in shapes]


@pytest.fixture(params=["eager", "jit"])
def route(request):
    return jax.jit if request.param == "jit" else lambda function: function


@pytest.fixture(scope="module")
def ops(kernels):
    return tvm_ffi.jax.op(kernels)


@pytest.fixture(scope="module")
def more(lib):
    return tvm_ffi.jax.op(lib)


def test_a_layer_matches_under_jit_vmap_and_grad(ops):
    @jax.custom_vjp
    def norm(x, weight):
        return ops.rmsnorm(x, weight)

    norm.defvjp(lambda *args: (norm(*args), args), lambda args, g: jax.vjp(rmsnorm, *args)[1](g))

    def layer(norm, x, weight, gate, up, down):
        normal = norm(x, weight)
        return x + (jax.nn.silu(normal @ gate) * (normal @ up)) @ down

    def run(norm):
        batched = jax.vmap(functools.partial(layer, norm), in_axes=(0, None, None, None, None))
        loss = jax.grad(lambda *args: batched(*args).mean(), argnums=(0, 1))
        return jax.jit(batched)(*args), *jax.jit(loss)(*args)

    args = arrays((2, 5, 8), 8, (8, 12), (8, 12), (12, 8))
    for found, expected in zip(run(norm), run(rmsnorm), strict=True):
        close(found, expected, atol=1e-4)


def test_results_follow_from_the_contract(ops, route):
    x, weight = (each.astype("float16") for each in arrays((2, 3, 8), 8))
    normal = route(lambda x, weight: ops.rmsnorm(x, weight, eps=0.5))(x, weight)
    assert isinstance(normal, jax.Array) and normal.dtype == "float16"
    close(normal, rmsnorm(x, weight, 0.5), atol=1e-2)
    with jax.enable_x64(True):
        values, indices = route(lambda x: ops.topk(x, k=3))(x.astype("float32"))
        assert indices.dtype == "int64"
    close((values, indices), jax.lax.top_k(x, 3))


@pytest.mark.parametrize("axes", [(0, None), (1, None), (0, 0), (None, 1)])
def test_vmap_over_any_argument(ops, route, axes):
    x, weight = arrays((8, 8, 8), 8 if axes[1] is None else (8, 8))
    close(route(jax.vmap(ops.rmsnorm, axes))(x, weight), jax.vmap(rmsnorm, axes)(x, weight))


def test_vmap_can_be_one_call(kernels):
    batched = jax.vmap(tvm_ffi.jax.op(kernels.rmsnorm, vmap_method="legacy_vectorized"), (0, None))
    x, weight = arrays((4, 3, 8), 8)
    assert "scan" not in str(jax.make_jaxpr(batched)(x, weight))
    close(batched(x, weight), rmsnorm(x, weight))


def test_written_tensors_are_returned_and_the_given_ones_stay(ops, more, route):
    y, x, total, copy = arrays((3, 6), (3, 6), 6, 6)
    before = [np.array(each) for each in (y, total, copy)]
    close(route(lambda y, x: ops.axpy(y, x, 2))(y, x), before[0] + 2 * x)
    close(route(jax.vmap(ops.axpy))(y[None], x[None])[0], before[0] + x)
    close(route(ops.rmsnorm)(x, total, y), rmsnorm(x, total))
    row = x[0]
    found = route(lambda *args: more.gate(*args[:2], copy=args[2]))(row, total, copy)
    close(np.concatenate(found), np.concatenate([before[1] + row, row[:3] * row[3:], row]))
    assert len(route(more.gate)(row, total)) == 2
    for array, values in zip((y, total, copy), before, strict=True):
        close(array, values)


def test_optional_tensors_scalars_strings_lists_keywords_and_defaults(more, route):
    def calls(x, bias):
        return (
            more.mix(x=x, shift=1),
            more.mix(None, x, 2, bias, 'it\'s "négated"', [2, 0.25], True),
            more.mix(most=0.5, shift=0, x=x, factors=(3.0,)),
            more.mix(x=x, shift=2**40, factors=[1e-300, 2.0**-40, 1e300]),
            more.bits(x, dtype=jax.numpy.bfloat16),
            more.bits(x, dtype="int8", sign=tvm_ffi.get_global_func("operators.minus")()),
            more.count(5),
        )

    x, bias = arrays(5, 5)
    mixed = x + 1, -(x + 2 + bias), np.minimum(3 * x, 0.5), 0 * x + 1
    close(route(calls)(x, bias), (*mixed, 0 * x + 16, 0 * x - 8, range(5)))


def test_symbolic_shapes(more):
    like = jax.ShapeDtypeStruct(jax.export.symbolic_shape("4*n"), "float32")
    assert str(jax.eval_shape(more.gate, like, like)[1].shape) == "(2*n,)"


def test_kernels_of_one_name_stay_apart_and_targets_are_reused(kernels):
    def filling(value):
        def fill(out):
            np.from_dlpack(out)[:] = value

        return tvm_ffi.jax.op(tvm_ffi.with_contract(fill, out="out int32[1]"))

    assert [filling(value)().item() for value in (1, 2)] == [1, 2]
    counts = set()
    for eps in (0.1, 0.2):
        tvm_ffi.jax.op(kernels["rmsnorm"])(*arrays((2, 8), 8), eps=eps)
        counts.add(jax_tvm_ffi.registered_count())
    assert len(counts) == 1


def test_errors_name_their_cause(ops, more):
    x, weight = arrays((2, 8), 8)
    cases = [
        (ValueError, r"weight has shape \[3\].*x makes d = 8", lambda: ops.rmsnorm(x, weight[:3])),
        (TypeError, "x has dtype int32", lambda: ops.rmsnorm(x.astype("int32"), weight)),
        (TypeError, "indices has dtype int64.*jax_enable_x64", lambda: ops.topk(x, 2)),
        (TypeError, "eps .*static_argnames", lambda: jax.jit(ops.rmsnorm)(x, weight, eps=0.1)),
        (TypeError, "k must be int, but is 1.5", lambda: ops.topk(x, 1.5)),
        (TypeError, "missing required argument: 'weight'", lambda: ops.rmsnorm(x)),
        (TypeError, "repeated argument: 'x'", lambda: ops.rmsnorm(x, weight, x=x)),
        (TypeError, "weight is None", lambda: ops.rmsnorm(x, None)),
        (ValueError, "differentiated", lambda: jax.grad(lambda x: ops.rmsnorm(x, weight).sum())(x)),
        (Exception, "unknown mode", lambda: more.mix(x=weight, shift=0, mode="").tolist()),
        (AttributeError, "JAX cannot carry `others`", lambda: more.sum),
        (AttributeError, "cannot carry `factor`, of type operators.Factor", lambda: more.times),
    ]
    for kind, message, call in cases:
        with pytest.raises(kind, match=message):
            call()


def test_it_shows_the_parameters_of_the_kernel(ops):
    assert list(inspect.signature(ops.rmsnorm).parameters) == ["x", "weight", "out", "eps"]


def noting(seen, **parameters):
    def note(out, *rest):
        seen.append([list(each) if isinstance(each, tvm_ffi.Array) else each for each in rest])

    return tvm_ffi.jax.op(tvm_ffi.with_contract(note, out="out int32[1]", **parameters))


def test_values_arrive_exactly():
    seen = []
    operator = noting(seen, real=float, seed=int, flags=list[bool], words=list[str])
    cases = [
        [0.0, 0, [True, False], []],
        [-0.0, 0, [True, False], []],
        [float("nan"), 2**64 - 1, [], ['é\0"', ""]],
        [-float("inf"), -(2**63), [True] * 1000, ["long" * 9]],
        [5e-324, 2**63, [False], ["a"]],
    ]
    for case in cases:
        operator(None, *case).block_until_ready()
    assert repr(seen) == repr(cases)
    with pytest.raises(OverflowError, match="seed does not fit in 64 bits"):
        operator(None, 0.0, 2**64, [], [])


@pytest.mark.parametrize("dtype", ["complex64", "int4", "float8_e3m4", "float4_e2m1fn"])
def test_a_dtype_that_cannot_cross_is_refused_while_tracing(dtype):
    operator = tvm_ffi.jax.op(tvm_ffi.with_contract(print, x="T[n]", out="out int32[n]"))
    with pytest.raises(TypeError, match=f"x has dtype {dtype}, which jax-tvm-ffi cannot pass"):
        jax.eval_shape(operator, jax.ShapeDtypeStruct((2,), jax.numpy.dtype(dtype)))


def test_workspaces_lists_dtypes_and_results_that_must_be_given(route):
    def gather(parts, work, kind, out, order, count):
        parts, out = [np.from_dlpack(each) for each in parts], np.from_dlpack(out)
        out[:] = np.concatenate(parts)[np.from_dlpack(order)]
        np.from_dlpack(count)[:] = work.shape[0]
        for part in parts:
            part *= -1

    parameters = {"parts": "mut list T[_, d]", "work": "scratch uint8[8*d]", "kind": tvm_ffi.dtype}
    parameters |= {"out": "out T[_, d]", "order": "int32[_] host", "count": "out kind[1]"}
    operator = tvm_ffi.jax.op(tvm_ffi.with_contract(gather, **parameters))
    first, second, out = arrays((2, 3), (3, 3), (2, 3))
    for work in (None, np.zeros(24, "uint8")):
        call = route(lambda parts, work: operator(parts, work, np.int16, out, np.int32([4, 0])))
        parts, found, count = call([first, second], work)
        close(
            np.concatenate([*parts, found]),
            np.concatenate([-first, -second, second[2:], first[:1]]),
        )
        assert (count.dtype, count.item()) == ("int16", 24)
    with pytest.raises(TypeError, match="XLA passes no `host` tensor"):
        tvm_ffi.jax.op(tvm_ffi.with_contract(print, x="mut T[n] @cuda", y="T[n] host"))


def test_calls_with_scalars_leak_nothing(more):
    process_memory = need("psutil").Process().memory_info

    @jax.jit
    def repeat(x):
        step = lambda _, x: more.mix(x=x, shift=1, factors=[1.0], most=2.0)  # noqa: E731
        return jax.lax.fori_loop(0, 200_000, step, x)

    repeat(*arrays(1)).block_until_ready()
    before = process_memory().rss
    assert repeat(*arrays(1)).item() == 2
    assert process_memory().rss - before < 3_000_000


@pytest.mark.parametrize("axes", [(0, None), (1, None), (0, 0), (None, 1)])
@pytest.mark.parametrize("rows", ["...", "n"])
def test_rowwise_serves_a_batch_in_one_call(kernels, axes, rows):
    shape = f"float32[{rows}, d]"
    kernel = tvm_ffi.with_contract(
        kernels.rmsnorm, x=shape, w="float32[d]", out=f"out {shape}", eps=0.5
    )
    batched = jax.vmap(tvm_ffi.jax.op(kernel, rowwise=True), axes)
    x, weight = arrays((8, 8) if axes[0] is None else (8, 8, 8), 8 if axes[1] is None else (8, 8))
    close(jax.jit(batched)(x, weight), jax.vmap(lambda x, w: rmsnorm(x, w, 0.5), axes)(x, weight))
    assert ("stablehlo.while" in jax.jit(batched).lower(x, weight).as_text()) == (
        axes[1] is not None
    )


def test_on_two_devices(kernels_path):
    source = """
        import os, sys
        os.environ.update(JAX_PLATFORMS="cpu", XLA_FLAGS="--xla_force_host_platform_device_count=2")
        import jax, numpy as np, tvm_ffi
        from jax.sharding import AxisType, NamedSharding, PartitionSpec as P

        kernels = tvm_ffi.load_module(sys.argv[1])
        plain, rowwise = tvm_ffi.jax.op(kernels), tvm_ffi.jax.op(kernels, rowwise=True)
        x, w = np.arange(48, dtype="float32").reshape(4, 2, 6), np.arange(6, dtype="float32")
        reference = lambda x, w: x * ((x * x).mean(-1, keepdims=True) + 1e-6) ** -0.5 * w
        close = lambda *both: np.testing.assert_allclose(*both, rtol=1e-4, atol=1e-4)
        auto, explicit = (
            jax.make_mesh((2,), ("a",), axis_types=(kind,))
            for kind in (AxisType.Auto, AxisType.Explicit)
        )

        def differentiable(kernel):
            norm = jax.custom_vjp(kernel)
            norm.defvjp(lambda *a: (kernel(*a), a), lambda a, g: jax.vjp(reference, *a)[1](g))
            return norm

        def in_shards(norm):
            steps = lambda x, w: jax.lax.scan(lambda y, _: (norm(y, w) * x, None), x, length=2)[0]
            sharded = jax.shard_map(steps, mesh=auto, in_specs=(P("a"), P()), out_specs=P("a"))
            return jax.jit(jax.grad(lambda *args: sharded(*args).mean(), (0, 1)))(x, w)

        for ops in (plain, rowwise):
            norm = differentiable(lambda x, w: ops.rmsnorm(x, w))
            jax.tree.map(close, in_shards(norm), in_shards(reference))

        for mesh in (auto, explicit):
            for spec in (P("a"), P(None, "a"), P(None, None, "a")):
                placed = jax.device_put(x, NamedSharding(mesh, spec))
                calls = {
                    lambda x: rowwise.rmsnorm(x, w): reference(x, w),
                    jax.vmap(lambda x: rowwise.axpy(x + 1, x)): 2 * x + 1,
                    jax.vmap(lambda x: rowwise.rmsnorm(x, w)): reference(x, w),
                }
                for call, expected in calls.items():
                    with jax.set_mesh(mesh):
                        program = jax.jit(call).lower(placed).compile()
                        close(result := program(placed), expected)
                    if len(spec) < 3:
                        assert "all-gather" not in program.as_text(), (mesh, spec)
                        assert result.sharding.is_equivalent_to(placed.sharding, 3)
                close(rowwise.rmsnorm(placed, w), reference(x, w))
                close(plain.rmsnorm(placed, w), reference(x, w))
    """
    process.script(source, kernels_path)


def test_a_saved_program_calls_its_own_kernel_or_fails(tmp_path):
    start = """
        import pickle, jax, numpy as np, pytest, tvm_ffi
        from jax.experimental import serialize_executable as saving

        def make(sign, label, name=None):
            def affine(x, out, scale, shift):
                np.from_dlpack(out)[:] = sign * np.from_dlpack(x) * (scale or 1) + (shift or 0)

            affine.__name__, maybe = label, (float | None, None)
            parameters = dict(x="float32[n]", out="out float32[n]", scale=maybe, shift=maybe)
            return tvm_ffi.jax.op(tvm_ffi.with_contract(affine, **parameters), name=name)

        x = np.ones(1, "float32")
    """
    save = """
        ops = [make(1, "alone"), make(1, "twin", "a::b"), make(1, "later"), make(1, "twin")]
        make(-1, "twin")
        programs = [jax.jit(lambda x: op(x, scale=10.0)).lower(x).compile() for op in ops]
        pickle.dump(list(map(saving.serialize, programs)), open("saved", "wb"))
    """
    load = """
        def run(saved):
            return saving.deserialize_and_load(*saved)(x).item()

        alone, named, later, twin = pickle.load(open("saved", "rb"))
        op = make(1, "alone")
        assert run(alone) == 10 and op(x, shift=1.0).item() == 2 and run(alone) == 10
        make(-1, "twin"), make(1, "twin"), make(1, "twin", "a::b")
        assert run(named) == 10
        with pytest.raises(Exception, match="needs_a_name"):
            run(twin)
        assert [op(x).item() for op in (make(-1, "later"), make(1, "later"))] == [-1, 1]
        with pytest.raises(Exception, match="Several kernels have the default name"):
            run(later)
    """
    for step in (save, load):
        process.script(start + step, cwd=tmp_path)
