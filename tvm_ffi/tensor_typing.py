"""The types that stubs give to the parameters and results of a function with a contract.

Only numpy's arrays carry their dtype and rank in their type, so only they are checked. Where numpy
is not installed, its names here are `Any`, and the other tensors are typed all the same.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn, Protocol, TypeAlias

from typing_extensions import TypeVar, Unpack

from tvm_ffi.typing import ConvertsTo, TensorLike

if TYPE_CHECKING:
    import numpy  # type: ignore[import-not-found, unused-ignore]

Bool: TypeAlias = "numpy.bool_"
Int8: TypeAlias = "numpy.int8"
Int16: TypeAlias = "numpy.int16"
Int32: TypeAlias = "numpy.int32"
Int64: TypeAlias = "numpy.int64"
UInt8: TypeAlias = "numpy.uint8"
UInt16: TypeAlias = "numpy.uint16"
UInt32: TypeAlias = "numpy.uint32"
UInt64: TypeAlias = "numpy.uint64"
Float16: TypeAlias = "numpy.float16"
Float32: TypeAlias = "numpy.float32"
Float64: TypeAlias = "numpy.float64"
Complex64: TypeAlias = "numpy.complex64"
Complex128: TypeAlias = "numpy.complex128"


class ExtensionScalar(Protocol):
    """Of a dtype that numpy lacks, such as bfloat16. Unlike numpy's own, it has no typed `item`."""

    def item(self) -> NoReturn: ...


Shape = TypeVar("Shape", covariant=True)
Scalar = TypeVar("Scalar", covariant=True)
Variable = TypeVar("Variable", covariant=True, default=Any)

NDArray: TypeAlias = "numpy.ndarray[Shape, numpy.dtype[Scalar]]"  # type: ignore[type-var, unused-ignore]

AtLeast1D: TypeAlias = tuple[int, Unpack[tuple[int, ...]]]
AtLeast2D: TypeAlias = tuple[int, int, Unpack[tuple[int, ...]]]
AtLeast3D: TypeAlias = tuple[int, int, int, Unpack[tuple[int, ...]]]

# The shape of an argument with `...`, for a result of the same rank.
SameShape = TypeVar("SameShape", bound=tuple[int, ...])
SameShape1D = TypeVar("SameShape1D", bound=AtLeast1D)
SameShape2D = TypeVar("SameShape2D", bound=AtLeast2D)
SameShape3D = TypeVar("SameShape3D", bound=AtLeast3D)

# A contract's first two dtype variables. With a bound in place of the list, a checker would let two
# different dtypes meet in their base class.
# fmt: off
SameDType = TypeVar(
    "SameDType", Bool, Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64,
    Float16, Float32, Float64, Complex64, Complex128,
)
SameDType2 = TypeVar(
    "SameDType2", Bool, Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64,
    Float16, Float32, Float64, Complex64, Complex128,
)
# fmt: on


class HasScalar(Protocol[Scalar]):
    @property
    def type(self) -> type[Scalar]: ...


class HasDType(Protocol[Scalar]):
    @property
    def dtype(self) -> HasScalar[Scalar]: ...


class NumpyArray(Protocol[Shape, Scalar, Variable]):
    """A numpy array of this shape and one of these scalar types. That type is also `Variable`."""

    @property
    def shape(self) -> Shape: ...
    @property
    def dtype(self) -> HasScalar[Scalar]: ...
    # A second way to the dtype, since one member cannot bind two type variables.
    @property
    def T(self) -> HasDType[Variable]: ...
    @property
    def ctypes(self) -> object: ...


class OtherTensor(TensorLike, Protocol):
    """Any tensor but a numpy array, which cannot be hashed."""

    def __hash__(self) -> int: ...


class ArrayApiArray(OtherTensor, Protocol):
    def __array_namespace__(self) -> object: ...


ArrayT = TypeVar("ArrayT", bound=ArrayApiArray)
"""An array of a library that follows the array API standard, other than numpy."""

TensorOf: TypeAlias = (
    NumpyArray[Shape, Scalar, Variable]
    | OtherTensor
    | ConvertsTo["TensorOf[Shape, Scalar, Variable]"]
)
"""A tensor of any library, which if it is numpy's has this shape and one of these scalar types."""
