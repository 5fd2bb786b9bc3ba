"""Compiles the C and C++ fixtures of the tests, once for each version of their inputs."""

import functools
import hashlib
import importlib.util
import os
import shlex
import subprocess
from pathlib import Path

from filelock import FileLock

from support.external import ROOT, external

CACHE = ROOT / "build" / "fixtures"
CC = shlex.split(os.environ.get("CC", "cc"))
CXX = shlex.split(os.environ.get("CXX", "c++"))
EMULATOR = os.environ.get("TVM_FFI_TEST_EMULATOR")


@functools.cache
def package(peer=False):
    """Return the installed folder with `include` and `lib`: ours or the peer's."""
    if peer:
        return external("peer") / "tvm_ffi"
    folders = map(Path, importlib.util.find_spec("tvm_ffi").submodule_search_locations)
    return next(folder for folder in folders if (folder / "lib").is_dir())


@functools.cache
def _header_digest(folder):
    headers = sorted(folder.rglob("*.h"))
    return hashlib.sha256(b"".join(header.read_bytes() for header in headers)).digest()


def build(source, *, peer=False, program=False, flags=()):
    """Compile one source into a library, or a program that runs on our runtime; return its path.

    `peer` selects the peer's headers. A library has no run path, so either runtime can load it.
    """
    source = Path(source)
    include, lib = package(peer) / "include", package(peer and not program) / "lib"
    compiler = [*CC, "-std=c11"] if source.suffix == ".c" else [*CXX, "-std=c++17"]
    command = [*compiler, "-O0", "-g1", "-pthread", f"-I{include}", str(source)]
    command += [f"-Wl,-rpath,{lib}"] if program else ["-shared", "-fPIC"]
    command += [f"-L{lib}", "-ltvm_ffi", *map(str, flags)]
    if not peer:
        command += ["-Wall", "-Wextra", "-Werror"]
        command += shlex.split(os.environ.get("TVM_FFI_TEST_FLAGS", ""))

    inputs = [source, *sorted(source.parent.glob("*.h"))]
    # A library depends on what the headers say and not on where they are, so interpreters share it.
    key = [word for word in command if word not in (f"-I{include}", f"-L{lib}")]
    digest = hashlib.sha256(repr(key).encode() + _header_digest(include))
    digest.update(b"".join(file.read_bytes() for file in inputs))
    folder = CACHE / digest.hexdigest()[:16]
    output = folder / (source.stem if program else f"lib{source.stem}.so")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not output.exists():
            partial = folder / "partial"
            # A preloaded sanitizer is meant for the tests, and would only slow the compiler.
            plain = {**os.environ, "LD_PRELOAD": ""}
            done = subprocess.run(
                [*command, "-o", partial], capture_output=True, text=True, env=plain
            )
            assert done.returncode == 0, done.stderr
            if program and EMULATOR:
                binary = shlex.quote(str(partial.rename(folder / "emulated")))
                partial.write_text(f'#!/bin/sh\nexec {EMULATOR} {binary} "$@"\n')
                partial.chmod(0o755)
            partial.rename(output)
    return output
