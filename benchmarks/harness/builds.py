"""Compiles the sources in `benchmarks/native`, once for each version of their inputs."""

import hashlib
import importlib
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from harness.runtimes import BENCHMARKS, ROOT, BenchmarkError, Runtime

NATIVE = BENCHMARKS / "native"
CACHE = ROOT / "build" / "benchmarks"


def shared_library(
    name: str,
    sources: Sequence[Path],
    includes: Sequence[Path] = (),
    flags: Sequence[str] = (),
    runtime: Runtime | None = None,
) -> Path:
    """Compile a library, against a runtime's headers if one is given, and return its path.

    The library has no run path, so either runtime can load it.
    """
    compiler = ["cc", "-std=gnu11"] if sources[0].suffix == ".c" else ["c++", "-std=c++17"]
    command = [*compiler, "-O2", "-DNDEBUG", "-shared", "-fPIC", *flags]
    includes = [*includes, runtime.package / "include"] if runtime else includes

    digest = hashlib.sha256(repr((command, sys.version)).encode())
    for file in [*sources, *(h for folder in includes for h in sorted(folder.rglob("*.h")))]:
        digest.update(file.read_bytes())
    output = CACHE / digest.hexdigest()[:16] / name

    command += [*(f"-I{folder}" for folder in includes), *map(str, sources)]
    if runtime:
        command += [f"-L{runtime.package / 'lib'}", "-ltvm_ffi"]
    output.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(output.with_name("lock")):
        if not output.exists():
            print(f"compiling {name}", file=sys.stderr)
            partial = output.with_name("partial")
            done = subprocess.run([*command, "-o", partial], capture_output=True, text=True)
            if done.returncode != 0:
                raise BenchmarkError(f"{name} does not compile:\n{done.stderr}")
            partial.rename(output)
    return output


def library(source: str, runtime: Runtime | None = None) -> Path:
    """Compile one file of `benchmarks/native`."""
    return shared_library(f"lib{Path(source).stem}.so", [NATIVE / source], runtime=runtime)


def _extension(sources: Sequence[Path], includes: Sequence[Path] = ()) -> Path:
    python = Path(sysconfig.get_path("include"))
    flags = ["-fvisibility=hidden", "-fno-strict-aliasing"]
    return shared_library(f"{sources[0].stem}.so", sources, [python, *includes], flags)


def floor() -> Path:
    return _extension([NATIVE / "floor.c"])


def with_nanobind(source: str = "with_nanobind.cc") -> Path:
    root = Path(importlib.import_module("nanobind").include_dir()).parent
    sources = [NATIVE / source, root / "src" / "nb_combined.cpp"]
    return _extension(sources, [root / "include", root / "ext" / "robin_map" / "include"])


def with_pybind11() -> Path:
    include = Path(importlib.import_module("pybind11").get_include())
    return _extension([NATIVE / "with_pybind11.cc"], [include])
