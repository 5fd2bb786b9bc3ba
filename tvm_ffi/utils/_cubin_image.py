"""Writes the definition of the image that `TVM_FFI_EMBED_CUBIN(name)` declares."""

from __future__ import annotations

import re

SYMBOL_PREFIX = "__tvm_ffi__cubin_"
_OCTAL = [f"\\{byte:o}" for byte in range(256)]


def symbol_name(name: str) -> str:
    """Return the symbol at the start of the image. That plus `_end` marks its end."""
    if not isinstance(name, str) or not re.fullmatch(r"\w+", name, re.ASCII):
        raise ValueError(
            f"{name!r} cannot name an embedded CUBIN: use letters, digits and underscores, "
            "as in TVM_FFI_EMBED_CUBIN(my_kernels)"
        )
    return SYMBOL_PREFIX + name


def assembly(name: str, image: bytes) -> str:
    """Return assembler source that defines the image as read-only data, hidden in its library."""
    symbol = symbol_name(name)
    if not isinstance(image, (bytes, bytearray, memoryview)):
        raise TypeError(f"The CUBIN {name!r} must be bytes, not {type(image).__name__}")
    text = bytes(image).decode("latin-1")
    if not text:
        raise ValueError(f"The CUBIN {name!r} is empty")
    rows = (text[start : start + 1024].translate(_OCTAL) for start in range(0, len(text), 1024))
    lines = [
        ".pushsection .rodata",
        f".globl {symbol}, {symbol}_end",
        f".hidden {symbol}, {symbol}_end",
        ".balign 16",
        f"{symbol}:",
        *(f'.ascii "{row}"' for row in rows),
        f"{symbol}_end:",
        ".popsection",
    ]
    return "\n".join(lines) + "\n"


def definition_source(name: str, image: bytes) -> str:
    """Return a C++ translation unit that defines the image."""
    return f'__asm__(R"asm(\n{assembly(name, image)})asm");\n'
