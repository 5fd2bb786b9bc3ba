"""Builds fat binaries: one image that holds a kernel's code for several GPUs. No GPU is needed."""

from __future__ import annotations

import re
import shlex
import struct
import threading
import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from . import _nvidia
from .nvrtc import nvrtc_compile

if TYPE_CHECKING:
    from typing_extensions import Buffer, Self

__all__ = ["CompressMode", "FatbinBuilder", "FatbinError", "compile_fatbin", "version"]

CompressMode = Literal["default", "size", "speed", "balance", "none"]


class FatbinError(RuntimeError):
    """A failure of nvFatbin, with its result code, that code's text and what was tried."""

    def __init__(self, code: int, text: str, action: str) -> None:
        super().__init__(code, text, action)
        self.code = code
        self.text = text
        self.action = action

    def __str__(self) -> str:
        return f"nvFatbin could not {self.action}: {self.text} ({self.code})"


def version() -> tuple[int, int]:
    """Return the major and minor version of the nvFatbin library."""
    major, minor = _call("report its version", "version")
    return major, minor


class FatbinBuilder:
    """Gathers entries into a fat binary. Use it as a context manager, or call `close`.

    An architecture is spelled `90`, `"90a"`, `"sm_90"`, `"compute_90"` or `"lto_90"`. The `name`
    of an entry is what `cuobjdump` shows, and its `options` apply when the driver compiles it.

    Args:
        compress: Whether to compress at all.
        compress_all: Whether to compress the entries that nvFatbin would leave alone, too.
        compress_mode: What compression favours. Needs nvFatbin 12.8.
        debug: Whether to mark the entries as holding debug information.
        options: More options for nvFatbin, such as `-host=linux`.
    """

    def __init__(
        self,
        *,
        compress: bool = True,
        compress_all: bool = False,
        compress_mode: CompressMode | None = None,
        debug: bool = False,
        options: Sequence[str] = (),
    ) -> None:
        flags = [f"-compress={'true' if compress else 'false'}"]
        if compress_all:
            flags.append("-compress-all")
        if compress_mode is not None:
            flags.append(f"-compress-mode={compress_mode}")
        if debug:
            flags.append("-g")
        flags = _options(flags) + _options(options)
        self._handle = _call(f"start with {shlex.join(flags)}", "create", flags, len(flags))
        self._destroy = weakref.finalize(self, _call, "close", "destroy", self._handle)
        self._destroy.atexit = False
        # The bindings release the GIL, and a handle is not safe to share.
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the entries. Closing twice does no harm."""
        with self._lock:
            self._destroy()

    def add_ptx(
        self, code: str | Buffer, arch: str | int, *, name: str = "", options: Sequence[str] = ()
    ) -> None:
        """Add PTX, which the driver compiles for `arch` or any later GPU."""
        text = code if isinstance(code, str) else _bytes(code).decode()
        # The assembler accepts no byte order mark, and nvFatbin counts the closing NUL.
        data = _nvidia.c_string(text.rstrip("\0"), "PTX").removeprefix("\ufeff").encode() + b"\0"
        self._add("PTX", "add_ptx", data, _arch(arch), _name(name), _command_line(options))

    def add_cubin(self, code: Buffer, arch: str | int, *, name: str = "") -> None:
        """Add machine code that was compiled for `arch`."""
        data = _bytes(code)
        _refuse_truncated_elf(data)
        self._add("a CUBIN", "add_cubin", data, _arch(arch), _name(name))

    def add_ltoir(
        self, code: Buffer, arch: str | int, *, name: str = "", options: Sequence[str] = ()
    ) -> None:
        """Add LTO-IR, the input of link-time optimisation."""
        details = _arch(arch), _name(name), _command_line(options)
        self._add("LTO-IR", "add_ltoir", _bytes(code), *details)

    def add_reloc(self, code: Buffer) -> None:
        """Add the relocatable PTX of a host object, as written by `nvcc -dc`."""
        with self._lock:
            before = self.size
            self._add("a host object", "add_reloc", _bytes(code))
            if self.size == before:
                raise ValueError(
                    "The host object holds no relocatable PTX: compile it with `nvcc -dc`, "
                    "for a virtual architecture too"
                )

    def add_tile_ir(self, code: Buffer, *, name: str = "", options: Sequence[str] = ()) -> None:
        """Add Tile IR bytecode. Needs nvFatbin 13.1."""
        self._add("Tile IR", "add_tile_ir", _bytes(code), _name(name), _command_line(options))

    @property
    def size(self) -> int:
        """The length in bytes of the image so far."""
        return int(self._use("measure the image", "size"))

    def to_bytes(self) -> bytes:
        """Return the image so far. More entries may be added afterwards."""
        with self._lock:
            buffer = bytearray(self.size)
            self._use("write the image", "get", buffer)
        return bytes(buffer)

    def __bytes__(self) -> bytes:
        return self.to_bytes()

    def __reduce__(self) -> str:
        raise TypeError("A FatbinBuilder cannot be copied or pickled: keep its to_bytes()")

    def _add(self, kind: str, function: str, data: bytes, *details: str) -> None:
        self._use(f"add {kind}", function, data, len(data), *details)

    def _use(self, action: str, function: str, *args: object) -> Any:
        with self._lock:
            if not self._destroy.alive:
                raise ValueError(f"Cannot {action}: the FatbinBuilder is closed")
            return _call(action, function, self._handle, *args)


def compile_fatbin(
    source: str,
    archs: Sequence[str | int],
    *,
    ptx: bool | str | int = True,
    name: str = "kernel.cu",
    extra_opts: Sequence[str] | None = None,
    compress_mode: CompressMode | None = None,
) -> bytes:
    """Compile CUDA source with NVRTC into one image: a CUBIN for each of `archs`, and PTX.

    Args:
        source: The CUDA C++ text.
        archs: Architectures such as `["sm_80", "sm_90a"]`.
        ptx: The architecture of the PTX that serves later GPUs, or False for none. By default it
            is the newest of `archs`, preferring those with no suffix such as `a`.
        name: What messages and `cuobjdump` call the source.
        extra_opts: More options for NVRTC.
        compress_mode: If given, every entry is compressed in this mode.
    """
    if isinstance(archs, (str, int)):
        raise TypeError(f"archs must be a sequence of architectures, such as [{archs!r}]")
    real = list(dict.fromkeys(map(_arch, archs)))
    if not real and isinstance(ptx, bool):
        raise ValueError("archs is empty and ptx names no architecture: nothing to compile")

    def compile_for(arch: str) -> bytes:
        return nvrtc_compile(source, name=name, arch=arch, extra_opts=extra_opts)

    with FatbinBuilder(compress_all=bool(compress_mode), compress_mode=compress_mode) as builder:
        for arch in real:
            builder.add_cubin(compile_for(f"sm_{arch}"), arch, name=name)
        if ptx is not False:
            virtual = max(real, key=_reach) if ptx is True else _arch(ptx)
            builder.add_ptx(compile_for(f"compute_{virtual}"), virtual, name=name)
        return builder.to_bytes()


def _reach(arch: str) -> tuple[bool, int]:
    """Rank architectures as the source of PTX: that of `90a` or `100f` serves no later family."""
    return arch.isdigit(), int(arch.rstrip("af"))


def _call(action: str, function: str, *args: object) -> Any:
    nvfatbin = _nvidia.bindings("nvfatbin")
    try:
        return getattr(nvfatbin, function)(*args)
    except nvfatbin.nvFatbinError as error:
        code = int(error.status)
        raise FatbinError(code, nvfatbin.get_error_string(code), action) from None


def _arch(arch: str | int) -> str:
    match = re.fullmatch(r"(?:sm_|compute_|lto_)?([0-9]{2,3}[af]?)", str(arch))
    if not match:
        raise ValueError(f"{arch!r} is not an architecture such as 90, '90a' or 'sm_90'")
    return match[1]


def _bytes(code: Buffer) -> bytes:
    return memoryview(code).tobytes()


def _name(name: str) -> str:
    return _nvidia.c_string(name, "name")


def _options(options: Sequence[str]) -> list[str]:
    if isinstance(options, str):
        raise TypeError(f"options must be a sequence of options, such as [{options!r}]")
    return [_nvidia.c_string(option, "an option") for option in options]


def _command_line(options: Sequence[str]) -> str:
    return " ".join(_options(options))


def _refuse_truncated_elf(data: bytes) -> None:
    """nvFatbin accepts half a CUBIN, and the driver, which is given no size, reads past its end."""
    if not data.startswith(b"\x7fELF\x02"):
        return
    segments_at, sections_at, segment_size, segments, section_size, sections = struct.unpack_from(
        "<32xQQ6xHHHH", data.ljust(64, b"\0")
    )
    needed = max(64, segments_at + segments * segment_size, sections_at + sections * section_size)
    if len(data) < needed:
        raise ValueError(f"The CUBIN is truncated: it has {len(data)} of {needed} bytes")
