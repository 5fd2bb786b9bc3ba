"""Everyday arguments convert where the parameter asks for them, and only there."""

import itertools
import operator
import os
import sys
import types
from pathlib import Path, PurePosixPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import native

import tvm_ffi
from tvm_ffi.dataclasses import field, py_class

np = pytest.importorskip("numpy")
seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
INT64 = st.integers(-(2**63), 2**63 - 1)


class Index:
    def __init__(self, value):
        self.value = value

    def __index__(self):
        return self.value


@pytest.fixture(scope="module")
def api():
    api = sys.modules["everyday_api"] = types.ModuleType("everyday_api")
    api.module = tvm_ffi.load_module(native.build(Path(__file__).with_name("everyday.cc")))
    tvm_ffi.init_ffi_api("everyday", api.__name__)

    @tvm_ffi.register_object("everyday.Shelf")
    class Shelf(tvm_ffi.Object):
        pass

    api.Shelf = Shelf
    return api


@seeded
@given(INT64)
def test_integers_are_those_of_operator_index(api, number):
    for value in (Index(number), np.array(number), np.int64(number)):
        assert api.integer(value) == operator.index(value)
        assert api.real(value) == float(value)
    assert api.integer(tvm_ffi.from_dlpack(np.array(number))) == number


@seeded
@given(st.floats(allow_nan=False, width=16), st.sampled_from(["f2", "f4", "f8"]))
def test_reals_are_those_of_float(api, number, kind):
    value = np.array(number, kind)
    assert api.real(value) == api.real(tvm_ffi.from_dlpack(value)) == float(value)
    with pytest.raises(TypeError):
        api.integer(value)


@seeded
@given(st.text(), st.binary())
def test_paths_are_those_of_fspath(api, text, raw):
    assert api.text(PurePosixPath(text)) == os.fspath(PurePosixPath(text))
    path = PurePosixPath(os.fsdecode(raw))
    assert api.file_name(path) == os.fsencode(path)


@seeded
@given(st.dictionaries(st.text("ab", min_size=1), st.lists(st.none() | INT64, max_size=3)))
def test_items_convert_at_any_depth(api, plain):
    def build(key, item):
        return {
            key(name): [n if n is None else (item(n), item(n % 8)) for n in numbers]
            for name, numbers in plain.items()
        }

    assert api.nested(build(Path, Index)) == api.nested(build(str, int))


def test_torch_scalars(api):
    torch = pytest.importorskip("torch")
    assert api.integer(torch.tensor(3)) == 3
    trained = torch.tensor(1.5, dtype=torch.bfloat16, requires_grad=True)
    with pytest.raises(TypeError, match="requires a gradient"):
        api.real(trained)
    with torch.no_grad():
        assert api.real(trained) == 1.5
    assert api.shape([torch.tensor(2), Index(3), 4]) == (2, 3, 4)
    for value in (torch.tensor([3]), torch.tensor(3.0), torch.tensor(1j)):
        with pytest.raises(TypeError):
            api.integer(value)


def test_scalar_classes_are_dtypes(api):
    for cls in (np.float32, np.int8, np.bool_, np.uint64):
        assert api.element(cls) == np.dtype(cls).name
    for cls in (float, Index, np.floating):
        with pytest.raises(TypeError):
            api.element(cls)


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_ml_dtypes(api, name):
    cls = getattr(pytest.importorskip("ml_dtypes"), name)
    assert api.element(cls) == name and api.real(cls(1.5)) == api.real(np.array(1.5, cls)) == 1.5
    array = np.arange(4).astype(cls)[::-2]
    array.flags.writeable = False
    same = tvm_ffi.with_contract(api.tensor, x="T[n] strided")
    for tensor in (same(array), tvm_ffi.from_dlpack(array), tvm_ffi.Array([array])[0]):
        assert (tensor.dtype, tensor.data_ptr()) == (name, array.ctypes.data)
        back = np.asarray(tensor)
        assert (back.dtype, back.tolist(), back.flags.writeable) == (array.dtype, [3, 1], False)


def test_ml_dtypes_that_pad_each_element_are_scalars_only(api):
    int4 = pytest.importorskip("ml_dtypes").int4
    assert api.integer(int4(-3)) == -3
    with pytest.raises(BufferError):
        api.tensor(np.ones(2, int4))


