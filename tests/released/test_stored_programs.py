"""The torch programs that a release saved still load and run. `programs.py` wrote them."""

import platform
from pathlib import Path

import pytest
from support import process
from support.operators import need

HERE = Path(__file__).parent

pytestmark = [
    pytest.mark.skipif(platform.machine() != "x86_64", reason="the library is for x86-64"),
    pytest.mark.tooling,
]


def test_saved_programs_run():
    if need("torch").__version__ < "2.13":
        pytest.skip("torch 2.13 saved them")
    source = """
        import programs, torch, tvm_ffi
        library = tvm_ffi.load_module("libkernels.so")
        tvm_ffi.torch.op(library), tvm_ffi.torch.op(library, name="stored")
        for name in ("default", "default-functional", "named", "named-functional"):
            module = torch.export.load(f"{name}.pt2").module()
            for run in (module, torch.compile(module, backend="aot_eager", fullgraph=True)):
                x, total = torch.randn(10), torch.randn(10)
                expected = programs.expected(x, total)
                torch.testing.assert_close((run(x, total), total), expected)
    """
    process.script(source, cwd=HERE / "0.2.0" / "programs", path=[HERE])
