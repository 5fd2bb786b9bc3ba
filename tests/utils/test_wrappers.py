import inspect
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import pytest

import tvm_ffi
from tvm_ffi.utils.kwargs_wrapper import (
    MISSING,
    make_kwargs_wrapper,
    make_kwargs_wrapper_from_signature,
)
from tvm_ffi.utils.unpack_dataclass import unpack_dataclass_to_tuple


@dataclass
class Pair:
    first: Any
    second: Any
    ignored: ClassVar[int] = 0


class Named(NamedTuple):
    item: Any


def collect(*args):
    return args


def test_keywords_and_defaults_reach_a_foreign_function_by_position():
    wrapper = make_kwargs_wrapper(tvm_ffi.convert(collect), ["a", "b"], (2,), ["c", "d"], {"d": 4})
    assert str(inspect.signature(wrapper)) == "(a, b=2, *, c, d=4)"
    assert list(wrapper(1, c=3)) == [1, 2, 3, 4]
    assert list(wrapper(d=8, c=7, b=6, a=5)) == [5, 6, 7, 8]
    assert list(wrapper(1, MISSING, c=3, d=MISSING)) == [1, 2, 3, 4]
    with pytest.raises(TypeError, match="'c'"):
        wrapper(1)


def test_defaults_are_passed_as_the_same_objects():
    default = object()
    assert make_kwargs_wrapper(collect, ["wrapper", "é"], ("'); 1/0", default))() == (
        "'); 1/0",
        default,
    )


def test_a_signature_gives_the_parameters():
    def launch(grid, pair=Pair(1, 2), stream=None, *, block=32):  # noqa: B008
        """Launches."""

    wrapper = make_kwargs_wrapper_from_signature(
        collect, inspect.signature(launch), launch, ["stream"], ["pair"]
    )
    assert (wrapper.__name__, wrapper.__doc__) == ("launch", "Launches.")
    assert wrapper(Pair(0, 0)) == (Pair(0, 0), (1, 2), 32)
    with pytest.raises(ValueError, match=r"\*args not supported"):
        make_kwargs_wrapper_from_signature(collect, inspect.signature(collect))


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ((["a): pass\ndef f(b"],), ValueError, "not a valid Python identifier"),
        ((["\ufb01"],), ValueError, "not a valid Python identifier"),
        ((["def"],), ValueError, "keyword"),
        ((["__i_unpack"],), ValueError, "internal names"),
        (([1],), TypeError, "must be a string"),
        ((["a", "a"],), ValueError, "Duplicate"),
        ((["a"], (), ["a"]), ValueError, "both positional and keyword-only"),
        ((["a"], [1]), TypeError, "must be a tuple"),
        ((["a"], (1, 2)), ValueError, "2 values"),
        ((["a"], (), [], {"b": 1}), ValueError, "Default provided for 'b'"),
    ],
)
def test_bad_parameters_are_named(arguments, kind, message):
    with pytest.raises(kind, match=message):
        make_kwargs_wrapper(collect, *arguments)


def test_dataclasses_are_unpacked_at_any_depth():
    inner = Pair(1, "a")
    result = unpack_dataclass_to_tuple(Pair([inner, (inner,)], {"key": Named(inner)}))
    assert result == ([(1, "a"), ((1, "a"),)], {"key": ((1, "a"),)})
    assert type(result[1]["key"]) is Named


def test_other_values_are_not_copied():
    for value in (bytearray(3), tvm_ffi.Shape((1, 2)), tvm_ffi.Array([1]), Pair, {1}):
        assert unpack_dataclass_to_tuple(Pair(value, None))[0] is value
