"""Malformed text is refused at registration, with the parameter and the place."""

from pathlib import Path

import numpy as np
import pytest
from support import native

import tvm_ffi


@pytest.mark.parametrize(
    ("text", "column", "why"),
    [
        ("", 1, "expected a dtype"),
        ("flaot32[n]", 1, "flaot32 is no dtype"),
        ("float33[n]", 1, "float33 is no dtype"),
        ("float[n]", 1, "write float in full, as float32"),
        ("int8|T[n]", 6, "a variable starts with a capital letter and stands first"),
        ("int8|int8[n]", 6, "listed twice"),
        ("T=int8[n]", 2, "x gives another bound"),
        ("int8", 5, "expected the sizes"),
        ("int8[n d]", 8, "expected `,` or `]`"),
        ("int8[n,]", 8, "expected a number or the name of a size"),
        ("int8[n", 7, "expected `,` or `]`"),
        ("int8[-1]", 6, "expected a number"),
        ("int8[n, ...]", 9, "can only stand first"),
        ("int8[é]", 6, "expected a number"),
        ("int8[n]\0", 8, "expected the end"),
        ("int8[eps]", 6, "the parameter eps is no integer"),
        ("int8[a*b]", 6, "do not settle a"),
        ("int8[a*a]", 6, "do not settle a"),
        ("int8[9223372036854775808]", 6, "does not fit 64 bits"),
        ("int8[4294967296*4294967296]", 17, "does not fit 64 bits"),
        ("int8[n] sparse", 9, "expected the end"),
        ("int8[n] strided strided", 17, "once each"),
        ("int8[n] align=3", 9, "a power of two"),
        ("int8[n] @gpu", 10, "a kind of device"),
        ("int8[n] @cuda", 10, "another is on cpu"),
        ("out int8[a*b]", 10, "do not settle a"),
        ("int8[m // 2]", 6, "do not settle m"),
        ("int8[n / 2]", 8, "write `//`"),
        ("int8[n ** 2]", 9, "expected a number"),
        ("int8[(n]", 8, "expected `)`"),
        ("int8[1 // 0]", 11, "divides by zero"),
        ("int8[sqrt(n)]", 6, "the functions are"),
        ("int8[cdiv(n)]", 12, "expected `,`"),
        ("int8[prod(n)]", 11, "n is no run of axes"),
        ("int8[*r, r]", 10, "r is no integer"),
        ("int8[*eps]", 6, "the parameter eps is no run"),
        ("int8[*a, *b]", 6, "do not settle a"),
        ("int8[*_, *_]", 10, "at most 1 `*_`"),
        ("int8[x]", 6, "the parameter x is no integer"),
        ("int8[n.size]", 6, "no parameter with fields"),
        ("int8[stride(eps, 0)]", 13, "expected a tensor"),
        ("int8[stride(x, n)]", 16, "must be a number"),
        ("int8['a']", 6, "a string can only be compared"),
        ("int8[n] |", 10, "expected the sizes"),
        ("int8[n] if n", 13, "expected `else`"),
        ("int8[n] if m else [1]", 12, "do not settle m"),
        ("int8[n] if n == 'a' else [1]", 12, "n is no string"),
        ("int8[n] if x is None else [1]", 12, "only an optional"),
        ("eps[n]", 1, "eps is no dtype"),
        ("int8[n] alias=x", 9, "only a tensor that is written"),
        ("mut int8[n] alias=eps", 19, "another tensor"),
        ("int8[n] host @cpu", 14, "once each"),
        ("int8[n] row_align=5", 9, "a power of two"),
        ("int8[" + "(" * 200 + "n]", 39, "at most 32 levels"),
        ("int8[" + "-" * 200 + "n]", 39, "at most 32 levels"),
        ("int8[" + "not " * 100 + "n]", 138, "at most 32 levels"),
        ("int8[" + "n+" * 200 + "n]", 6, "at most 256 parts"),
        ("int8[" + "(" * 20 + "n" + " in (1,2,3))" * 20 + "]", 23, "at most 256 parts"),
        ("int8[" + "1," * 16 + "1]", 38, "at most 16 axes"),
        pytest.param("int8[n]" + " " * 10**7, 513, "at most 512 bytes", id="oversized"),
    ],
)
def test_malformed_text(declare, text, column, why):
    with pytest.raises(ValueError, match=f"^f: the contract of y, at column {column}: ") as caught:
        declare(x="T=float32|float64[n] @cpu", eps=float, y=text)
    first, _, pointer = str(caught.value).splitlines()
    assert why in first and pointer.index("^") == column + 1


@pytest.mark.parametrize(
    ("text", "column", "why"),
    [
        ("", 1, "expected a number"),
        ("n = 1", 3, "expected an operator or the end"),
        ("n > 0 && n < 9", 7, "expected an operator or the end"),
        ("n > 0 and m > 0", 11, "do not settle m"),
        ("eps > 0", 1, "the parameter eps is no integer"),
        ("mode > 0", 1, "the parameter mode is no integer"),
        ("mode < 'a'", 1, "the parameter mode is no integer"),
        ("mode == 'a", 9, "the string has no end"),
        ("n in 1", 6, "expected `(`"),
        pytest.param("n" + " " * 10**7, 513, "at most 512 bytes", id="oversized"),
    ],
)
def test_a_malformed_condition(declare, text, column, why):
    with pytest.raises(ValueError, match=f"^f: the condition, at column {column}: ") as caught:
        declare("n > 0", text, x="T[n]", eps=float, mode=str)
    assert why in str(caught.value)


def test_either_spelling_of_a_dtype(lib, declare):
    packed = lib.imagine([2], [], "float4_e2m1fnx2", "cpu")
    declare(x="float4_e2m1fnx2[n]", y="float4_e2m1fn_x2[n]")(packed, packed)


def test_limits_on_a_whole_function(declare):
    with pytest.raises(ValueError, match="at most 128 parameters"):
        declare(**{f"x{i}": "T[]" for i in range(129)})
    with pytest.raises(ValueError, match="at most 64 names"):
        declare(**{f"x{i}": f"T[n{i}]" for i in range(65)})
    with pytest.raises(ValueError, match="at most 64 conditions"):
        declare(*["k > 0"] * 65, k=int)
    widest = declare(**{f"x{i}": f"T{i % 32}[n{i % 64}]" for i in range(128)})
    assert widest(*[np.ones(i % 64) for i in range(128)]) is None


def test_spaces_are_free(declare):
    f = declare(x="\tT = int8 | bool [ ... , 2 * d ]\r\n @cpu strided ", y="out  T[d]")
    assert f(np.ones((3, 4), bool)).shape == (2,)


@pytest.mark.parametrize(
    ("what", "why"),
    [
        ("integer", "only a TensorView"),
        ("optional", "type is not optional"),
        ("default", "can have a default"),
        ("constructor", "so it has no `out`"),
        ("overload", "cannot have overloads"),
    ],
)
def test_what_cannot_have_a_contract(lib, what, why):
    with pytest.raises(ValueError, match=why):
        lib.misdeclare(what)


def test_an_export_is_refused_when_its_library_loads():
    path = native.build(Path(__file__).with_name("malformed.cc"))
    with pytest.raises(ValueError, match="broken: the contract of x, at column 11"):
        tvm_ffi.load_module(path)
