"""For each schema origin, statements that run and statements that raise."""

PRELUDE = """\
import array as arrays, collections, copy, ctypes, decimal, enum, fractions, os, pathlib, types
from typing import Any
import numpy as np
import torch
import tvm_ffi
from tvm_ffi import core
from tvm_ffi.dataclasses import asdict, astuple, replace
import awkward, origin as o, shapes
from shapes.round import Circle

class Level(enum.IntEnum):
    LOW = 1
class Index:
    def __index__(self) -> int: return 1
class AsInt:
    def __tvm_ffi_int__(self) -> int: return 1
class AsFloat:
    def __tvm_ffi_float__(self) -> float: return 1.0
class AsDType:
    def __dlpack_data_type__(self) -> tuple[int, int, int]: return (2, 32, 1)
class AsDevice:
    def __dlpack_device__(self) -> tuple[int, int]: return (1, 0)
class AsPointer:
    def __tvm_ffi_opaque_ptr__(self) -> int: return 8
class AsCounter:
    def __tvm_ffi_object__(self) -> shapes.Counter: return shapes.Counter(1)
class Labelled(shapes.Counter):
    def __init__(self) -> None:
        super().__init__(1)
        self.label = "a"
def total(values: tvm_ffi.Array[int]) -> int: return sum(values)
def shout(text: str) -> float: return len(text.upper())
def title(values: tvm_ffi.Array[int]) -> str: return "title"

array = np.zeros(3, np.float32)
tensor = torch.zeros(3)
native = tvm_ffi.from_dlpack(array)
circle = Circle("c", 1.0)
circles = [circle]
by_circle = {circle: 1}
counter = shapes.Counter(1)
lib = shapes.load()
"""


def _calls(function, good, bad):
    return [f"o.{function}({value})" for value in good], [f"o.{function}({value})" for value in bad]


_INTEGERS = ["1", "True", "Level.LOW", "np.int32(1)", "np.uint8(1)", "np.True_", "AsInt()"]
_INTEGERS += ["Index()", "torch.tensor(1)", "np.ones((), np.int32)"]
_NOT_NUMBERS = ["'1'", "None", "native", "array", "decimal.Decimal(1)"]
_TENSORS = ["array", "tensor", "native"]
_LISTS = ["[1, np.int64(2)]", "(1, 2)", "[]", "o.ints([1])", "o.list_([1])"]
_NOT_LISTS = [
    "'12'",
    "b'12'",
    "range(2)",
    "{1}",
    "collections.deque([1])",
    "array",
    "arrays.array('i', [1])",
    "None",
    "[1.5]",
]

