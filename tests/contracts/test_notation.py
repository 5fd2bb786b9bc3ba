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
        ("out int8[m]", 10, "do not settle m"),
        ("out int8[_]", 10, "cannot have any size"),
        ("out int8[...]", 10, "the `...` of an `out` must follow"),
        ("out int8|int16[n]", 5, "the dtype of an `out` must follow"),
        ("out U[n]", 5, "the dtype of an `out` must follow"),
        ("int8[" + "1," * 16 + "1]", 38, "at most 16 axes"),
        ("int8[n+n+n+n+n]", 14, "at most 4 terms"),
        ("int8[n*n*n*n*n]", 14, "at most 4 names"),
        pytest.param("int8[n]" + " " * 10**7, 513, "at most 512 bytes", id="oversized"),
    ],
)
def test_malformed_text(declare, text, column, why):
    with pytest.raises(ValueError, match=f"^f: the contract of y, at column {column}: ") as caught:
        declare(x="T=float32|float64[n] @cpu", eps=float, y=text)
    first, _, pointer = str(caught.value).splitlines()
    assert why in first and pointer.index("^") == column + 1


def test_an_optional_tensor_settles_no_result(declare):
    with pytest.raises(ValueError, match="do not settle n"):
        declare(x="optional int8[n]", y="out int8[n]")


def test_limits_on_a_whole_function(declare):
    with pytest.raises(ValueError, match="at most 128 parameters"):
        declare(**{f"x{i}": "T[]" for i in range(129)})
    with pytest.raises(ValueError, match="at most 64 names"):
        declare(**{f"x{i}": f"T[n{i}]" for i in range(65)})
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
