"""What both kinds of operator refuse, and what they cost those who do not use them."""

import pytest
from support import process
from support.operators import need

import tvm_ffi


@pytest.fixture(params=["torch", "jax"])
def op(request):
    need(request.param)
    return getattr(tvm_ffi, request.param).op


def declare(**parameters):
    return tvm_ffi.with_contract(lambda *args: None, **parameters)


@pytest.mark.tooling
def test_a_refusal_names_its_cause(op, lib):
    cases = {
        "undeclared cannot .* no tensor contract.*refl::arg.*with_contract": lib.undeclared,
        "print cannot .* no tensor contract": print,
        "cannot carry `callback`, of type ffi.Function": lib.visit,
        "cannot carry `table`": declare(x="mut T[n]", table=dict[str, int]),
        "cannot carry `rows`": declare(x="mut T[n]", rows=list[list[int]]),
        "`scratch` has no contract": declare(x="mut T[n]", scratch=tvm_ffi.Tensor),
        "it returns int": declare(x="mut T[n]", **{"return": int}),
        "no `out` or `mut` tensor": declare(x="T[n]"),
        "would drop its calls$": declare(x="T[n]", work="scratch T[n]"),
    }
    for message, kernel in cases.items():
        with pytest.raises(TypeError, match=message):
            op(kernel)


@pytest.mark.tooling
@pytest.mark.parametrize(
    ("message", "parameters"),
    [
        ("shape of `out` must start with", {"x": "T[n]", "out": "out T[2*n]"}),
        ("shape of `out` must start with", {"n": int, "out": "out float32[n]"}),
        ("`total` is written, but does not start", {"x": "mut T[n, d]", "total": "mut T[d]"}),
        ("another axis of `x` depends on `n`", {"x": "T[n, n]", "out": "out T[n]"}),
        ("another axis of `starts` depends on `n`", {"x": "mut T[n]", "starts": "int32[n+1]"}),
    ],
)
def test_what_has_no_independent_rows_cannot_be_rowwise(op, message, parameters):
    with pytest.raises(TypeError, match=f"cannot be rowwise: .*{message}"):
        op(declare(**parameters), rowwise=True)


def test_the_frameworks_load_on_first_use_and_are_optional():
    process.script("""
        import inspect, sys, pytest, tvm_ffi
        assert not {"tvm_ffi.torch", "tvm_ffi.jax", "tvm_ffi._operators"} & sys.modules.keys()
        inspect.getmembers(tvm_ffi), tvm_ffi.torch.op, tvm_ffi.jax.op
        assert not {"torch", "jax"} & sys.modules.keys()
        sys.modules.update(torch=None, jax=None)
        for name in ("torch", "jax"):
            with pytest.raises(ModuleNotFoundError, match=rf"pip install 'tvm-ffi-typed.{name}.'"):
                getattr(tvm_ffi, name).op(print)
    """)


@pytest.mark.tooling
def test_the_static_type_is_kept_and_no_checker_reads_torch(tmp_path):
    (tmp_path / "use.py").write_text(
        "import tvm_ffi\n"
        "def kernel(x: int, eps: float = 1.0) -> str: return ''\n"
        "operator = tvm_ffi.torch.op(kernel)\n"
        "tvm_ffi.torch.register_autograd(operator, print)\n"
        "operator(1, eps=2.0).upper()\n"
        "operator('1')\n"
    )
    done = process.python("-m", "mypy", "--strict", "-v", "use.py", cwd=tmp_path, check=False)
    assert [line.split(":")[1] for line in done.stdout.splitlines() if "error:" in line] == ["6"]
    assert "(tvm_ffi.torch)" in done.stderr and "(torch)" not in done.stderr
