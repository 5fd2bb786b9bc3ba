"""Runs the kernel on the numbers 0, 1, 2, ... and prints its result.

python run.py ./mirror.so
"""

import sys

import numpy as np

import tvm_ffi

x = np.arange(4096, dtype=np.float32)
y = np.empty_like(x)
tvm_ffi.load_module(sys.argv[1]).mirror(x, y)
print(*y.tolist(), sep="\n")