# Each origin has its good statements, then its bad ones.
ARGUMENTS = {
    "nullable reference": (["o.figure(None)"], ["o.figure(1)"]),
    "int": _calls("int_", _INTEGERS, [*_NOT_NUMBERS, "1.5", "np.float32(1)", "np.ones(())"]),
    "float, from a tensor": _calls("float_", ["np.ones(())", "tensor.sum()"], []),
    "ffi.BigInt": _calls("big_int", ["2**70", "np.int8(1)"], ["1.5"]),
    "float": _calls(
        "float_",
        [*_INTEGERS, "1.5", "np.float32(1)", "fractions.Fraction(1, 2)", "AsFloat()"],
        [*_NOT_NUMBERS, "1j", "np.complex64(1)"],
    ),
    "bool": _calls("bool_", ["True", "0", "np.True_"], ["None", "1.5", "'yes'"]),
    "ffi.String": _calls("string", ["'a'", "pathlib.Path()"], ["b'a'", "None"]),
    "std::string": _calls("std_string", ["'a'", "b'a'", "bytearray(1)", "pathlib.Path()"], ["1"]),
    "const char*": _calls("c_string", ["'a'", "pathlib.Path()"], ["b'a'", "1"]),
    "ffi.Bytes": _calls("bytes_", ["b'a'", "bytearray(1)"], ["'a'", "memoryview(b'a')"]),
    "TVMFFIByteArray*": _calls("byte_array", [], ["'a'"]),
    "DataType": _calls(
        "dtype",
        ["'int8'", "tvm_ffi.dtype('int8')", "np.dtype('int8')", "torch.int8", "AsDType()"],
        ["1", "tensor", "None"],
    ),
    "DataType, from a class": _calls("dtype", ["np.int32"], ["int", "Index"]),
    "Device": _calls(
        "device",
        ["'cpu:0'", "tvm_ffi.device('cpu')", "torch.device('cpu')", "AsDevice()"],
        ["1", "None", "array"],
    ),
    "void*": _calls("pointer", ["ctypes.c_void_p(8)", "None", "AsPointer()"], ["8", "'8'"]),
    "ffi.Tensor": _calls("tensor", _TENSORS, ["[1.0]", "1.0"]),
    "DLTensor*": _calls("view", _TENSORS, ["[1.0]", "None"]),
    "ffi.Shape": _calls("shape", [*_LISTS, "tensor.shape", "tvm_ffi.Shape((1,))"], _NOT_LISTS),
    "ffi.Array": _calls("ints", _LISTS, _NOT_LISTS),
    "ffi.Array of strings": _calls("strings", ["['a']", "('a', pathlib.Path())"], ["'ab'", "[1]"]),
    "ffi.Array, nested": _calls("matrix", ["[[1, 2.5], []]", "([1.0], (2.0,))"], ["[1.0]"]),
    "ffi.Array of objects": _calls("figures", ["circles", "[circle]"], ["[counter]"]),
    "ffi.List": _calls("list_", _LISTS, _NOT_LISTS),
    "std::vector": _calls("vector", _LISTS, ["range(2)", "['a']"]),
    "std::array": _calls("std_array", ["[1, 2]", "(1, 2)"], ["'12'"]),
    "ffi.Map": _calls(
        "map_",
        ["{}", "{'a': 1, 'b': np.float32(2)}", "collections.OrderedDict(a=1.0)", "o.map_({})"],
        ["{1: 1.0}", "{'a': 'b'}", "[('a', 1.0)]", "types.MappingProxyType({'a': 1.0})", "None"],
    ),
    "ffi.Map of strings": _calls(
        "labels", ["dict(os.environ)"], ["os.environ", "collections.ChainMap({'a': 'b'})"]
    ),
    "ffi.Dict": _calls("dict_", ["by_circle", "o.dict_({circle: 1})"], ["{counter: 1}"]),
    "std::map": _calls("std_map", ["{1: 2}"], ["{'a': 2}"]),
    "Tuple": _calls("tuple_", ["(1, 'a')", "o.tuple_((1, 'a'))"], ["('a', 1)", "(1,)", "1"]),
    "Optional": _calls("optional", ["None", "1"], ["'a'"]),
    "std::optional": _calls("std_optional", ["None", "1.5"], ["'a'"]),
    "Variant": _calls("variant", ["np.int8(1)", "'a'"], ["1.5", "None"]),
    "ffi.Function": _calls("function", ["len", "Index", "o.function(len)"], ["1", "'len'"]),
    "ffi.Function, typed": _calls(
        "call", ["total", "lambda v: len(v)"], ["shout", "title", "Index"]
    ),
    "ffi.Module": _calls("module", ["lib"], ["None", "counter"]),
    "ffi.Error": _calls("error", ["ValueError()", "o.error(KeyError())"], ["None", "'a'"]),
    "ffi.Object": _calls("object_", ["counter", "[1]", "None", "len", "Index()"], []),
    "a type key": _calls("counter", ["counter"], ["circle", "None", "1"]),
    "a subclass": _calls("figure", ["circle"], ["counter"]),
    "an enum": _calls("color", ["shapes.Color.red", "shapes.Color.None_"], ["counter"]),
    "ObjectRValueRef": _calls("rvalue", ["counter", "shapes.Counter(1)._move()"], ["circle"]),
    "Any": _calls("any_", ["1", "None", "Index()", "[array]"], ["", "1, 2"]),
}

