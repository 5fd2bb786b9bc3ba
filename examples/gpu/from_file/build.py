"""Compiles a CUBIN with nvcc, a library that can load it, and the library's stubs.

Usage: python build.py [sm_90]
"""

import subprocess
import sys
from pathlib import Path

import tvm_ffi.cpp

HERE = Path(__file__).resolve().parent
arch = sys.argv[1] if sys.argv[1:] else "native"

library = tvm_ffi.cpp.build_inline(
    "add_one",
    cpp_sources=(HERE / "add_one.cc").read_text(),
    extra_include_paths=[HERE.parent],
    build_directory=HERE / "build",
)
kernel, cubin = HERE.parent / "kernel.cu", HERE / "build" / "kernel.cubin"
subprocess.run(["nvcc", "--cubin", f"-arch={arch}", kernel, "-o", cubin], check=True)
subprocess.run(
    [sys.executable, "-m", "tvm_ffi.stub.gen", "--lib", library, "--out", HERE], check=True
)
