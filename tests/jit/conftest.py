import pytest

# C compiles in a fraction of the time, so tests of the cache use it.
SOURCE = """\
#include <tvm/ffi/c_api.h>
#include "value.h"
int __tvm_ffi_value(void* self, const TVMFFIAny* args, int count, TVMFFIAny* result) {
  *result = (TVMFFIAny){.type_index = kTVMFFIInt, .v_int64 = VALUE};
  return 0;
}
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Keep each test's builds to itself, in a folder with an awkward name."""
    folder = tmp_path / "caché dir"
    monkeypatch.setenv("TVM_FFI_CACHE_DIR", str(folder))
    return folder


@pytest.fixture
def source(tmp_path):
    """A C file whose function `value` returns what `value.h`, beside it, defines."""
    (tmp_path / "value.h").write_text("#define VALUE 1\n")
    (tmp_path / "value.c").write_text(SOURCE)
    return tmp_path / "value.c"


@pytest.fixture
def wrap_compiler(tmp_path, monkeypatch):
    """Put a shell script in the place of the compiler that a variable names."""

    def wrap(variable, script):
        path = tmp_path / "my tools" / variable
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        monkeypatch.setenv(variable, str(path))

    return wrap
