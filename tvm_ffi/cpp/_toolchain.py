"""Chooses the compiler and flags for each kind of source, and for the link."""

from __future__ import annotations

import itertools
import os
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import libinfo
from . import _gpu

_ARCHITECTURE_OPTIONS = ("-arch", "-gencode", "--gpu-architecture", "--generate-code")


@dataclass(frozen=True)
class Tool:
    """A program and its flags."""

    program: tuple[str, ...]
    flags: tuple[str, ...]

    def is_nvcc(self) -> bool:
        """Return whether this is NVIDIA's driver, which passes flags on to a host compiler."""
        return Path(self.program[-1]).name == "nvcc"

    def host_compiler(self) -> list[str]:
        """Return the host compilers that the flags or the environment name for nvcc."""
        before, after = (os.environ.get(f"NVCC_{end}_FLAGS", "") for end in ("PREPEND", "APPEND"))
        words = "\n".join([*before.split(), *self.flags, *after.split()])
        named = re.findall(r"(?m)^(?:-ccbin|--compiler-bindir)[=\n](.+)", words)
        return [*filter(None, [*named, os.environ.get("NVCC_CCBIN")])] if self.is_nvcc() else []


@dataclass(frozen=True)
class Toolchain:
    """The user's settings for one build."""

    cflags: Sequence[str]
    gpu_flags: Sequence[str]
    ldflags: Sequence[str]
    include_paths: Sequence[str]
    backend: str
    uses_gpu_runtime: bool

    def compiler(self, language: str) -> Tool:
        """Return the compiler for "c", "c++" or "gpu" sources."""
        if language == "c":
            flags = [flag for flag in self.cflags if not _is_cxx_standard(flag)]
            return Tool(_program("CC", "cc"), self._host_flags(flags))
        if language == "gpu":
            return self._hipcc() if self.backend == "hip" else self._nvcc()
        flags = [f for f in self.cflags if _is_cxx_standard(f) or not f.startswith("-std=")]
        if self.backend == "sycl":
            flags = [*_gpu.sycl_flags(), *flags, *self.gpu_flags]
        return Tool(self._cxx(), self._host_flags(_with_standard(flags)))

    def linker(self, relocatable: bool) -> Tool:
        """Return the tool that makes a shared library, or one object file out of several."""
        if relocatable:
            return Tool(self._cxx(), ("-r", "-nostdlib"))
        runtime = os.path.realpath(os.path.dirname(libinfo.find_libtvm_ffi()))
        # Ours come last, so that the user's static libraries can depend on them.
        flags = ("-shared", *self.ldflags, f"-L{runtime}", "-ltvm_ffi", *self._gpu_libraries())
        return Tool(self._cxx(), flags)

    def _cxx(self) -> tuple[str, ...]:
        return ("icpx",) if self.backend == "sycl" else _program("CXX", "c++")

    def _includes(self) -> list[str]:
        return [*map(os.path.realpath, [*libinfo.include_paths(), *self.include_paths])]

    def _host_flags(self, flags: Sequence[str]) -> tuple[str, ...]:
        folders = self._includes()
        if self.uses_gpu_runtime and self.backend != "sycl":
            home = _gpu.rocm_home() if self.backend == "hip" else _gpu.cuda_home()
            folders += [str(home / "include"), str(home / "include" / "cccl")]
        return ("-fPIC", "-O2", *flags, *(f"-I{folder}" for folder in folders))

    def _nvcc(self) -> Tool:
        flags = _with_standard(self.gpu_flags)
        # nvcc warns when an option is repeated, so the user's replace ours.
        if not any(flag.startswith(("-O", "--optimize")) for flag in flags):
            flags.insert(0, "-O2")
        if not any(flag.startswith(_ARCHITECTURE_OPTIONS) for flag in flags):
            flags += _gpu.cuda_architecture_flags()
        for folder in self._includes():
            check_nvcc_path(folder)
            flags.append(f'-I"{folder}"' if "," in folder else f"-I{folder}")
        nvcc = Tool((str(_gpu.cuda_home() / "bin" / "nvcc"),), ("-Xcompiler", "-fPIC", *flags))
        if nvcc.host_compiler() or not os.environ.get("CXX", "").strip():
            return nvcc
        # nvcc takes one program, so a launcher such as ccache is left out.
        programs = [*itertools.takewhile(lambda word: not word.startswith("-"), self._cxx())]
        compiler, options = "".join(programs[-1:]), self._cxx()[len(programs) :]
        check_nvcc_path(compiler)
        host = [f"-Xcompiler={shlex.quote(word)}".replace(",", "\\,") for word in options]
        return Tool(nvcc.program, (f"-ccbin={compiler}", *host, *nvcc.flags))

    def _hipcc(self) -> Tool:
        flags = ["-D__HIP_PLATFORM_AMD__=1", "-fno-gpu-rdc", *_with_standard(self.gpu_flags)]
        if not any(flag.startswith("--offload-arch") for flag in flags):
            flags += _gpu.rocm_architecture_flags()
        return Tool((str(_gpu.rocm_home() / "bin" / "hipcc"),), self._host_flags(flags))

    def _gpu_libraries(self) -> list[str]:
        if self.backend == "sycl":
            return _gpu.sycl_flags()
        if not self.uses_gpu_runtime:
            return []
        if self.backend == "hip":
            return [*_library_folder(_gpu.rocm_home() / "lib"), "-lamdhip64"]
        folder = _gpu.cuda_library_folder()
        # NVIDIA's wheels and runtime images have only the name with a version.
        names = sorted(path.name for path in folder.glob("libcudart.so.*"))
        runtime = f"-l:{names[0]}" if names else "-lcudart"
        return [*_library_folder(folder), f"-L{folder / 'stubs'}", runtime]


