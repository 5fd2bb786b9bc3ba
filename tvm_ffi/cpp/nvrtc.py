"""Compiles CUDA source in this process, with NVRTC. Neither nvcc nor a GPU is needed."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from . import _nvidia

__all__ = ["NvrtcError", "nvrtc_compile"]


class NvrtcError(RuntimeError):
    """A failure of NVRTC, with its `nvrtcResult` code, that code's text and the compiler's log."""

    def __init__(self, code: int, text: str, log: str) -> None:
        super().__init__(code, text, log)
        self.code = code
        self.text = text
        self.log = log

    def __str__(self) -> str:
        return f"NVRTC compilation failed:\n{self.log}{self.text} ({self.code})"


def nvrtc_compile(
    source: str,
    *,
    name: str = "kernel.cu",
    arch: str | None = None,
    extra_opts: Sequence[str] | None = None,
) -> bytes:
    """Compile CUDA source to a CUBIN.

    Args:
        source: The CUDA C++ text. Declare kernels `extern "C"` to find them by their plain names.
        name: What messages call the source.
        arch: A real architecture such as `sm_90`; by default, that of this thread's GPU.
            A virtual one such as `compute_90` gives NUL-terminated PTX in place of a CUBIN.
        extra_opts: More options for NVRTC, one in each item. `-dlto` gives LTO-IR.

    Raises:
        NvrtcError: The source or an option was refused.
    """
    if isinstance(extra_opts, str):
        raise TypeError(f"extra_opts must be a sequence of options, such as [{extra_opts!r}]")
    return compile_instances(source, name, arch, extra_opts or (), ())[0]


def compile_instances(
    source: str, name: str, arch: str | None, options: Sequence[str], expressions: Sequence[str]
) -> tuple[bytes, list[str]]:
    """Also instantiate what each expression names, and return the symbols of those."""
    text = _nvidia.c_string(source, "source").removeprefix("\ufeff")
    nvrtc = _nvidia.bindings("nvrtc")

    options = [f"--gpu-architecture={arch or _nvidia.current_arch()}", "-default-device", *options]
    options += [f"-I{folder}" for folder in _nvidia.include_folders()]
    encoded = [os.fsencode(_nvidia.c_string(option, "an option")) for option in options]

    status, program = nvrtc.nvrtcCreateProgram(
        text.encode(), os.fsencode(_nvidia.c_string(name, "name")), 0, [], []
    )
    _check(nvrtc, status)
    try:
        for expression in expressions:
            _check(nvrtc, *nvrtc.nvrtcAddNameExpression(program, expression.encode()))
        (status,) = nvrtc.nvrtcCompileProgram(program, len(encoded), encoded)
        log = _output(nvrtc, program, "ProgramLog").rstrip(b"\0").decode(errors="replace")
        _check(nvrtc, status, log)
        symbols = []
        for expression in expressions:
            status, symbol = nvrtc.nvrtcGetLoweredName(program, expression.encode())
            _check(nvrtc, status)
            symbols.append(symbol.decode())
        image = (
            _output(nvrtc, program, "CUBIN")
            or _output(nvrtc, program, "LTOIR")
            or _output(nvrtc, program, "PTX")
        )
        return image, symbols
    finally:
        nvrtc.nvrtcDestroyProgram(program)


def _output(nvrtc: Any, program: object, kind: str) -> bytes:
    """Return one product of a compilation, which is empty if the options did not ask for it."""
    status, size = getattr(nvrtc, f"nvrtcGet{kind}Size")(program)
    _check(nvrtc, status)
    buffer = bytearray(size)
    if size:
        _check(nvrtc, *getattr(nvrtc, f"nvrtcGet{kind}")(program, buffer))
    return bytes(buffer)


def _check(nvrtc: Any, status: int, log: str = "") -> None:
    if status:
        raise NvrtcError(int(status), nvrtc.nvrtcGetErrorString(status)[1].decode(), log)