def test_what_a_parameter_takes_as_it_is_stays(api):
    for value in (Index(1), Path("a")):
        number, anything, either = api.mixed(Index(2), value, np.array(3))
        assert number == 2 and anything is value and isinstance(either, tvm_ffi.Tensor)
    assert api.mixed(1, None, Index(3))[2] == 3
    for function, value in [(api.text, Index(1)), (api.integer, Path("1")), (api.text, np.int8)]:
        with pytest.raises(TypeError):
            function(value)


def test_a_python_function_gets_its_arguments_unchanged():
    def twice(number: int):
        return 2 * number

    with pytest.raises(TypeError, match="unsupported operand"):
        tvm_ffi.convert(twice)(Index(1))


def test_an_overload_that_needs_no_conversion_wins(api):
    assert [api.Shelf.sort(v) for v in (np.array(1), Index(1))] == ["tensor", "number"]


def test_every_kind_of_call_converts(api):
    assert api.integer(value=Index(1)) == api.module.integer(Index(1)) == 1
    assert api.fill(Index(2)).shape == api.fill(Index(2), np.zeros(2, "f4")).shape == (2,)
    assert tvm_ffi.with_contract(api.real, value=float)(np.array(1.5)) == 1.5
    for shelf in (api.Shelf(Index(1), Path("a")), api.Shelf(count=Index(1), path=Path("a"))):
        assert (shelf.count, shelf.path, shelf.plus(Index(2))) == (1, "a", 3)
    shelf = api.Shelf(count=Index(4))
    shelf.path = Path("b")
    assert (shelf.count, shelf.path) == (4, "b")

    @py_class("everyday.Options")
    class Options(tvm_ffi.Object):
        sizes: list[int]
        path: str

    options = Options([Index(1)], path=Path("a"))
    options.path = Path("b")
    assert (options.sizes, options.path) == ([1], "b")


@pytest.mark.parametrize("number", [1, Index(1), np.int64(1)])
def test_a_body_that_raises_runs_once(api, number):
    calls = []
    with pytest.raises(TypeError, match="unhashable"):
        api.run(number, lambda value: {calls.append(value) or calls})
    assert calls == [1]


def test_a_failing_conversion_raises_its_own_error(api):
    with pytest.raises(TypeError, match="__index__"):
        api.integer(Index("one"))
    with pytest.raises(OverflowError):
        api.integer(Index(2**70))


def test_a_factory_runs_once_for_each_object():
    counter = itertools.count()

    @py_class("everyday.File")
    class File(tvm_ffi.Object):
        number: int = field(default_factory=lambda: next(counter), kw_only=True)
        path: str
        other: str = field(default="", kw_only=True)

    files = [File(Path("a")), File(path=Path("a")), File("a", other=Path("b"))]
    assert [(each.number, each.path) for each in files] == [(0, "a"), (1, "a"), (2, "a")]


def test_a_value_is_asked_once(api):
    class Counting(Index):
        def __index__(self):
            self.value += 1
            return self.value

    assert api.integer(Counting(0)) == api.integer(value=Counting(0)) == 1


def test_an_object_with_an_index_is_a_number_only_where_one_is_wanted(api):
    @py_class("everyday.Constant")
    class Constant(tvm_ffi.Object):
        value: int

        def __index__(self):
            return self.value

    number, anything, _ = api.mixed(Constant(2), Constant(3), 0)
    assert (number, type(anything)) == (2, Constant)


def test_arguments_beyond_the_first_32_are_packed_alike():
    kinds = [1, "a string on the heap", np.zeros(1), tvm_ffi.List([1]), lambda: 0, [2], Index(1)]
    got = tvm_ffi.convert(lambda *args: [type(arg).__name__ for arg in args])(*kinds * 10)
    assert got == list(got[:7]) * 10 and got[2:4] == ["Tensor", "List"]


def test_a_native_field_names_the_python_type_that_it_refuses():
    from tvm_ffi.testing import create_object

    with pytest.raises(TypeError, match=r"to `int`\. The value is of type `PosixPath`"):
        create_object("testing.TestObjectBase").v_i64 = Path("a")