RESULTS = {
    "scalars": (
        ["o.int_(1).bit_length()", "o.float_(1).is_integer()", "o.bytes_(b'a').decode()"],
        ["o.int_(1).upper()", "o.float_(1).bit_length()", "o.std_string(b'a').decode()"],
    ),
    "dtypes, devices and pointers": (
        ["o.dtype('int8').bits", "o.device('cpu:0').index + 1", "o.pointer(AsPointer()).value"],
        ["o.dtype('int8').kind", "o.device('cpu:0').upper()", "o.pointer(AsPointer()) + 1"],
    ),
    "tensors": (
        [
            "o.tensor(tensor).softmax(0)",
            "o.tensor(torch.nn.Parameter(tensor, False)).softmax(0)",
            "o.tensors([tensor])[0].softmax(0)",
            "o.second(tensor, array).softmax(0)",
            "o.second(array, tensor).softmax(0)",
            "o.tensor(array).same_as(native)",
            "np.asarray(native).sum(), memoryview(native).nbytes",
        ],
        ["o.tensor(array).softmax(0)", "o.tensor(tensor).same_as(1)", "o.tensor(array).tolist()"],
    ),
    "tuples of tensors": (
        [
            "torch.cat(list(o.pair((tensor, tensor))))",
            "o.pair((tensor, tensor))[1].softmax(0)",
            "o.pair(o.pair((tensor, tensor)))[0].softmax(0)",
        ],
        ["torch.cat(o.pair((tensor, tensor)))", "torch.stack(o.pair((array, array)))"],
    ),
    "containers": (
        [
            "o.ints([1]) + o.ints([2])",
            "o.ints([1]).same_as(1)",
            "o.list_([1]).append(2)",
            "o.map_({'a': 1})['a'].is_integer()",
            "o.dict_({}).clear()",
            "o.shape([1])[0] + 1",
            "o.tuple_((1, 'a'))[1].upper()",
        ],
        ["o.ints([1]).append(2)", "o.ints([1])[0].upper()", "o.map_({}).clear()"],
    ),
    "unions": (["o.optional(1) or 0"], ["o.optional(None).real", "o.variant(1).upper()"]),
    "functions": (
        [
            "o.typed_function(total)([1]).real",
            "o.typed_function(total).release_gil",
            "o.function(len)([1])",
        ],
        ["o.typed_function(total)()", "o.typed_function(total)(items=[1])"],
    ),
    "errors": (["o.error(KeyError()).kind", "o.expected(1)"], ["o.error(KeyError()).args"]),
}

CLASSES = {
    "named parameters": (
        ["shapes.area(2)", "shapes.area(height=2, width=3)"],
        ["shapes.area()", "shapes.area(1, 2, 3)", "shapes.area(1, depth=2)", "o.int_(_0=1)"],
    ),
    "constructors": (
        [
            "Circle('c', 1, 'int8', layer=2)",
            "Circle(radius=1, name='c')",
            "shapes.Counter(1, step=2)",
        ],
        [
            "Circle('c')",
            "Circle('c', 1, 'int8', 2)",
            "shapes.Counter(value=1)",
            "shapes.Sealed('s')",
        ],
    ),
    "fields": (
        ["circle.dtype = 'int8'", "circle.dtype.bits", "circle.radius = np.float32(2)"],
        ["circle.name = 'd'", "circle.radius = 'wide'", "circle.colour = 1", "counter.value = 1"],
    ),
    "methods": (
        [
            "counter.plus(1).bit_length()",
            "counter.plus('a').upper()",
            "shapes.Counter.zero().value",
        ],
        ["counter.plus(1.5)", "counter.plus(1).upper()", "counter.minus(1)"],
    ),
    "replace and asdict": (
        [
            "assert replace(circle, name='d').name.upper() == 'D' and circle.name == 'c'",
            "assert asdict(circle)['name'] == astuple(circle)[0] == 'c'",
        ],
        ["replace(circle).colour"],
    ),
    "Python subclasses": (
        ["Labelled().label = 'b'", "copy.copy(Labelled()).label.upper()"],
        ["Labelled().label.bit_length()", "Labelled().value = 2"],
    ),
    "enums": (["shapes.Color.get_.same_as(shapes.Color.get('get'))"], ["shapes.Color.blue"]),
    "awkward names": (
        [
            "awkward.Names(1, 2).def_ = 3",
            "awkward.Names(1, 2).dict_ + awkward.Names(1, 2).lambda_()",
        ],
        ["awkward.Names(1, 2).dict_ = 3", "awkward.Names(def_=1, dict_=2)"],
    ),
    "exports": (
        ["lib.rank(tensor=array) + 1", "lib.kind_(1, 2)", "lib.kind.upper()", "lib.bare(1, 'a')"],
        ["lib.rank([1])", "lib.rank(array).upper()", "lib.rnak(array)"],
    ),
}

AGREEMENT = {**ARGUMENTS, **RESULTS, **CLASSES}

# What Python's types cannot say. docs/stubs.md lists each kind.
RUNS_BUT_IS_REJECTED = [
    "o.tensor(None)",
    "o.int_(tvm_ffi.from_dlpack(torch.tensor(1)))",
    "o.tuple_([1, 'a'])",
    "o.counter(AsCounter())",
    "shapes.any_figure().radius",
]
RAISES_BUT_IS_ACCEPTED = [
    "o.int_(2**70)",
    "o.int_(tensor)",
    "o.call(lambda values: Index())",
    "o.dtype('no such type')",
    "o.std_array([1, 2, 3])",
    "o.ints(tvm_ffi.Shape((1,)))",
    "o.device(tensor)",
    "o.byte_array(b'a')",
    "o.object_(1)",
    "shapes.no_figure().name",
    "'%s %s' % o.tuple_((1, 'a'))",
]
