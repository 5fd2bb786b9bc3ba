"""An exception that passes through C++ arrives as itself."""

import traceback

import pytest
from support.behaviour import library
from support.isolation import isolated

import tvm_ffi


class Picky(Exception):
    def __init__(self, code, *, detail):
        super().__init__(code)
        self.detail = detail


class Unprintable(Exception):
    def __str__(self):
        raise TypeError("no text")


ERRORS = [
    ZeroDivisionError("division by zero"),
    Picky(3, detail="kept"),
    KeyboardInterrupt(),
    SystemExit(4),
    GeneratorExit(),
    StopIteration(5),
    KeyError(("a", 1)),
    FileNotFoundError(2, "No such file", "name"),
    UnicodeDecodeError("utf-8", b"\xff", 0, 1, "invalid"),
    ValueError("lone \ud800 surrogate"),
    ValueError("nul \0 inside"),
    Unprintable(),
]

ROUTES = {
    "call": lambda fail: library("ours").apply(fail),
    "nested": lambda fail: library("ours").apply(lambda: library("ours").apply(fail)),
    "function": lambda fail: tvm_ffi.convert(fail)(),
    "walk": lambda fail: tvm_ffi.structural_walk([[1]], (int, lambda value: fail())),
    "map": lambda fail: tvm_ffi.structural_map({"k": [1]}, (int, lambda value: fail())),
    "conversion": lambda fail: tvm_ffi.convert([type("V", (), {"__tvm_ffi_value__": fail})()]),
}


@pytest.mark.parametrize("route", ROUTES)
@isolated
def test_same_exception_with_cause_arguments_and_traceback(route):
    for error in ERRORS:
        cause, arguments = OSError("cause"), error.args

        def fail(*ignored, error=error, cause=cause):
            raise error from cause

        with pytest.raises(type(error)) as caught:
            ROUTES[route](fail)
        assert caught.value is error and error.__cause__ is cause and error.args == arguments
        assert "fail" in [frame.name for frame in traceback.extract_tb(error.__traceback__)]


@isolated
def test_cxx_can_read_any_exception():
    for error in ERRORS:

        def fail(error=error):
            raise error

        assert library("ours").describe_failure(fail)[0] == type(error).__name__


def test_registered_class_that_cannot_be_built_from_a_message():
    tvm_ffi.register_error("RobustnessPicky", Picky)
    with pytest.raises(Exception, match="the real reason"):
        library("ours").fail("RobustnessPicky", "the real reason")


def test_text_that_is_not_unicode_is_an_error():
    for value in ("\ud800", ["a longer text \ud800"], {"\ud800": 1}):
        with pytest.raises(UnicodeEncodeError):
            library("ours").echo(value)


@isolated
def test_long_or_cyclic_chain_of_causes():
    first = last = ValueError(0)
    for number in range(100_000):
        error = ValueError(number)
        error.__cause__, last = last, error
    first.__cause__ = last

    def fail():
        raise last

    with pytest.raises(ValueError) as caught:
        library("ours").apply(fail)
    assert caught.value is last
