"""TIRx parses, stores, compiles and runs a kernel, with the same results as on the peer."""

import pytest
from support import process
from support.external import external

pytestmark = pytest.mark.client

# TIRx reads the source of a kernel, so it must be in a file.
PROGRAM = """
import pickle, numpy, tvm_ffi, tvm_tirx
from tvm_tirx.script import tirx as T
from tvm_tirx.tirx.script.ir_builder.op import expose_script_type

@T.function
def add_one(A: T.Tensor((3,), "float32"), B: T.Tensor((3,), "float32")):
    for i in range(3):
        B[i] = A[i] + T.float32(1)

assert tvm_ffi.structural_equal(pickle.loads(pickle.dumps(add_one)), add_one)
assert expose_script_type("ir.PrimType") is not None
a, b = (tvm_tirx.runtime.tensor(numpy.arange(3, dtype="float32")) for _ in range(2))
tvm_tirx.tirx.compile(add_one, target="llvm")(a, b)
print(add_one.script(), tvm_ffi.structural_hash(add_one), sorted(dir(T)), b.numpy().tolist())
"""


def test_tirx(tmp_path):
    (tmp_path / "kernel.py").write_text(PROGRAM)
    ours, theirs = (
        process.python(tmp_path / "kernel.py", path=[external("tirx"), *peer]).stdout
        for peer in ([], [external("peer")])
    )
    assert ours == theirs and ours.endswith("[1.0, 2.0, 3.0]\n")
