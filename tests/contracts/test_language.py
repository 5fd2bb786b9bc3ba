"""Formulas, runs, choices, conditions, workspaces, lists and host tensors, one by one."""

import inspect

import numpy as np
import pytest
from support import process
from support.external import external

import tvm_ffi
from tvm_ffi.dataclasses import IntEnum, StrEnum, entry, py_class


def ones(*shape, dtype="float32"):
    return np.ones(shape, dtype)


def refusal(function, *args, kind=ValueError, **kwargs):
    with pytest.raises(kind) as caught:
        function(*args, **kwargs)
    return str(caught.value).removeprefix("f: ")


@pytest.mark.parametrize(
    ("formula", "extent"),
    [
        ("n // 2 * 2 + n % 2", 7),
        ("-(-n // 2)", 4),
        ("(k - n) % 5", 1),
        ("cdiv(n, 4) + cdiv(8, 4) + cdiv(0, n)", 4),
        ("round_up(n, k)", 9),
        ("min(n, k, 5) * max(1, 2)", 6),
        ("n if 0 < k <= 3 else 1", 7),
        ("(k and n) + (0 or 2) + (not n) + True", 10),
        ("n not in (1, 2,)", 1),
    ],
)
def test_arithmetic_is_pythons(declare, formula, extent):
    f = declare(x="T[n]", k=int, out=f"out T[{formula}]")
    assert f(ones(7), 3).shape == (extent,)
    assert f"must be [{formula}]" in refusal(f, ones(7), 3, ones(extent + 1))


def test_a_formula_without_a_value_is_named(declare):
    f = declare(x="T[n]", k=int, out="out T[1 + n // k]")
    why = "`n // k` divides by zero, and x makes n = 7, and the call makes k = 0"
    assert refusal(f, ones(7), 0) == f"out cannot be allocated with shape [1 + n // k]: {why}"
    assert refusal(f, ones(7), 0, ones(1)).endswith(f"must be [1 + n // k], where {why}")
    assert refusal(declare("k * k > 0", k=int), 2**32) == (
        "the condition `k * k > 0` has no value: `k * k` does not fit 64 bits, "
        "and the call makes k = 4294967296"
    )
    for formula in ("a // b", "cdiv(a, b)", "-a", "round_up(a, 3*b)"):
        assert "64 bits" in refusal(declare(f"{formula} != 1", a=int, b=int), -(2**63), -1) or (
            pytest.fail(formula)
        )
    assert declare("a % b == 0", a=int, b=int)(-(2**63), -1) is None
    assert declare("k == 0 or 6 % k == 0", k=int)(0) is None


def test_a_name_is_solved_through_parentheses(declare):
    f = declare(x="T[2*(10 - (n + k))]", k=int, out="out T[n]")
    assert f(ones(8), 1).shape == (5,)
    assert refusal(f, ones(7), 1).endswith("and no size n gives that")


def test_only_a_size_cannot_be_negative(declare):
    f = declare("window >= -1", window=int, out="out int8[max(window, 2)]")
    assert f(-1).shape == (2,)
    assert "window = -2" in refusal(f, -2)


def test_runs(declare):
    f = declare(x="T[n, *mid, d]", y="T[*_, d]", out="out T[*mid, prod(mid), len(mid), *mid]")
    assert f(ones(2, 3, 4, 5), ones(9, 9, 5)).shape == (3, 4, 12, 2, 3, 4)
    assert f(ones(2, 5), ones(5)).shape == (1, 0)
    assert refusal(f, ones(2, 3, 5), ones(5), ones(3, 3, 1, 4)).endswith("and x makes mid = [3]")
    outer = declare(both="T[*a, *b]", x="T[*a]", out="out T[*b]")
    assert outer(ones(2, 3, 4), ones(2)).shape == (3, 4)
    assert "x makes a = [3]" in refusal(outer, ones(2, 3, 4), ones(3))


