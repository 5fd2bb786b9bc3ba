"""Reaches NVIDIA's Python packages, which are optional and imported on first use."""

from __future__ import annotations

import importlib
import os
from typing import Any

_REMEDY = (
    "Install the `cuda` extra of tvm-ffi-typed, or run: "
    "pip install 'cuda-bindings>=13.2' cuda-pathfinder nvidia-cuda-nvrtc nvidia-nvfatbin"
)


def _import(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise RuntimeError(f"Cannot import {module} ({error}). {_REMEDY}") from error


def bindings(library: str) -> Any:
    """Return the bindings of `nvrtc` or `nvfatbin`, with the native library loaded."""
    module = _import(f"cuda.bindings.{library}")
    pathfinder = _import("cuda.pathfinder")
    try:
        pathfinder.load_nvidia_dynamic_lib(library)
    except pathfinder.DynamicLibNotFoundError as error:
        raise RuntimeError(f"Cannot find NVIDIA's {library} library. {_REMEDY}") from error
    return module


def include_folders() -> list[str]:
    """Return the folders that hold `cuda_fp16.h` and `cuda/std`, which differ from CUDA 13 on."""
    find = _import("cuda.pathfinder").find_nvidia_header_directory
    return [folder for name in ("cudart", "cccl") if (folder := find(name))]


def compiler_identity() -> str:
    """Return what tells this NVRTC and its headers from others. Hashing it would take too long."""
    version = bindings("nvrtc").nvrtcVersion()[1:]
    library = _import("cuda.pathfinder").load_nvidia_dynamic_lib("nvrtc").abs_path
    return ascii((version, os.path.getsize(library), include_folders()))


def current_arch() -> str:
    """Return the architecture of this thread's GPU, such as `sm_90`."""
    driver = _import("cuda.bindings.driver")

    def call(function: Any, *args: object) -> list[Any]:
        status, *results = function(*args)
        if status:
            raise RuntimeError(f"{function.__name__} returned {status.name}")
        return list(results)

    try:
        call(driver.cuInit, 0)
        status, device = driver.cuCtxGetDevice()
        if status:  # A thread with no context yet would start on device 0.
            (device,) = call(driver.cuDeviceGet, 0)
        names = driver.CUdevice_attribute
        (major,) = call(
            driver.cuDeviceGetAttribute, names.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device
        )
        (minor,) = call(
            driver.cuDeviceGetAttribute, names.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device
        )
    except RuntimeError as error:
        raise RuntimeError(
            "Failed to auto-detect GPU architecture: no NVIDIA driver or no GPU was found "
            f"({error}). Name one instead, as in arch='sm_90'."
        ) from error
    return f"sm_{major}{minor}"


def c_string(text: str, what: str) -> str:
    """Return `text`, which C would silently cut short if it held a NUL."""
    if not isinstance(text, str):
        raise TypeError(f"{what} must be a str, not {type(text).__name__}")
    if "\0" in text:
        raise ValueError(f"{what} holds a NUL character at index {text.index(chr(0))}")
    return text
