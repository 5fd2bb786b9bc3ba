"""What each framework calls a dtype, in both directions."""

from __future__ import annotations

from tvm_ffi import core
from tvm_ffi._values.dtype import COMPLEX, _create_cdtype_from_tuple, dtype

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Where a framework's name differs from ours. The runtime reads both spellings.
_THEIR_NAMES = {"torch": {"float4_e2m1fnx2": "float4_e2m1fn_x2"}}
# The runtime has no names for these.
_COMPLEX_BITS = {f"complex{bits}": bits for bits in (32, 64, 128)}


def from_framework(source: object) -> core.DataType:
    """Take a dtype of torch, numpy or JAX, or any spelling of its name."""
    name = str(source).removeprefix("torch.")
    if name in _COMPLEX_BITS:
        return _create_cdtype_from_tuple(core.DataType, COMPLEX, _COMPLEX_BITS[name], 1)
    if not dtype.is_dtype(name):
        raise ValueError(f"Unsupported dtype: {source}")
    return core.DataType(name)


def in_framework(library: Any, source: object) -> Any:
    """Return the dtype in `torch`, `numpy`, `jax.numpy` or another namespace of arrays."""
    name = str(from_framework(source))
    theirs = _THEIR_NAMES.get(library.__name__, {}).get(name, name)
    # numpy's table also has the names that extensions such as ml_dtypes register.
    found = library.sctypeDict.get(theirs) if library.__name__ == "numpy" else None
    found = found or getattr(library, theirs, None)
    if found is None:
        raise TypeError(f"{library.__name__} has no dtype {name}")
    return found