def test_the_first_shape_that_fits(declare):
    f = declare(scale="float32[n] | [1]", x="T[n, d] | [n, h, d]", out="out T[n, d] | [n, h, d]")
    assert f(ones(1), ones(4, 2)).shape == (4, 2)
    assert f(ones(4), ones(4, 3, 2)).shape == (4, 3, 2)
    wanted = "scale has shape [3], but must be [n] | [1], and x makes n = 4"
    assert refusal(f, ones(3), ones(4, 2)) == wanted
    assert refusal(f, ones(1), ones(4)) == "x has shape [4], but must be [n, d] | [n, h, d]"
    # A shape that does not fit teaches nothing.
    assert declare(x="T[n, 2] | [3, n]", out="out T[n]")(ones(3, 5)).shape == (5,)


def test_a_shape_that_follows_a_parameter(declare):
    f = declare(x="T[s, h] if layout == 0 else [h, s]", y="T[h]", layout=0, out="out T[s]")
    assert f(ones(5, 2), ones(2)).shape == f(ones(2, 5), ones(2), 1).shape == (5,)
    g = declare(y="T[h]", x="T[s, h] if layout == 0 else [h, s]", layout=int)
    assert refusal(g, ones(2), ones(5, 2), 1) == (
        "x has shape [5, 2], but must be [s, h] if layout == 0 else [h, s], here [h, s], "
        "and the call makes layout = 1, and y makes h = 2"
    )
    later = declare(x="T[1] if m > 1 else [2]", y="optional T[m]")
    later(ones(1), ones(2))
    assert "does not settle `m > 1`" in refusal(later, ones(1))


def test_a_size_is_never_left_unchecked(declare):
    f = declare(x="T[h*d]", y="optional T[h]")
    f(ones(6), ones(2))
    assert refusal(f, ones(6)).endswith("this call does not settle `h*d`")


def test_a_condition_names_its_part_and_its_values(declare):
    f = declare("topk <= 32 and d % 16 == 0", x="T[n, d]", topk=int)
    f(ones(1, 32), 32)
    start = "the condition `topk <= 32 and d % 16 == 0` does not hold at"
    assert refusal(f, ones(1, 32), 33) == f"{start} `topk <= 32`, and the call makes topk = 33"
    assert refusal(f, ones(1, 24), 1) == f"{start} `d % 16 == 0`, and x makes d = 24"


def test_a_condition_on_an_absent_tensor_checks_the_rest(declare):
    f = declare("m > 1 and n > 1", "y is None or flag", x="T[n]", y="optional T[m]", flag=False)
    f(ones(2))
    f(ones(2), ones(2), True)
    assert "at `n > 1`" in refusal(f, ones(1))
    assert "y is given, and the call makes flag = 0" in refusal(f, ones(2), ones(2))


def test_strides(declare):
    f = declare("stride(b, 0) == 1", "stride(b, -1) % 2 == 0", b="T[k, n] strided")
    f(ones(3, 4).T)
    f(ones(1, 1))
    f(ones(0, 3))
    assert refusal(f, ones(4, 3)).endswith("does not hold, and stride(b, 0) = 3")
    assert "an axis that the tensor lacks" in refusal(declare("stride(b, 1)", b="T[...]"), ones(2))
    # A result is checked once it has been allocated.
    assert "stride(y, 0) = 3" in refusal(declare("stride(y, 0) == 4", y="out int8[2, 3]"))


class Order(IntEnum, type_key="contracts.Order"):
    rows = entry(value=0)
    columns = entry(value=5)


class Side(StrEnum, type_key="contracts.Side"):
    left = entry(value="l")
    right = entry(value="r")


@py_class("contracts.Base")
class Base(tvm_ffi.Object):
    page_size: int


@py_class("contracts.Plan")
class Plan(Base):
    order: Order
    kind: str
    dtype: tvm_ffi.dtype
    limit: int | None = None


