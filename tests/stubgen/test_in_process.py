"""The generator, called from a program that has loaded things of its own."""

import shutil

from support.process import script


def test_what_the_caller_has_loaded_changes_nothing(shapes_library, tmp_path):
    source = """
        import sys, tvm_ffi, tvm_ffi.testing
        from tvm_ffi.stub import gen
        tvm_ffi.load_module("./libshapes.so")
        sys.exit(gen.main(["--lib", "libshapes.so"]))
    """
    shutil.copy(shapes_library, tmp_path)
    script(source, cwd=tmp_path)
    assert "def area(" in (tmp_path / "shapes" / "_ffi_api.pyi").read_text()
    assert not (tmp_path / "testing").exists()
