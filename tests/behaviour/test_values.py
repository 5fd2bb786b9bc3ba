"""What each kind of value becomes on its way through C++."""

import collections
import ctypes
import enum
import fractions
import math
import pickle

import numpy as np
import pytest
from support.runtime import differs

import tvm_ffi
from tvm_ffi import Array, Device, DLDeviceType, Map, Shape, device, dtype


class Level(enum.IntEnum):
    HIGH = 3


def having(protocol, value):
    return type("Custom", (), {protocol: lambda self: value})()


CONVERSIONS = [
    *(("echo", v, v) for v in (None, True, False, 0, -(2**63), 2**63, -(2**200), 1.5, math.inf)),
    *(
        ("echo", v, v)
        for v in ("", "seven77", "eight888", "né", "雪" * 9, "a\0b", "long\0 with nul")
    ),
    *(("echo", v, v) for v in (b"", b"\xff\0", bytes(range(256)))),
    ("echo", bytearray(b"ab"), b"ab"),
    ("echo", Level.HIGH, 3),
    ("echo", np.int8(-3), -3),
    ("echo", np.float32(0.5), 0.5),
    ("echo", np.dtype("float16"), dtype("float16")),
    ("echo", (1, ["a"]), Array([1, Array(["a"])])),
    ("echo", collections.OrderedDict(a=1), Map({"a": 1})),
    ("echo", collections.namedtuple("Pair", "a b")(1, 2), Array([1, 2])),
    ("echo", having("__tvm_ffi_int__", 7), 7),
    ("echo", having("__tvm_ffi_float__", 0.25), 0.25),
    ("echo", having("__tvm_ffi_value__", [1]), Array([1])),
    ("echo", having("__tvm_ffi_object__", Array([2])), Array([2])),
    ("echo", having("__dlpack_data_type__", (0, 8, 4)), dtype("int8x4")),
    ("echo", having("__dlpack_device__", (2, 1)), device("cuda:1")),
    ("as_int", True, 1),
    ("as_float", 2, 2.0),
    ("as_float", fractions.Fraction(1, 4), 0.25),
    ("as_bool", 2, True),
    ("as_dtype", "bfloat16", tvm_ffi.bfloat16),
    ("as_device", "cuda:1", device("cuda", 1)),
    ("as_shape", [2, 3], Shape((2, 3))),
    ("as_ints", tvm_ffi.List([1, True]), Array([1, 1])),
    ("as_floats", [1, 2.5], Array([1.0, 2.5])),
    ("as_table", tvm_ffi.Dict({"a": 1}), Map({"a": 1})),
    ("as_optional", None, None),
    ("as_optional", 1, 1),
    ("as_variant", "a", "a"),
    ("as_pair", (1, "a"), Array([1, "a"])),
]


@pytest.mark.parametrize(("function", "given", "expected"), CONVERSIONS)
def test_conversion(lib, function, given, expected):
    result = getattr(lib, function)(given)
    assert isinstance(result, type(expected))
    assert result == expected


@pytest.mark.parametrize(
    ("function", "given"),
    [
        ("as_int", 1.0),
        ("as_int", "1"),
        ("as_int", None),
        ("as_bool", None),
        ("as_str", b"a"),
        ("as_bytes", "a"),
        ("as_pointer", 1),
        ("as_shape", [1.5]),
        ("as_ints", "12"),
        ("as_ints", [1, "2"]),
        ("as_ints", range(2)),
        ("as_table", {1: 1}),
        ("as_variant", 1.5),
        ("as_pair", (1,)),
        ("as_tensor", [1]),
        ("as_box", None),
    ],
)
def test_mismatch(lib, function, given):
    with pytest.raises(TypeError, match=r"^Mismatched type on argument #0"):
        getattr(lib, function)(given)


@pytest.mark.parametrize(
    "given",
    [ctypes.c_void_p(8), having("__tvm_ffi_opaque_ptr__", 8), having("__cuda_stream__", (0, 8))],
)
def test_pointer(lib, given):
    assert lib.as_pointer(given).value == 8