def test_enums_and_strings(declare):
    f = declare("order == 5 and side != 'l' and name == \"a b\"", order=Order, side=Side, name=str)
    f(Order.columns, Side.right, "a b")
    assert "order = 0" in refusal(f, Order.rows, Side.right, "a b")
    assert "side = 'l'" in refusal(f, Order.columns, Side.left, "a b")
    assert "name = 'a b c d e f'" in refusal(f, Order.columns, Side.right, "a b c d e f")


def test_fields(declare):
    f = declare(
        "plan.kind == 'a rather long name' and n <= plan.limit",
        plan=Plan,
        x="T[n, plan.page_size]",
        out="out plan.dtype[n] if plan.order == 0 else []",
    )
    plan = Plan(4, Order.rows, "a rather long name", tvm_ffi.dtype("int8"))
    assert (f(plan, ones(3, 4)).shape, f(plan, ones(3, 4)).dtype) == ((3,), np.int8)
    plan.page_size, plan.order, plan.limit = 2, Order.columns, 3
    assert f(plan, ones(3, 2)).shape == ()
    assert refusal(f, plan, ones(3, 4)).endswith("and the call makes plan.page_size = 2")
    assert "plan.limit = 3" in refusal(f, plan, ones(4, 2))
    assert refusal(declare("p.size > 0", p=Plan), plan, kind=TypeError) == (
        "p is of type contracts.Plan, which has no registered field size"
    )
    assert "must be an integer" in refusal(declare("p.kind > 0", p=Plan), plan, kind=TypeError)


def test_a_dtype_that_the_caller_chooses(declare):
    f = declare(x="int8[n]", to=tvm_ffi.dtype, out="out to=float16|float32[n]")
    for spelling in ("float16", np.float16, np.dtype("float16"), tvm_ffi.dtype("float16")):
        assert f(ones(2, dtype="int8"), spelling).dtype == np.float16
    x = ones(2, dtype="int8")
    assert refusal(f, x, "int8", kind=TypeError) == "to is int8, but must be float16 or float32"
    assert refusal(f, x, "float16", ones(2), kind=TypeError) == (
        "out has dtype float32, but must be to, and the call makes to = float16"
    )
    assert "must be a dtype" in refusal(f, x, "nonsense", kind=TypeError)
    assert declare(to=tvm_ffi.dtype("int16"), out="out to[]")().dtype == "int16"


def test_an_out_that_must_be_given(lib, declare):
    values = ones(2)
    same, counts = lib.unique(ones(5), values)
    assert same is values and counts.shape == (2,)
    assert "`values` is missing" in refusal(lib.unique, ones(5), kind=TypeError)
    assert "values must be given" in refusal(lib.unique, ones(5), None, kind=TypeError)
    assert inspect.signature(lib.unique).parameters["values"].default is inspect.Parameter.empty
    f = declare(x="optional I[m]", out="out I[m]")
    assert f(ones(3)).shape == (3,) and f(out=values) is values
    assert refusal(f, kind=TypeError) == "out must be given, since this call does not settle I"


def test_a_workspace_is_allocated_and_never_returned():
    seen = []

    def kernel(x, work, out):
        seen.append(tuple(work.shape))

    f = tvm_ffi.with_contract(
        kernel, x="T[n]", work="scratch uint8[8*n] | [8*n + rest]", out="out T[n]"
    )
    assert f(ones(2)).shape == f(ones(2), ones(99, dtype="uint8")).shape == (2,)
    assert seen == [(16,), (99,)]
    assert "work has shape [15]" in refusal(f, ones(2), ones(15, dtype="uint8"))
    assert tvm_ffi.with_contract(lambda work: None, work="scratch int8[4]")() is None


