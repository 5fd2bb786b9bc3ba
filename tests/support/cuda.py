"""Finds NVIDIA's tools and the GPU for the tests, which skip with a reason without them."""

import ctypes
import functools
import importlib.util
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.external import missing

HOME = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
INCLUDE = ["-isystem", str(HOME / "include")]
LINK = [f"-L{HOME / 'lib64'}", f"-Wl,-rpath,{HOME / 'lib64'}", "-lcudart"]


def need_toolkit():
    if not (shutil.which("nvcc") and (HOME / "include" / "cuda_runtime.h").exists()):
        missing("the CUDA toolkit is not installed: put nvcc on PATH and set CUDA_HOME")


def need_package(name):
    if not (importlib.util.find_spec(name.split(".")[0]) and importlib.util.find_spec(name)):
        missing(f"{name} is not installed")


@functools.cache
def driver():
    """Return the driver library, or None."""
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None


def need_gpu():
    """Return torch, which the tests use for device memory."""
    if driver() is None or driver().cuInit(0) != 0:
        pytest.skip("there is no NVIDIA GPU")
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("this build of torch cannot use the GPU")
    return torch


def cuobjdump(image, *flags):
    """Return what NVIDIA's own reader says about an image."""
    need_package("cuda.pathfinder")
    from cuda.pathfinder import find_nvidia_binary_utility

    tool = shutil.which("cuobjdump") or find_nvidia_binary_utility("cuobjdump")
    if not tool:
        missing("cuobjdump is not installed: pip install nvidia-cuda-cuobjdump")
    with tempfile.NamedTemporaryFile(suffix=".fatbin") as file:
        Path(file.name).write_bytes(image)
        done = subprocess.run([tool, *flags, file.name], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def entries(image):
    """Return the kind and architecture of each entry of a fat binary, such as ("elf", "sm_90")."""
    listing = cuobjdump(image, "--all-fatbin")
    return re.findall(r"Fatbin (.+) code:\n=+\n(?:arch = (\w+))?", listing)