def split_flags(flags: Iterable[str]) -> list[str]:
    """Split each entry into words as a shell does, but expand nothing and keep paths whole."""
    words = []
    for flag in flags:
        if "/" in flag and os.path.exists(flag[flag.index("/") :]):
            head, path = flag[: flag.index("/")], flag[flag.index("/") :]
            # The added letter shows whether the path continues the last word or is one of its own.
            *before, start = _split(f"{head}x", flag)
            words += [*before, start[:-1] + path]
        else:
            words += _split(flag, flag)
    return words


def canonical(file: str | os.PathLike[str]) -> str:
    """Return one spelling for a file, in its real folder.

    A link to the file itself stays, since its name and place decide how it compiles or runs.
    """
    folder, name = os.path.split(file)
    return os.path.join(os.path.realpath(folder), name)


def check_nvcc_path(path: str | Path) -> None:
    """Refuse a path that nvcc would misquote, or let a shell expand, on its way to the tools."""
    if found := set(str(path)) & set("$`'\"\\"):
        raise ValueError(f"nvcc cannot use the path {path}, which holds {' '.join(sorted(found))}")


def _split(text: str, flag: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise ValueError(f"Cannot split the flag {flag!r} into words: {error}") from None


def _program(variable: str, default: str) -> tuple[str, ...]:
    first, *rest = split_flags([os.environ.get(variable, "").strip() or default])
    # Tools run in the build directory.
    return (canonical(first) if "/" in first else first, *rest)


def _is_cxx_standard(flag: str) -> bool:
    return flag.startswith(("-std=c++", "-std=gnu++"))


def _with_standard(flags: Sequence[str]) -> list[str]:
    chosen = any(flag.partition("=")[0] in ("-std", "--std") for flag in flags)
    return [*flags] if chosen else ["-std=c++20", *flags]


def _library_folder(folder: Path) -> list[str]:
    return [f"-L{folder}", "-Xlinker", f"-rpath={folder}"]
