"""A C++ extension with types. This file is written by hand; the build generates the others."""

import tvm_ffi

from ._ffi_api import reduce
from ._ffi_module import load
from ._ffi_types import IntPair

__all__ = ["FractionError", "IntPair", "add_two", "reduce"]

add_two = load().add_two


@tvm_ffi.register_error
class FractionError(ValueError):
    """A pair is not a fraction with a positive denominator."""