@pytest.mark.parametrize("value", [object(), {1}, range(2)])
def test_other_python_objects_come_back_as_they_are(lib, value):
    assert lib.echo(value) is value
    assert lib.echo([value])[0] is value
    assert tvm_ffi.convert(value).pyobject() is value


def test_object_convertible(lib):
    class Lazy(tvm_ffi.ObjectConvertible):
        def asobject(self):
            return lib.Box("made", 1)

    assert lib.as_box(Lazy()).label == "made"


@pytest.mark.parametrize(
    ("name", "code", "bits", "lanes", "itemsize"),
    [
        ("bool", 6, 8, 1, 1),
        ("int4", 0, 4, 1, 1),
        ("float32x4", 2, 32, 4, 16),
        ("handle", 3, 64, 1, 8),
        ("float8_e4m3fn", 10, 8, 1, 1),
        ("float4_e2m1fnx2", 17, 4, 2, 1),
    ],
)
def test_dtype(lib, name, code, bits, lanes, itemsize):
    kind = lib.echo(dtype(name))
    assert (kind.type_code, kind.bits, kind.lanes, kind.itemsize) == (code, bits, lanes, itemsize)
    assert (kind, repr(kind)) == (name, f"dtype('{name}')")
    assert dtype.from_dlpack_data_type((code, bits, lanes)) == name


def test_dtype_helpers():
    assert dtype("int8").with_lanes(4) == "int8x4"
    assert dtype("uint8").is_integer and not dtype("uint8").is_float
    assert dtype._NUMPY_DTYPE_TO_STR[np.dtype("f2")] == "float16"
    with pytest.raises(ValueError, match=r"^unknown dtype `plaid`"):
        dtype("plaid")


def test_dtype_class_can_be_patched(lib, monkeypatch):
    monkeypatch.setattr(dtype, "__call__", lambda self, x: (str(self), x), raising=False)
    assert lib.as_dtype("int8")(3) == ("int8", 3)


def test_device():
    gpu = device("cuda:1")
    assert (gpu.type, gpu.index, gpu.dlpack_device_type()) == ("cuda", 1, 2)
    assert (str(gpu), repr(gpu)) == ("cuda:1", "device(type='cuda', index=1)")
    assert {gpu, device(DLDeviceType.kDLCUDA, 1), device(2, 1), Device("cuda", 1)} == {gpu}
    assert device("cuda") != gpu
    assert device("cuda -arch=sm_90 -keys=a:b", 1) == device("cuda:1 -arch=sm_90") == gpu
    with pytest.raises(ValueError, match=r"^Unknown device"):
        device("abacus")
    with pytest.raises(ValueError, match=r"^Invalid device index"):
        device("cuda:x")


def test_a_shape_stays_one_native_object(lib):
    shape = Shape([2, 3])
    mapping = Map({shape: "first", Shape([4]): "second"})
    assert mapping[shape] == mapping[lib.echo(shape)] == "first"
    assert [mapping[key] for key in mapping] == ["first", "second"]
    assert pickle.loads(pickle.dumps(shape)) == (2, 3)


def test_shape():
    assert isinstance(Shape([2, 3]), tuple)
    with pytest.raises(ValueError, match=r"^Shape must be a tuple of integers"):
        Shape([1.5])


@pytest.mark.parametrize(
    "value", [dtype("int8x2"), device("cuda:1"), Shape([1, 2]), Array([1, "a"]), Map({"a": 1.5})]
)
def test_pickle(lib, value):
    twin = pickle.loads(pickle.dumps(value))
    assert type(twin) is type(value)
    assert lib.echo(twin) == value


@differs("the peer refuses numpy.bool_")
def test_numpy_bool(lib):
    assert lib.as_bool(np.True_) is True
    assert lib.echo(np.False_) is False
