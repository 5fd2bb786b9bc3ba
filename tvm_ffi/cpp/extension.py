"""Builds and loads modules from source files or source text."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from .._values.compilers import run_while_tracing
from ..utils._cubin_image import definition_source
from . import _gpu, _inline, _plan, _runner
from ._stamp import stem
from ._toolchain import Toolchain, canonical, split_flags

if TYPE_CHECKING:
    from ..module import Module

_Path = str | os.PathLike[str]
_Paths = Sequence[_Path] | _Path | None
_Texts = Sequence[str] | str | None
_Functions = Mapping[str, str] | Sequence[str] | str | None


@run_while_tracing
def build(
    name: str,
    *,
    sources: _Paths = None,
    cpp_files: _Paths = None,
    cuda_files: _Paths = None,
    extra_cflags: _Texts = None,
    extra_cuda_cflags: _Texts = None,
    extra_ldflags: _Texts = None,
    extra_include_paths: _Paths = None,
    build_directory: _Path | None = None,
    backend: str | None = None,
    output: _Path | None = None,
) -> str:
    """Build a library from source files, unless it is up to date, and return its path.

    Args:
        name: The library's name.
        sources: Files, told apart by suffix: `.c` is C, `.cu` and `.hip` are GPU code, `.o`, `.a`
            and `.so` are linked, and the rest is C++. They export their functions themselves.
        cpp_files: More sources.
        cuda_files: More sources.
        extra_cflags: Flags for the C and C++ compilers. An entry is split into words as a shell
            would split it, but nothing in it is expanded.
        extra_cuda_cflags: Flags for the GPU compiler.
        extra_ldflags: Flags for the linker.
        extra_include_paths: Folders to search for headers.
        build_directory: Where to build. The default is a folder under `TVM_FFI_CACHE_DIR`, or else
            under `tvm-ffi` in `XDG_CACHE_HOME` or `~/.cache`.
        backend: "cuda", "hip" or "sycl". The default is `TVM_FFI_GPU_BACKEND`, or else the
            toolkit that is installed.
        output: The product's file name, `<name>.so` by default. One that ends in `.o` gives an
            object file.

    Raises:
        RuntimeError: The compiler or the linker failed. The message holds what it printed.
    """
    flags = _Flags(extra_cflags, extra_cuda_cflags, extra_ldflags, extra_include_paths, backend)
    files = (sources, cpp_files, cuda_files)
    with _plan_files(name, files, flags, build_directory, output).built() as path:
        return path


@run_while_tracing
def load(
    name: str,
    *,
    sources: _Paths = None,
    cpp_files: _Paths = None,
    cuda_files: _Paths = None,
    extra_cflags: _Texts = None,
    extra_cuda_cflags: _Texts = None,
    extra_ldflags: _Texts = None,
    extra_include_paths: _Paths = None,
    build_directory: _Path | None = None,
    keep_module_alive: bool = True,
    backend: str | None = None,
) -> Module:
    """Build a library as `build` does, and load it. After an edit, the new code is loaded."""
    flags = _Flags(extra_cflags, extra_cuda_cflags, extra_ldflags, extra_include_paths, backend)
    files = (sources, cpp_files, cuda_files)
    return _load(_plan_files(name, files, flags, build_directory, None), keep_module_alive)


@run_while_tracing
def build_inline(
    name: str,
    *,
    cpp_sources: _Texts = None,
    cuda_sources: _Texts = None,
    functions: _Functions = None,
    extra_cflags: _Texts = None,
    extra_cuda_cflags: _Texts = None,
    extra_ldflags: _Texts = None,
    extra_include_paths: _Paths = None,
    build_directory: _Path | None = None,
    embed_cubin: Mapping[str, bytes] | None = None,
    backend: str | None = None,
    output: _Path | None = None,
) -> str:
    """Build a library from source text, unless it is up to date, and return its path.

    The headers for tensors, dtypes, errors, functions and the call environment are included
    already. The arguments not listed here are those of `build`.

    Args:
        cpp_sources: C++ text. Several pieces are joined into one file.
        cuda_sources: Text for the GPU compiler, joined into another file.
        functions: The names of the functions to export, or a mapping from name to docstring. If
            there are `cpp_sources`, they must declare each of these.
        embed_cubin: A CUBIN or fat binary for each name that `TVM_FFI_EMBED_CUBIN` declares.
    """
    flags = _Flags(extra_cflags, extra_cuda_cflags, extra_ldflags, extra_include_paths, backend)
    text = _Text(cpp_sources, cuda_sources, functions, embed_cubin)
    with _plan_text(name, text, flags, build_directory, output).built() as path:
        return path


@run_while_tracing
def load_inline(
    name: str,
    *,
    cpp_sources: _Texts = None,
    cuda_sources: _Texts = None,
    functions: _Functions = None,
    extra_cflags: _Texts = None,
    extra_cuda_cflags: _Texts = None,
    extra_ldflags: _Texts = None,
    extra_include_paths: _Paths = None,
    build_directory: _Path | None = None,
    embed_cubin: Mapping[str, bytes] | None = None,
    keep_module_alive: bool = True,
    backend: str | None = None,
) -> Module:
    """Build a library as `build_inline` does, and load it."""
    flags = _Flags(extra_cflags, extra_cuda_cflags, extra_ldflags, extra_include_paths, backend)
    text = _Text(cpp_sources, cuda_sources, functions, embed_cubin)
    return _load(_plan_text(name, text, flags, build_directory, None), keep_module_alive)


def build_ninja(build_dir: _Path) -> None:
    """Run ninja on a `build.ninja` of your own, and raise RuntimeError if it fails."""
    if not shutil.which("ninja"):
        raise RuntimeError("Cannot find ninja: run `pip install ninja`")
    command = ["ninja", "-v", f"-j{_runner.jobs()}"]
    done = subprocess.run(command, cwd=build_dir, capture_output=True, errors="replace")
    if done.returncode != 0:
        raise RuntimeError(
            f"ninja exited with status {done.returncode}\n{done.stdout}{done.stderr}"
        )


@dataclass(frozen=True)
class _Text:
    cpp: _Texts
    gpu: _Texts
    functions: _Functions
    cubins: Mapping[str, bytes] | None


@dataclass(frozen=True)
class _Flags:
    compiler: _Texts
    gpu: _Texts
    linker: _Texts
    include_paths: _Paths
    backend: str | None

    def toolchain(self, uses_gpu: bool) -> Toolchain:
        # The default backend must not take over a build that has no GPU code.
        backend = _gpu.choose_backend(self.backend) if uses_gpu or self.backend else "none"
        return Toolchain(
            split_flags(_texts("extra_cflags", self.compiler)),
            split_flags(_texts("extra_cuda_cflags", self.gpu)),
            split_flags(_texts("extra_ldflags", self.linker)),
            _absolute(self.include_paths),
            backend,
            uses_gpu,
        )


def _plan_files(
    name: str,
    groups: Iterable[_Paths],
    flags: _Flags,
    build_directory: _Path | None,
    output: _Path | None,
) -> _plan.Plan:
    _check_name(name)
    paths = list(dict.fromkeys(path for group in groups for path in _absolute(group)))
    if not paths:
        raise ValueError("sources must be provided: give at least one file")
    for path in paths:
        if not os.path.isfile(path):
            raise FileNotFoundError(f"The source {path} does not exist or is not a file")
    has_kernels = any(_plan.language(path) == "gpu" for path in paths)
    host_code = (Path(path).read_bytes() for path in paths if _plan.language(path) == "c++")
    toolchain = flags.toolchain(has_kernels or _gpu.uses_cuda_runtime(host_code))
    if has_kernels and toolchain.backend == "sycl":
        raise ValueError("The sycl backend compiles C++ files, not .cu or .hip files")
    return _plan.plan(name, paths, _inline.Generated(), toolchain, build_directory, output)


def _plan_text(
    name: str, text: _Text, flags: _Flags, build_directory: _Path | None, output: _Path | None
) -> _plan.Plan:
    _check_name(name)
    cpp, gpu = _texts("cpp_sources", text.cpp), _texts("cuda_sources", text.gpu)
    functions = text.functions
    if not isinstance(functions, Mapping):
        functions = dict.fromkeys(_texts("functions", functions), "")
    host_code = (source.encode(errors="surrogateescape") for source in cpp)
    launches = bool(text.cubins) or _gpu.uses_cuda_runtime(host_code)
    toolchain = flags.toolchain(launches or any(source.strip() for source in gpu))
    gpu_suffix = ".cc" if toolchain.backend == "sycl" else ".cu"
    generated = _inline.generate(stem(name), cpp, gpu, gpu_suffix, functions)
    if not generated.units:
        raise ValueError("sources must be provided: give cpp_sources or cuda_sources")
    for index, (symbol, image) in enumerate((text.cubins or {}).items()):
        generated.add_unit(f"{stem(name)}.cubin{index}.cc", definition_source(symbol, image))
    return _plan.plan(name, [], generated, toolchain, build_directory, output)


def _load(plan: _plan.Plan, keep_module_alive: bool) -> Module:
    from .._values.builtins import ffi

    with plan.built() as path:
        module: Module = ffi.ModuleLoadBuild(path, plan.name)
    if keep_module_alive:
        ffi.ModuleGlobalsAdd(module)
    return module


def _check_name(name: str) -> None:
    if not isinstance(name, str):
        raise TypeError(f"name must be a string, not {type(name).__name__}")
    if not name or "/" in name or not name.isprintable():
        raise ValueError(f"name must be usable as a file name, which {name!r} is not")


def _texts(argument: str, value: _Texts) -> list[str]:
    items = [value] if isinstance(value, (str, bytes, os.PathLike)) else list(value or ())
    for item in items:
        if not isinstance(item, str):
            raise TypeError(f"{argument} must hold strings, not {type(item).__name__}")
    return items


def _absolute(value: _Paths) -> list[str]:
    paths = [value] if isinstance(value, (str, os.PathLike)) else value or ()
    return [canonical(path) for path in paths]
