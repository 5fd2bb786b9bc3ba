"""Finds the GPU toolkits and the architectures to compile for."""

from __future__ import annotations

import functools
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

BACKENDS = ("cuda", "hip", "sycl")
_USUAL_CUDA = Path("/usr/local/cuda")


def choose_backend(requested: str | None) -> str:
    """Return the backend that was asked for, or else the one that is installed."""
    backend = requested or os.environ.get("TVM_FFI_GPU_BACKEND")
    if not backend:
        return "hip" if _rocm_home() and not _cuda_home() else "cuda"
    if backend not in BACKENDS:
        raise ValueError(f"Invalid backend: {backend}. Choose one of {', '.join(BACKENDS)}.")
    return backend


def cuda_home() -> Path:
    """Return the root of the CUDA toolkit."""
    if home := _cuda_home():
        return home
    raise RuntimeError("Could not find the CUDA toolkit: put nvcc on PATH or set CUDA_HOME.")


def cuda_library_folder() -> Path:
    """Return the folder of the CUDA runtime library."""
    home = cuda_home()
    # Scripts derive CUDA_HOME from the nvcc on PATH, which may be a wrapper outside its toolkit.
    marks = ("nvvm/bin", "lib*/libcudart*", "lib/*/libcudart*")
    if not any(any(home.glob(mark)) for mark in marks) and _USUAL_CUDA.is_dir():
        home = _USUAL_CUDA.resolve()
    return home / "lib64" if (home / "lib64").is_dir() else home / "lib"


def uses_cuda_runtime(sources: Iterable[bytes]) -> bool:
    """Return whether host code includes our CUDA headers, and the toolkit is there to serve it."""
    # Without the toolkit, the include may well be one that the preprocessor skips.
    return _cuda_home() is not None and any(b"tvm/ffi/extra/cuda/" in text for text in sources)


def rocm_home() -> Path:
    """Return the root of ROCm."""
    if home := _rocm_home():
        return home
    raise RuntimeError("Could not find ROCm: put hipcc on PATH or set ROCM_HOME.")


def cuda_architecture_flags() -> list[str]:
    """Return nvcc's flags for TVM_FFI_CUDA_ARCH_LIST, or for the GPUs of this machine."""
    entries = _listed("TVM_FFI_CUDA_ARCH_LIST") or _reported(
        r"\d+\.\d+", "nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"
    )
    if not entries:
        raise RuntimeError(
            "Could not detect a CUDA GPU to compile for. "
            'Name its compute capability, as in TVM_FFI_CUDA_ARCH_LIST="8.0 9.0a".'
        )
    flags = []
    for entry in entries:
        match = re.fullmatch(r"(\d+)\.(\d[a-z]?)(\+PTX)?", entry)
        if not match:
            raise ValueError(
                f"Invalid CUDA architecture {entry!r} in TVM_FFI_CUDA_ARCH_LIST: "
                "write it like 8.0, 9.0a or 9.0+PTX."
            )
        number = match[1] + match[2]
        kinds = ("sm", "compute") if match[3] else ("sm",)
        flags += [f"-gencode=arch=compute_{number},code={kind}_{number}" for kind in kinds]
    return flags


def rocm_architecture_flags() -> list[str]:
    """Return hipcc's flags for TVM_FFI_ROCM_ARCH_LIST, or for the GPUs of this machine."""
    enumerator = str(rocm_home() / "bin" / "rocm_agent_enumerator")
    entries = _listed("TVM_FFI_ROCM_ARCH_LIST") or _reported(r"gfx(?!000)\w+", enumerator)
    if not entries:
        raise RuntimeError(
            "Could not detect a ROCm GPU to compile for. "
            'Name it, as in TVM_FFI_ROCM_ARCH_LIST="gfx90a gfx942".'
        )
    return [f"--offload-arch={entry}" for entry in entries]


def sycl_flags() -> list[str]:
    """Return the flags that icpx needs both to compile and to link."""
    targets = _listed("TVM_FFI_SYCL_TARGETS")
    return ["-fsycl", f"-fsycl-targets={','.join(targets)}"] if targets else ["-fsycl"]


def _cuda_home() -> Path | None:
    return _home(("CUDA_HOME", "CUDA_PATH"), "nvcc", _USUAL_CUDA) or _wheels_home()


def _wheels_home() -> Path | None:
    """Return the toolkit that NVIDIA's wheels form, from CUDA 13 on."""
    found = (max(Path(entry).glob("nvidia/cu[0-9]*/bin/nvcc"), default=None) for entry in sys.path)
    return next((nvcc.parents[1].resolve() for nvcc in found if nvcc), None)


def _rocm_home() -> Path | None:
    return _home(("ROCM_HOME", "ROCM_PATH"), "hipcc", Path("/opt/rocm"))


def _home(variables: tuple[str, ...], compiler: str, usual: Path) -> Path | None:
    for variable in variables:
        if folder := os.environ.get(variable):
            return Path(folder).resolve()
    # The compiler on PATH may be a wrapper script, outside its toolkit.
    found = shutil.which(compiler)
    home = Path(found).resolve().parent.parent if found else None
    if home and any((home / marker).is_dir() for marker in ("nvvm", "include/hip")):
        return home
    return usual.resolve() if usual.is_dir() else home


def _listed(variable: str) -> list[str]:
    return re.findall(r"[^\s,;]+", os.environ.get(variable, ""))


@functools.cache
def _reported(pattern: str, *command: str) -> list[str]:
    if not shutil.which(command[0]):
        return []
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return sorted(set(re.findall(pattern, done.stdout))) if done.returncode == 0 else []
