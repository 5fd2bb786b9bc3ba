"""The text of an operator's schema."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tvm_ffi._operators.kernel import Parameter

TYPES = {
    "tensor": "Tensor",
    "object": "Tensor",
    "int": "SymInt",
    "enum": "int",
    "float": "float",
    "bool": "bool",
    "str": "str",
    "dtype": "ScalarType",
    "device": "Device",
}
TYPES |= {f"{kind}[]": f"{TYPES[kind]}[]" for kind in ("tensor", "int", "float", "bool", "str")}


def arguments(parameters: Sequence[Parameter], shows_default: bool = True) -> list[str]:
    """Only the last ones can show their defaults, and only numbers and None are shown."""
    texts: list[str] = []
    for position, item in reversed(list(enumerate(parameters))):
        shows_default = shows_default and not item.is_result and _is_literal(item.default)
        name = TYPES[item.kind]
        if item.is_written:
            name = name.replace("Tensor", f"Tensor(a{position}!)")
        default = f"={item.default!r}" if shows_default else ""
        texts.insert(0, f"{name}{'?' * item.may_be_absent} {item.identifier}{default}")
    return texts


def _is_literal(value: object) -> bool:
    if type(value) is int:
        return -(2**63) < value < 2**63
    return value is None or type(value) is bool or (type(value) is float and math.isfinite(value))
