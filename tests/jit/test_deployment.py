"""A filled cache in an image, builds late in a process's life, and CUDA from wheels."""

import os
import shutil
import subprocess
import sys

import pytest
from support import cuda, process

from tvm_ffi import cpp

pytestmark = pytest.mark.tooling

LOAD = "import sys, tvm_ffi.cpp as c; print(c.load('value', sources=sys.argv[1]).value())"


def test_a_read_only_cache_serves_what_it_holds(source, cache):
    cpp.build("value", sources=source)
    # Root ignores permission bits unless it gives that right up.
    drop = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    command = [*(drop if os.getuid() == 0 else []), sys.executable, "-c", LOAD, source]
    subprocess.run(["chmod", "-R", "a-w", cache], check=True)
    try:
        assert subprocess.check_output(command, text=True) == "1\n"
        source.with_suffix(".h").write_text("#define VALUE 2\n")
        error = subprocess.run(command, capture_output=True, text=True).stderr
        assert "the folder is read-only" in error and "value.h has changed" in error
    finally:
        subprocess.run(["chmod", "-R", "u+w", cache], check=True)


def test_the_switch_forbids_compiling(source, cache, monkeypatch):
    monkeypatch.setenv("TVM_FFI_DISABLE_JIT", "1")
    with pytest.raises(RuntimeError, match=r"TVM_FFI_DISABLE_JIT is set.*no record"):
        cpp.load("value", sources=source)
    assert not cache.exists()
    monkeypatch.setenv("TVM_FFI_DISABLE_JIT", "0")
    cpp.build("value", sources=source)
    monkeypatch.setenv("TVM_FFI_DISABLE_JIT", "1")
    assert cpp.load("value", sources=source).value() == 1
    source.with_suffix(".h").write_text("#define VALUE 2\n")
    with pytest.raises(RuntimeError, match=r"value\.h has changed"):
        cpp.load("value", sources=source)


def test_a_copied_cache_needs_no_compiler_or_headers(source, cache, tmp_path):
    cpp.build("value", sources=source)
    copy = shutil.copytree(cache, tmp_path / "image")
    source.with_suffix(".h").unlink()
    done = process.script(LOAD, source, env={"TVM_FFI_CACHE_DIR": str(copy), "PATH": str(tmp_path)})
    assert done.stdout == "1\n"


@pytest.mark.parametrize(
    "later",
    [
        "threading.Thread(target=lambda: (threading.main_thread().join(), build())).start()",
        "atexit.register(build)",
    ],
)
def test_a_build_after_the_main_thread_has_ended(source, later):
    done = process.script(f"import atexit, threading\ndef build(): {LOAD}\n{later}", source)
    assert (done.stdout, done.stderr) == ("1\n", "")


def test_cuda_links_where_the_runtime_has_only_a_versioned_name(source, tmp_path, monkeypatch):
    cuda.need_toolkit()
    home = tmp_path / "nvidia" / "cu13"
    (home / "lib").mkdir(parents=True)
    (home / "include").symlink_to(cuda.HOME / "include")
    runtime = min(cuda.HOME.glob("lib*/libcudart.so.*"))
    (home / "lib" / runtime.name).symlink_to(runtime)
    monkeypatch.delenv("LIBRARY_PATH", raising=False)
    monkeypatch.setenv("CUDA_HOME", str(home))
    source.with_suffix(".h").write_text("int Read(void);\n#define VALUE Read()\n")
    (tmp_path / "read.cc").write_text(
        "// Mentions tvm/ffi/extra/cuda/, to get the runtime.\n#include <cuda_runtime_api.h>\n"
        'extern "C" int Read() { return cudaGetErrorName(cudaSuccess)[0]; }\n'
    )
    assert cpp.load("value", sources=[source, tmp_path / "read.cc"]).value() == ord("c")
