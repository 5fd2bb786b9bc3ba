"""The error for wrong arguments names the parameter and the Python type that came."""

import fractions
import pathlib

import numpy as np
import pytest
from support import native

import tvm_ffi

SOURCE = pathlib.Path(__file__).with_name("refusing.cc")


@pytest.fixture(scope="module", params=["ours", pytest.param("apache", marks=pytest.mark.client)])
def library(request):
    if request.param == "ours":
        return tvm_ffi.load_module(native.build(SOURCE))
    flags = ["-DTVM_FFI_DLL_EXPORT_INCLUDE_METADATA=1"]
    return tvm_ffi.load_module(native.build(SOURCE, peer=True, flags=flags))


@pytest.fixture(scope="module")
def named():
    return tvm_ffi.load_module(native.build(SOURCE)).named


def refusal(function, *args, **keywords):
    with pytest.raises(TypeError) as caught:
        function(*args, **keywords)
    return str(caught.value)


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ({1}, "set"),
        ("a", "str"),
        ("longer than seven bytes", "str"),
        (b"a", "bytes"),
        ([1], "list"),
        (None, "None"),
        (len, "builtin_function_or_method"),
        (fractions.Fraction(1, 2), "fractions.Fraction"),
        (np.zeros(2), "numpy.ndarray"),
        (tvm_ffi.Array([1]), "ffi.Array"),
    ],
)
def test_the_type_that_came(library, value, shown):
    text = refusal(library.pick, np.zeros(1), value)
    assert text.startswith("Mismatched type on argument #1 when calling: `pick(0: Tensor, 1: int)")
    assert f"Expected `int` but got `{shown}`" in text


def test_an_item_of_a_container(library):
    assert "but got `list[index 1: tuple[index 0: set]]`" in refusal(library.rows, [[1], ({1},)])
    assert "some value is set" in refusal(library.ranks, {"a": {1}})


def test_a_refusal_further_down_is_not_blamed_on_these_arguments(library):
    with pytest.raises(TypeError, match=r"calling: `pick\(") as caught:
        library.forward(library.pick, {1}, 2)
    assert caught.value.__notes__ == ["The arguments were (ffi.Function, set, int)"]
    inner = refusal(library.forward, lambda a, b: library.forward(1.5, a, b), 1, 2)
    assert "`forward(" in inner and "but got `float`" in inner


@pytest.mark.client
def test_a_function_without_types_gets_a_note():
    with pytest.raises(TypeError, match=r"^Mismatched type on argument #1") as caught:
        tvm_ffi.load_module(native.build(SOURCE, peer=True)).pick(np.zeros(1), {1})
    assert caught.value.__notes__ == ["The arguments were (numpy.ndarray, set)"]


def test_an_error_of_the_body_keeps_its_text(library):
    text = "Mismatched type on argument #1 when calling: `forward(`. ffi.OpaquePyObject"

    def fail(*_):
        raise TypeError(text)

    assert refusal(library.forward, fail, {1}, 2) == text


def test_a_generated_constructor():
    from tvm_ffi.testing import TestCompare

    text = refusal(TestCompare, {1}, "name", 0)
    assert "`set`" in text and "Opaque" not in text


def test_the_parameter_is_named(named):
    assert refusal(named, np.zeros(1), by={1}).endswith(
        "Expected `float` but got `set` for `by`. The arguments were (numpy.ndarray, set)"
    )


def test_optional_parameters_are_counted(named):
    assert "Expected 1 to 2 but got 0 arguments" in refusal(named)
    assert "Expected 1 to 2 but got 3 arguments" in refusal(named, np.zeros(1), 1, 2)
