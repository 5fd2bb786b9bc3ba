"""Releases that people still pin, and that need an older peer, compile and run a kernel."""

import pytest
from support import process
from support.external import external

pytestmark = pytest.mark.client

# TileLang reads the source of a kernel, so it must be in a file.
TILELANG = """
import tilelang, tilelang.language as T, torch

@T.prim_func
def add_one(A: T.Tensor((3,), "float32"), B: T.Tensor((3,), "float32")):
    with T.Kernel(1):
        for i in T.serial(3):
            B[i] = A[i] + 1

kernel = tilelang.compile(add_one, [1], target="c", target_host="c", execution_backend="cython")
print(tilelang.__version__, kernel(torch.arange(3.0)).tolist())
"""


def test_tilelang_0_1_12(tmp_path):
    (tmp_path / "kernel.py").write_text(TILELANG)
    env = {"TILELANG_CACHE_DIR": str(tmp_path), "TILELANG_TMP_DIR": str(tmp_path)}
    done = process.python(tmp_path / "kernel.py", path=[external("tilelang-0.1.12")], env=env)
    assert done.stdout.splitlines()[-1] == "0.1.12 [1.0, 2.0, 3.0]"


def test_tvm_0_25():
    source = """
        import numpy, tvm
        from tvm import te
        A = te.placeholder((3,))
        B = te.compute((3,), lambda i: A[i] + 1)
        kernel = tvm.compile(te.create_prim_func([A, B]), target="llvm")
        a, b = (tvm.runtime.tensor(numpy.arange(3, dtype="float32")) for _ in range(2))
        kernel(a, b)
        print(tvm.__version__, b.numpy().tolist())
    """
    done = process.script(source, path=[external("tvm-0.25")])
    assert done.stdout == "0.25.0.post1 [1.0, 2.0, 3.0]\n"
