"""Compiles the kernel `mirror` into a library. This is the only step that needs Apache TVM.

python compile.py mirror.so
"""

import sys

import tvm
from tvm import te

LENGTH = 4096


def mirror() -> tvm.IRModule:
    """Return y[i] = x[i]² + x[-1 - i]², as two parallel loops around a scratch buffer."""
    x = te.placeholder((LENGTH,), "float32", name="x")
    squares = te.compute((LENGTH,), lambda i: x[i] * x[i], name="squares")
    y = te.compute((LENGTH,), lambda i: squares[i] + squares[LENGTH - 1 - i], name="y")
    schedule = tvm.s_tir.Schedule(te.create_prim_func([x, y]).with_attr("global_symbol", "mirror"))
    for block in ("squares", "y"):
        schedule.parallel(*schedule.get_loops(schedule.get_sblock(block)))
    return schedule.mod


if __name__ == "__main__":
    tvm.compile(mirror(), target="llvm").export_library(sys.argv[1])
