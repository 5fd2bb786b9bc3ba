"""One checker judges real, meta and JAX tensors, so they get one answer."""

import random
from collections import Counter

import numpy as np
import pytest

import tvm_ffi
from tvm_ffi.dataclasses import py_class

torch = pytest.importorskip("torch")


@py_class("contracts.Width")
class Width(tvm_ffi.Object):
    d: int


def outcome(function, *args):
    try:
        result = function(*args)
    except (TypeError, ValueError) as error:
        return type(error), str(error)
    return result if result is None else (tuple(result.shape), result.dtype)


@pytest.mark.parametrize("spelling", ["float4_e2m1fnx2", "float4_e2m1fn_x2"])
def test_packed_floats(declare, spelling):
    f = declare(x=f"{spelling}[n]", out=f"out {spelling}[2*n]")
    x = torch.zeros(3, dtype=torch.uint8).view(torch.float4_e2m1fn_x2)
    compiled = torch.compile(lambda x: f(x), fullgraph=True, backend="aot_eager")
    for call, given in ((f, x), (f, x.to("meta")), (compiled, x)):
        assert outcome(call, given) == ((6,), x.dtype)


def test_a_negative_size(declare):
    f, x = declare(x="T[n]", k=int, out="out T[n+k]"), torch.ones(5)
    refusal = ValueError, "f: k is -2, but is a size and cannot be negative"
    assert outcome(f, x, -2) == outcome(f, x.to("meta"), -2) == refusal


def test_a_check_guards_no_symbol(declare):
    f = declare(
        "prod(rows) <= 100",
        x="T[*rows, d]",
        scale="T[1] | [d]",
        out="out T[round_up(prod(rows), 4), max(cdiv(d, 3), 2)]",
    )
    graphs = []
    compiled = torch.compile(
        lambda *args: f(*args) + 1,
        backend=lambda graph, _: graphs.append(graph) or graph,
        fullgraph=True,
        dynamic=True,
    )
    for shape, wanted in (((2, 3, 7), (8, 3)), ((5, 4, 3), (20, 2))):
        assert compiled(torch.ones(shape), torch.ones(shape[-1])).shape == wanted
    assert len(graphs) == 1
    with pytest.raises(ValueError, match="does not hold"):
        compiled(torch.ones(20, 6, 5), torch.ones(5))


@pytest.mark.tooling
def test_jax(declare):
    jax = pytest.importorskip("jax")
    pytest.importorskip("jax_tvm_ffi")
    f = declare("d % 2 == 0", x="float32[n, d]", out="out int8[max(cdiv(n, 4), 2), d // 2]")
    operator, bad = tvm_ffi.jax.op(f), np.ones((9, 3), "float32")
    assert outcome(jax.eval_shape, operator, bad) == outcome(f, bad)
    (n,) = jax.export.symbolic_shape("n")
    found = jax.eval_shape(operator, jax.ShapeDtypeStruct((n, 6), "float32"))
    assert found.shape == (jax.core.max_dim((n + 3) // 4, 2), 3)


def addresses(view):
    places = torch.arange(400).as_strided(view.shape, view.stride(), view.storage_offset())
    return places.flatten().tolist()


def is_laid_out(view, options):
    """The model of layouts and alignments, for float32 in a storage that is aligned."""
    steps = [
        step if size > 1 else None for size, step in zip(view.shape, view.stride(), strict=True)
    ]
    starts = addresses(view[:, :1] if "row_align" in options else view[:1, :1])
    return (
        ("strided" in options or steps[1] in (1, None))
        and ("strided" in options or "last" in options or steps[0] in (view.shape[1], None))
        and ("align" not in options or all(start % 2 == 0 for start in starts))
    )


def test_the_options_agree_with_a_model(declare):
    rng, outcomes = random.Random(3), Counter()

    def options():
        layout = rng.choice(["", "last_contiguous", "strided", "strided"])
        return (
            f"{layout} {rng.choice(['', '', 'align=8', 'row_align=8'])} {rng.choice(['', 'host'])}"
        )

    def view():
        shape = rng.randint(1, 3), d + (rng.random() < 0.05)
        strides = rng.choice([(d, 1)] * 6 + [(d + 1, 1), (2 * d, 2), (1, 4), (0, 1), (1, 1)])
        return shape, strides, rng.choice([0, 0, 1, 2, *range(8, 90, 8)])

    # An operator is given a field only if no input has it as an extent, hence the `1*`.
    for _ in range(60):
        mode, alias = rng.choice(["mut", "out", "scratch"]), rng.choice(["", "alias=xs"])
        texts = {
            "xs": f"list T[_, 1*plan.d] {options()}",
            "y": f"{mode} T[m, 1*plan.d] {options()} {alias}",
        }
        f = declare(plan=Width, **texts, out="out T[len(xs), m, plan.d]")
        for _ in range(25):
            d = rng.randint(1, 3)
            views = [view() for _ in range(rng.randint(1, 2))]
            views.append(views[0] if rng.random() < 0.2 else view())
            found = []
            for device in ("meta", "cpu"):
                storage = torch.zeros(400, device=device)
                *xs, y = (storage.as_strided(*each) for each in views)
                try:
                    made = f(Width(d), xs, y)
                    found.append(tuple((made[1] if mode == "out" else made).shape))
                except ValueError as error:
                    found.append(str(error))
            written = addresses(y)
            others = [
                x for x in xs if not (alias and (x.shape, addresses(x)) == (y.shape, written))
            ]
            is_good = (
                all(each.shape[1] == d for each in (*xs, y))
                and all(is_laid_out(x, texts["xs"]) for x in xs)
                and is_laid_out(y, texts["y"])
                and len(set(written)) == len(written)
                and not any(set(written) & set(addresses(x)) for x in others)
            )
            assert found[0] == found[1], (texts, views)
            assert (found[0] == (len(xs), len(y), d)) == is_good, (texts, views, found)
            outcomes[is_good or ("overlap" in found[0] and "overlap")] += 1
    assert len(outcomes) == 3 and min(outcomes.values()) > 100, outcomes
