"""The text of an operator's schema."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tvm_ffi._operators.kernel import Parameter

TYPES = {
    "tensor": "Tensor",
    "int": "SymInt",
    "enum": "int",
    "float": "float",
    "bool": "bool",
    "str": "str",
    "dtype": "ScalarType",
    "device": "Device",
}
TYPES |= {f"{kind}[]": f"{TYPES[kind]}[]" for kind in ("tensor", "int", "float", "bool", "str")}


def arguments(parameters: Sequence[Parameter]) -> list[str]:
    """Only the last ones can show their defaults, and only numbers and None are shown."""
    texts: list[str] = []
    shows_default = True
    for position, item in reversed(list(enumerate(parameters))):
        shows_default = shows_default and not item.is_result and _is_literal(item.default)
        alias = f"(a{position}!)" if item.is_written else ""
        mark = "?" if item.optional else ""
        default = f"={item.default!r}" if shows_default else ""
        texts.insert(0, f"{TYPES[item.kind]}{alias}{mark} {item.identifier}{default}")
    return texts


def _is_literal(value: object) -> bool:
    return (
        value is None
        or type(value) in (int, bool)
        or (type(value) is float and math.isfinite(value))
    )
