"""Compiles the kernel with NVRTC, embeds it in a library and generates the library's stubs.

Usage: python build.py [sm_90]
"""

import subprocess
import sys
from pathlib import Path

import tvm_ffi.cpp
from tvm_ffi.cpp.nvrtc import nvrtc_compile

HERE = Path(__file__).resolve().parent
arch = sys.argv[1] if sys.argv[1:] else None

cubin = nvrtc_compile((HERE.parent / "kernel.cu").read_text(), arch=arch)
library = tvm_ffi.cpp.build_inline(
    "add_one",
    cpp_sources=(HERE.parent / "embedded" / "add_one.cc").read_text(),
    embed_cubin={"kernels": cubin},
    extra_include_paths=[HERE.parent],
    build_directory=HERE / "build",
)
subprocess.run(
    [sys.executable, "-m", "tvm_ffi.stub.gen", "--lib", library, "--out", HERE], check=True
)
