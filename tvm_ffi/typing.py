"""What calls accept, as types. Generated stubs import these names, so they never go away.

Numpy and torch are described by protocols, so a checker needs neither. `--portable` copies this
file beside the stubs, without the lines marked `not portable`.
"""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Iterator
from typing import (
    TYPE_CHECKING,
    Any,
    Generic,
    Literal,
    ParamSpec,
    Protocol,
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
    "TensorLike",
    "TorchLike",
    "TorchT",
    "TypedFunction",
]

_P = ParamSpec("_P")
_K_co = TypeVar("_K_co", covariant=True)
_T_co = TypeVar("_T_co", covariant=True)

TorchT = TypeVar("TorchT")
"""Stands for `torch.Tensor` in a function that answers torch tensors with torch tensors."""


class _Rational(Protocol):
    @property
    def denominator(self) -> int: ...


class _Integral(_Rational, Protocol):
    # This alone would admit torch tensors and numpy arrays.
    def __index__(self) -> int: ...


class _NumpyScalar(Protocol[_T_co]):
    @property
    def ndim(self) -> Literal[0]: ...
    def item(self) -> _T_co: ...


class _NumpyFloat(_NumpyScalar[float], Protocol):
    def is_integer(self) -> bool: ...


class _SupportsInt(Protocol):
    def __tvm_ffi_int__(self) -> int: ...


class _SupportsFloat(Protocol):
    def __tvm_ffi_float__(self) -> float: ...


class _NumpyDType(Protocol):
    @property
    def kind(self) -> str: ...
    @property
    def isnative(self) -> bool: ...


class _TorchDType(Protocol):
    @property
    def is_floating_point(self) -> bool: ...
    @property
    def is_signed(self) -> bool: ...


class _SupportsDType(Protocol):
    def __dlpack_data_type__(self) -> tuple[int, int, int]: ...


class _TorchDevice(Protocol):
    @property
    def type(self) -> str: ...
    @property
    def index(self) -> int | None: ...


class _SupportsDevice(Protocol):
    def __dlpack_device__(self) -> tuple[int, int]: ...

    # Tensors name their device too. This leaves out numpy's, which cannot be hashed.
    def __hash__(self) -> int: ...


class _SupportsPointer(Protocol):
    def __tvm_ffi_opaque_ptr__(self) -> int: ...


class _CudaStream(Protocol):
    def __cuda_stream__(self) -> object: ...


IntLike: TypeAlias = (
    int
    | _Integral
    | _NumpyScalar[bool]  # not portable
    | _SupportsInt
)
"""An `int`, a numpy integer, or an object with `__tvm_ffi_int__`."""

BoolLike: TypeAlias = bool | IntLike
"""A `bool`, or an integer, which is true unless it is zero."""

FloatLike: TypeAlias = float | IntLike | _Rational | _NumpyFloat | _SupportsFloat
"""A real number, numpy's included, or an object with `__tvm_ffi_float__`."""

DTypeLike: TypeAlias = str | DataType | _NumpyDType | _TorchDType | _SupportsDType
"""A name such as `"float32"`, a numpy or torch dtype, or an object with `__dlpack_data_type__`."""

DeviceLike: TypeAlias = (
    Device
    | str
    | _TorchDevice  # not portable
    | _SupportsDevice
)
"""A device, a name such as `"cuda:1"`, or an object with `__dlpack_device__` that is no tensor."""

PointerLike: TypeAlias = ctypes.c_void_p | _SupportsPointer | _CudaStream | None
"""An address, a CUDA stream, or None for the null pointer."""


class TensorLike(Protocol):
    """Any DLPack tensor: a `Tensor`, a numpy or CuPy array, a torch tensor."""

    def __dlpack__(self, *args: Any, **kwargs: Any) -> object: ...


class TorchLike(TensorLike, Protocol[_T_co]):
    """A torch tensor. The parameter is `torch.Tensor` itself, also for a subclass."""

    def contiguous(self) -> _T_co: ...
    def requires_grad_(self) -> object: ...


class ListLike(Protocol[_T_co]):
    """A list, tuple, `Array` or `List`. Unlike `Sequence`, it leaves out str, bytes and range."""

    def __iter__(self) -> Iterator[_T_co]: ...
    def __getitem__(self, index: slice, /) -> object: ...
    def __contains__(self, value: object, /) -> bool: ...

    # Only their presence matters. As methods, they would mislead mypy about a list's items.
    @property
    def __add__(self) -> object: ...
    @property
    def count(self) -> object: ...


class _PythonDict(Protocol[_K_co, _T_co]):
    def items(self) -> Iterable[tuple[_K_co, _T_co]]: ...
    def popitem(self) -> object: ...


class _NativeMap(Protocol[_K_co, _T_co]):
    def items(self) -> Iterable[tuple[_K_co, _T_co]]: ...
    def __chandle__(self) -> object: ...


MapLike: TypeAlias = _PythonDict[_K_co, _T_co] | _NativeMap[_K_co, _T_co]
"""A dict, `Map` or `Dict`. Unlike `Mapping`, it takes keys of a narrower type."""


class TypedFunction(Function, Generic[_P, _T_co]):
    """A `Function` whose signature is known. It is for annotations and has no instances."""

    if TYPE_CHECKING:

        def __call__(self, *args: _P.args, **kwargs: _P.kwargs) -> _T_co: ...  # type: ignore[override, unused-ignore]


class NoSuchFunction:
    """What a checker finds under a name that a typed module does not export: not callable."""
