"""Named parameters work as keywords, and show in `inspect.signature` and `help`."""

import inspect
import pydoc

import pytest

import tvm_ffi


@pytest.fixture(params=["global", "export"])
def label(request, named):
    return named.label if request.param == "global" else named.module.label


def shown(value):
    return pydoc.render_doc(value, renderer=pydoc.plaintext)


@pytest.mark.parametrize(
    ("args", "kwargs", "expected"),
    [
        ((1,), {}, [1, "m", 1.5]),
        ((), {"number": 1}, [1, "m", 1.5]),
        ((1,), {"unit": "s"}, [1, "s", 1.5]),
        ((1,), {"scale": 2.0}, [1, "m", 2.0]),
        ((), {"scale": 2.0, "unit": "s", "number": 1}, [1, "s", 2.0]),
        ((1,), {"".join(["sca", "le"]): 2.0}, [1, "m", 2.0]),
    ],
)
def test_keywords_and_defaults(label, args, kwargs, expected):
    assert label(*args, **kwargs) == expected


@pytest.mark.parametrize(
    ("args", "kwargs", "message"),
    [
        ((1,), {"size": 2}, "label() got an unexpected keyword argument 'size'"),
        ((1,), {"number": 2}, "label() got multiple values for argument 'number'"),
        ((1, "m", 1.0, 4), {"scale": 2}, "label() got multiple values for argument 'scale'"),
        ((), {"unit": "s"}, "label() missing required argument: 'number'"),
        ((1,), {"unit": 2}, "label(number: int, unit: str, scale: float)"),
    ],
)
def test_bad_keywords(label, args, kwargs, message):
    with pytest.raises(TypeError) as caught:
        label(*args, **kwargs)
    assert message in str(caught.value)


def test_signature_and_help(label):
    assert str(inspect.signature(label)) == "(number, unit='m', scale=1.5)"
    assert "label(number, unit='m', scale=1.5)\n    Label a number." in shown(label)


def test_functions_without_names(named):
    assert str(inspect.signature(named.unnamed)) == "(_0, _1, _2, /)"
    assert str(inspect.signature(named.count)) == "(*args)"
    with pytest.raises(TypeError, match="unexpected keyword argument '_0'"):
        named.unnamed(_0=1)


def test_parameter_named_like_a_python_keyword(named):
    assert named.keyword(**{"to": 5, "from": 2}) == 3
    assert str(inspect.signature(named.keyword)) == "(_0, /, to)"


def test_explicit_constructor_and_methods(named):
    numbers = named.Range(stop=8, start=2)
    assert (named.Range(4).stop, numbers.count(), numbers.count(step=3)) == (10, 6, 2)
    assert named.Range.twice(value=4) == numbers.twice(4) == 8
    assert str(inspect.signature(named.Range)) == "(start, stop=10)"
    assert str(inspect.signature(numbers.count)) == "(step=1)"
    for text in ("count(self, step=1)", "Count the steps.", "twice(value)", "The first number."):
        assert text in shown(named.Range)
    with pytest.raises(TypeError, match="missing required argument: 'start'"):
        named.Range(stop=1)


def test_generated_constructor(named):
    signature = "(title, retries=3, *, urgent=False, action=None)"
    assert str(inspect.signature(named.Job)) == signature
    for job in (named.Job("a", 1), named.Job(retries=1, title="a"), named.Job("a", retries=1)):
        assert (job.title, job.retries, job.urgent) == ("a", 1, False)
    job = named.Job(urgent=True, title="a")
    assert (job.retries, job.urgent) == (3, True)
    with pytest.raises(TypeError, match="title"):
        named.Job(retries=1)


def test_overloads(named):
    describe = named.Range.describe
    assert [describe(1), describe("a"), describe(text="a")] == ["number", "text", "text"]
    assert "describe(number)" in describe.__doc__ and "describe(text)" in describe.__doc__
    with pytest.raises(TypeError, match="No matching overload of `describe`"):
        describe(1.5)


def test_python_function_keeps_its_parameters():
    def scale(value, offset=0, by=2):
        """Scale a value."""
        return value * by + offset

    tvm_ffi.register_global_func("python_test.scale", scale, override=True)
    function = tvm_ffi.get_global_func("python_test.scale")
    assert function(by=3, value=2) == 6 and function.__doc__ == "Scale a value."
    assert inspect.signature(function) == inspect.signature(scale)
    assert tvm_ffi.core.python_callable(function) is scale
