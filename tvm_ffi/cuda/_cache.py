"""Compiles one variant of a kernel with NVRTC, or finds it in the JIT's cache."""

from __future__ import annotations

import contextlib
import json
import os
import re
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from tvm_ffi.cpp import _inputs, _nvidia, _plan, _step, nvrtc
from tvm_ffi.cpp._search import Search
from tvm_ffi.cpp._stamp import Stamp, short_hash, stem
from tvm_ffi.cuda import _types
from tvm_ffi.cuda._source import Source
from tvm_ffi.utils import FileLock

_PRODUCT = "kernel.bin"
_PATH_FLAG = re.compile(r"\s*(-I|--include-path|-include|--pre-include)[=\s]*(.*)", re.DOTALL)
_DIRECTIVE = re.compile(rb"#[ \t]*(?:include|if|elif|define)(?:.*\\\r?\n)*.*")
_COMPUTED = re.compile(rb"(?:#[ \t]*include[ \t]+|__has_include\s*\(\s*)[A-Za-z_]")


class Compiled(NamedTuple):
    image: bytes
    symbol: str
    slots: list[_types.Slot]


class Unit(NamedTuple):
    """A source as NVRTC gets it. Its paths are absolute and resolved."""

    text: str
    flags: tuple[str, ...]
    folders: tuple[str, ...]

    @classmethod
    def of(cls, source: Source) -> Unit:
        for name in ("flags", "include_folders"):
            if isinstance(given := getattr(source, name), (str, os.PathLike)):
                raise TypeError(f"{name} must be a sequence, such as [{given!r}]")
        flags, folders = [], [os.path.realpath(folder) for folder in source.include_folders]
        for flag in source.flags:
            found = _PATH_FLAG.fullmatch(_nvidia.c_string(flag, "a flag"))
            if found and not found[2]:
                raise ValueError(f"Give {flag} and its path as one item of flags")
            if found and found[1] in ("-I", "--include-path"):
                folders.append(os.path.realpath(found[2]))
            elif found:
                is_here = os.path.isfile(found[2])
                flags.append(f"--pre-include={os.path.abspath(found[2]) if is_here else found[2]}")
            else:
                flags.append(flag)
        text = _nvidia.c_string(source.text, "source").removeprefix("\ufeff")
        name = re.sub(r'["\\\0-\x1f]', "_", source.name)
        text = f'#line 1 "{name}"\n{text}'.replace("\r\n", "\n")
        return cls(text, tuple(flags), tuple(folders))


def compiled(unit: Unit, kernel: str, headers: Iterable[str], arch: str) -> Compiled:
    """Return the instance `kernel`, such as `scale<float>`, whose types need those headers."""
    includes = "".join(f"#include <{header}>\n" for header in sorted({*headers}))
    unit = unit._replace(text=f"{_types.PROBE}{includes}{unit.text}\n")
    key = short_hash(ascii((unit, kernel, arch)))
    name = stem(re.sub(r"\W+", "_", kernel).strip("_"))
    folder = (_plan.cache_folder() / f"{name}_{arch}_{key}").resolve()
    stamp = Stamp(folder, _PRODUCT, key)

    if barred := _plan.obstacle_to(folder):
        obstacle, deployed = barred
        if change := _change(stamp, deployed):
            raise RuntimeError(
                f"Cannot compile {kernel} for {arch} in {folder}, as {obstacle}, "
                f"and the cache cannot serve it: {change}"
            )
        return _read(folder)[0]
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if _change(stamp, deployed=False):
            _step.remove_leftovers(folder)
            _compile(unit, kernel, arch, stamp)
        return _read(folder)[0]


def _change(stamp: Stamp, deployed: bool) -> str | None:
    """Say why the product is out of date, if it is. Without NVRTC, it counts as deployed."""
    compiler = None
    if not deployed:
        with contextlib.suppress(RuntimeError):
            compiler = _nvidia.compiler_identity()
    if change := stamp.change(deployed=compiler is None):
        return change
    return "NVRTC has changed" if compiler not in (None, _read(stamp.folder)[1]) else None


def _read(folder: Path) -> tuple[Compiled, str]:
    head, _, image = (folder / _PRODUCT).read_bytes().partition(b"\n")
    symbol, probe, compiler = json.loads(head)
    return Compiled(image, symbol, _types.read_probe(probe)), compiler


def _compile(unit: Unit, kernel: str, arch: str, stamp: Stamp) -> None:
    with tempfile.TemporaryDirectory(prefix=_step.SCRATCH_PREFIX, dir=stamp.folder) as scratch:
        started = os.stat(scratch).st_ctime_ns
        # For a cache of its own, NVRTC would start the driver.
        options = ["--no-cache", *unit.flags, *(f"-I{folder}" for folder in unit.folders)]
        # NVRTC looks for headers beside the source. There are none in this folder.
        image, names = nvrtc.compile_instances(
            unit.text, f"{scratch}/kernel.cu", arch, options, [kernel, _types.probe_of(kernel)]
        )
        partial = Path(scratch, _PRODUCT)
        partial.write_bytes(
            json.dumps([*names, _nvidia.compiler_identity()]).encode() + b"\n" + image
        )
        partial.replace(stamp.folder / _PRODUCT)
    stamp.write(*_headers(unit, _nvidia.include_folders()), set(), started)


def _headers(unit: Unit, toolkit: Sequence[str]) -> tuple[set[str], Search]:
    """NVRTC does not say what it read. So each file counts that any directive could have named."""
    names = {flag.partition("=")[2].strip('"<>') for flag in unit.flags} - {""}
    folders, read, scanned = {*unit.folders, *toolkit}, set[str](), set()
    pending = [("", unit.text.encode())]
    while pending:
        path, text = pending.pop()
        directives = b"\n".join(_DIRECTIVE.findall(text))
        named = {*_inputs.mentioned(directives), *([] if path else names)}
        places = [*unit.folders, *toolkit, *([os.path.dirname(path)] if path else [])]
        files = {os.path.join(place, name) for place in places for name in named}
        # A macro can make any name.
        if _COMPUTED.search(directives) and not path.startswith(tuple(toolkit)):
            files |= {str(file) for folder in unit.folders for file in Path(folder).rglob("*")}
        names |= named
        folders.update(places)
        for file in filter(os.path.isfile, files - read):
            read.add(file)
            # With `..`, one file has endless names.
            if (real := os.path.realpath(file)) not in scanned:
                scanned.add(real)
                pending.append((file, Path(file).read_bytes()))
    return read, Search.of(names, folders, ())
