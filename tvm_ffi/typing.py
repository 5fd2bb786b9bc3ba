"""What calls accept, as types. Generated stubs import these names, so they never go away.

Numpy and torch are described by protocols, so a checker needs neither. Checkers print the names
of those protocols and of the type variables, so none starts with an underscore. `--portable` copies
this file beside the stubs, without the lines marked `not portable`.
"""

from __future__ import annotations

import ctypes
import os  # not portable
from collections.abc import Iterable, Iterator
from typing import (
    TYPE_CHECKING,
    Any,
    Generic,
    Literal,
    ParamSpec,
    Protocol,
    SupportsIndex,
    TypeAlias,
    TypeVar,
)

from tvm_ffi.core import DataType, Device, Function

__all__ = [
    "BoolLike",
    "DTypeLike",
    "DeviceLike",
    "FloatLike",
    "IntLike",
    "ListLike",
    "MapLike",
    "NoSuchFunction",
    "PointerLike",
    "StrLike",
    "TensorLike",
    "TorchLike",
    "TorchT",
    "TypedFunction",
]

Params = ParamSpec("Params")
Key = TypeVar("Key", covariant=True)
Item = TypeVar("Item", covariant=True)

TorchT = TypeVar("TorchT")
"""Stands for `torch.Tensor` in a function that answers torch tensors with torch tensors."""


class Rational(Protocol):
    @property
    def denominator(self) -> int: ...


class Integer(Rational, Protocol):
    # This alone would admit torch tensors and numpy arrays.
    def __index__(self) -> int: ...


class NumpyScalar(Protocol[Item]):
    @property
    def ndim(self) -> Literal[0]: ...
    def item(self) -> Item: ...


class NumpyBool(NumpyScalar[bool], Protocol): ...


class NumpyFloat(NumpyScalar[float], Protocol):
    def is_integer(self) -> bool: ...


class ScalarArray(Protocol[Item]):
    @property
    def shape(self) -> tuple[()]: ...
    def item(self) -> Item: ...


class ConvertsToInt(Protocol):
    def __tvm_ffi_int__(self) -> int: ...


class ConvertsToFloat(Protocol):
    def __tvm_ffi_float__(self) -> float: ...


class NumpyDType(Protocol):
    @property
    def kind(self) -> str: ...
    @property
    def isnative(self) -> bool: ...


class TorchDType(Protocol):
    @property
    def is_floating_point(self) -> bool: ...
    @property
    def is_signed(self) -> bool: ...


class ConvertsToDType(Protocol):
    def __dlpack_data_type__(self) -> tuple[int, int, int]: ...


class TorchDevice(Protocol):
    @property
    def type(self) -> str: ...
    @property
    def index(self) -> int | None: ...


class ConvertsToDevice(Protocol):
    def __dlpack_device__(self) -> tuple[int, int]: ...

    # Tensors name their device too. This leaves out numpy's, which cannot be hashed.
    def __hash__(self) -> int: ...


class ConvertsToPointer(Protocol):
    def __tvm_ffi_opaque_ptr__(self) -> int: ...


class CudaStream(Protocol):
    def __cuda_stream__(self) -> object: ...


class ConvertsTo(Protocol[Item]):
    """An object that a call replaces by what this method returns.

    Each alias below admits it, and so is recursive. That is also why mypy prints the alias by its
    name, where it would otherwise list the members.
    """

    def __tvm_ffi_value__(self) -> Item: ...


IntLike: TypeAlias = (
    int
    | Integer
    | NumpyBool  # not portable
    | SupportsIndex  # not portable
    | ConvertsToInt
    | ConvertsTo["IntLike"]
)
"""An `int`, a 0-d tensor of integers, or an object with `__index__` or `__tvm_ffi_int__`."""

BoolLike: TypeAlias = bool | IntLike | ConvertsTo["BoolLike"]
"""A `bool`, or an integer, which is true unless it is zero."""

FloatLike: TypeAlias = (
    float
    | IntLike
    | Rational
    | NumpyFloat
    | ScalarArray[float]  # not portable
    | ConvertsToFloat
    | ConvertsTo["FloatLike"]
)
"""A real number, numpy's included, a 0-d tensor, or an object with `__tvm_ffi_float__`."""

StrLike: TypeAlias = (
    str
    | os.PathLike[Any]  # not portable
    | ConvertsTo["StrLike"]
)
"""A string or a path."""

DTypeLike: TypeAlias = (
    str
    | DataType
    | NumpyDType
    | type[NumpyScalar[Any]]  # not portable
    | TorchDType
    | ConvertsToDType
    | ConvertsTo["DTypeLike"]
)
"""A name such as `"float32"`, a numpy or torch dtype, a class such as `numpy.float32`, or an object
with `__dlpack_data_type__`."""

DeviceLike: TypeAlias = (
    Device
    | str
    | TorchDevice  # not portable
    | ConvertsToDevice
    | ConvertsTo["DeviceLike"]
)
"""A device, a name such as `"cuda:1"`, or an object with `__dlpack_device__` that is no tensor."""

PointerLike: TypeAlias = (
    ctypes.c_void_p | ConvertsToPointer | CudaStream | ConvertsTo["PointerLike"] | None
)
"""An address, a CUDA stream, or None for the null pointer."""


class TensorLike(Protocol):
    """Any DLPack tensor: a `Tensor`, a numpy or CuPy array, a torch tensor."""

    def __dlpack__(self, *args: Any, **kwargs: Any) -> object: ...


class TorchLike(TensorLike, Protocol[Item]):
    """A torch tensor. The parameter is `torch.Tensor` itself, also for a subclass."""

    def contiguous(self) -> Item: ...
    def requires_grad_(self) -> object: ...


class PythonList(Protocol):
    # As list[Any], it would make mypy accept any items.
    @property
    def sort(self) -> object: ...


class ListLike(Protocol[Item]):
    """A list, tuple, `Array` or `List`. Unlike `Sequence`, it leaves out str, range and arrays."""

    def __iter__(self) -> Iterator[Item]: ...
    def __getitem__(self, index: slice, /) -> PythonList | tuple[object, ...]: ...
    def __contains__(self, value: object, /) -> bool: ...

    # Only their presence matters. As methods, they would mislead mypy about a list's items.
    @property
    def __add__(self) -> object: ...
    @property
    def count(self) -> object: ...


class PythonDict(Protocol[Key, Item]):
    def items(self) -> Iterable[tuple[Key, Item]]: ...
    def popitem(self) -> object: ...
    def __reversed__(self) -> object: ...  # Other mutable mappings, such as os.environ, lack it.


class NativeMap(Protocol[Key, Item]):
    def items(self) -> Iterable[tuple[Key, Item]]: ...
    def __chandle__(self) -> object: ...


MapLike: TypeAlias = PythonDict[Key, Item] | NativeMap[Key, Item] | ConvertsTo["MapLike[Key, Item]"]
"""A dict, `Map` or `Dict`. Unlike `Mapping`, it takes keys of a narrower type."""


class TypedFunction(Function, Generic[Params, Item]):
    """A `Function` whose signature is known. It is for annotations and has no instances."""

    if TYPE_CHECKING:

        def __call__(self, *args: Params.args, **kwargs: Params.kwargs) -> Item: ...  # type: ignore[override, unused-ignore]


class NoSuchFunction:
    """What a checker finds under a name that a typed module does not export: not callable."""
