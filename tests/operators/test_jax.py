"""Kernels under `jax.jit` and `jax.vmap`."""

import functools
import inspect

import pytest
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
    ]
    for kind, message, call in cases:
        with pytest.raises(kind, match=message):
            call()


def test_it_shows_the_parameters_of_the_kernel(ops):
    assert list(inspect.signature(ops.rmsnorm).parameters) == ["x", "weight", "out", "eps"]
