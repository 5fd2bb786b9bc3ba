"""`tvm_ffi.testing`, and the examples of the page on dataclasses."""

import re

import pytest
from support import process
from support.external import ROOT

import tvm_ffi
from tvm_ffi import testing


def test_the_library_is_loaded_only_on_import():
    process.script("""
        import tvm_ffi, tvm_ffi.dataclasses
        assert tvm_ffi.get_global_func("testing.echo", allow_missing=True) is None
        import tvm_ffi.testing
        assert tvm_ffi.get_global_func("testing.echo")(1) == 1
    """)


def test_the_functions_that_clients_use():
    pair = testing.TestIntPair(1, 2)
    assert testing.object_use_count(pair) == 1
    again = testing.echo(pair)
    assert testing.object_use_count(pair) == 2 and testing.TestIntPairSum(again) == 3
    assert testing.apply(divmod, 7, 2) == (3, 1) and testing.nop(1) is None
    with pytest.raises(KeyError, match="lost"):
        testing.test_raise_error("KeyError", "lost")


def test_the_addresses_of_add_one_can_be_called():
    plain = tvm_ffi.Function.__from_extern_c__(testing.get_add_one_c_symbol())
    mlir = tvm_ffi.Function.__from_mlir_packed_safe_call__(testing.get_mlir_add_one_c_symbol())
    assert (plain(1), mlir(2), testing.add_one(3)) == (2, 3, 4)


def test_the_gpu_lock_keeps_others_out(tmp_path, monkeypatch):
    monkeypatch.setenv("TVM_FFI_TEST_LOCK_DIR", str(tmp_path))

    def is_locked():
        (path,) = tmp_path.iterdir()
        return not tvm_ffi.utils.FileLock(str(path)).acquire()

    assert testing.run_with_gpu_lock(is_locked)


def test_the_documented_examples_run():
    page = (ROOT / "docs" / "dataclasses.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(examples) == 2
    process.script("\n".join(examples))
