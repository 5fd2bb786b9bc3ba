"""The copy of `tvm_ffi.typing` that portable stubs import, as the peer has no such module."""

from pathlib import Path

import tvm_ffi.typing


def aliases() -> str:
    lines = Path(tvm_ffi.typing.__file__).read_text("utf-8").splitlines(keepends=True)
    start = lines.index("from __future__ import annotations\n")
    return "".join(line for line in lines[start:] if not line.endswith("# not portable\n"))