def test_host_tensors(lib, declare):
    f = declare(table="int32[b+1] host", x="T[b] @cuda", out="out int8[b] host")
    table, x = ones(2, dtype="int32"), lib.pretend([1], "cuda:1")
    assert type(f(table, x)) is np.ndarray
    f(lib.imagine([2], [], "int32", "cuda_host:0"), x)
    away = lib.imagine([2], [], "int32", "cuda:1")
    assert refusal(f, away, x) == "table is on device cuda:1, but must be on the host"
    made = lib.call_imagining(declare(table="int32[n] host", x="T[1]", out="out T[n]"), [table, x])
    assert made.device == tvm_ffi.device("cuda:1")


def test_rows_are_aligned(declare):
    f, raw = declare(x="uint8[..., d] last_contiguous row_align=16"), ones(128, dtype="uint8")
    rows = raw[-raw.ctypes.data % 16 :][:96]
    f(rows.reshape(3, 32)[:, :5])
    f(rows[:5].reshape(1, 5))
    assert "rows must be aligned to 16 bytes" in refusal(f, rows.reshape(4, 24))
    assert "multiple of 16 bytes" in refusal(f, rows.reshape(3, 32)[:, 8:])


def test_lists(declare):
    f = declare(xs="list T[_, d]", out="out T[len(xs), d]")
    assert f([ones(1, 3), ones(5, 3)]).shape == (2, 3)
    assert type(f((ones(1, 3),))) is np.ndarray
    wanted = "xs[1] has shape [1, 4], but must be [_, d], and xs makes d = 3"
    assert refusal(f, [ones(1, 3), ones(1, 4)]) == wanted
    assert "must be a list of tensors" in refusal(f, ones(1, 3), kind=TypeError)
    assert "xs" in refusal(f, [ones(1, 3), None], kind=TypeError)
    assert "out must be given" in refusal(f, [], kind=TypeError)
    assert declare(xs="optional mut list T[d]")() is None


def test_all_of_it_in_cpp(lib):
    parts, order = [ones(3, 1, 6), ones(3, 5, 6)], ones(2, dtype="int32")
    total, out = lib.gather(parts, order)
    assert (total, out.shape, out.dtype) == (24 + 2 + 2, (3, 2), np.int8)
    assert lib.gather(parts, order, "right", "float32", 6)[1].shape == (6,)
    assert "side = 'up'" in refusal(lib.gather, parts, order, "up")
    assert "limit = 5" in refusal(lib.gather, parts, order, limit=5)
    assert "parts[0] has strides" in refusal(lib.gather, [ones(3, 1, 5)], order[:1])
    total, out = lib.call_imagining(lib.gather, [parts, order])
    assert (total, out.shape) == (28, (3, 2))
    assert lib.halve(4) == 2 and "`n % 2 == 0` does not hold" in refusal(lib.halve, 3)


def test_help_shows_the_conditions(lib, declare):
    assert lib.halve.__doc__ == "``halve(n: int) -> int``\n\nwhere ``n % 2 == 0``"
    assert "parts: 'list T=float16|float32[*rows, _, d] row_align=8" in lib.gather.__doc__
    assert declare("k > 0", k=int).__doc__.endswith("where ``k > 0``")


@pytest.mark.client
def test_it_checks_itself_on_the_peer(library_path):
    source = """
        import sys, numpy as np, tvm_ffi
        assert not hasattr(tvm_ffi, "with_contract")
        lib, order = tvm_ffi.load_module(sys.argv[1]), np.ones(1, "int32")
        parts = [np.ones((3, 1, 6), "float32")]
        total, out = lib.gather(parts, order)
        print(total, tuple(out.shape))
        for call in ("gather(parts, order, 'up')", "copy(order, order)", "halve(3)"):
            try:
                eval(f"lib.{call}")
            except ValueError as error:
                print(str(error)[:29])
    """
    assert process.script(source, library_path, path=[external("peer")]).stdout.splitlines() == [
        "26 (3, 2)",
        "gather: the condition `side i",
        "copy: to is written, but over",
        "halve: the condition `n % 2 =",
    ]
