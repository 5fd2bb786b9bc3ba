"""A kernel from the real Apache TVM runs without it, from Python, C and Rust."""

import subprocess

import pytest
from support import native, process
from support.external import ROOT, external

np = pytest.importorskip("numpy")
pytestmark = pytest.mark.client

EXAMPLE = ROOT / "examples" / "deploy"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("kernel") / "mirror é.so"
    process.python(EXAMPLE / "compile.py", path, path=[external("clients")])
    return path


def assert_right(output):
    squares = np.arange(4096, dtype=np.float32) ** 2
    assert np.array_equal(np.array(output.split(), np.float32), squares + squares[::-1])


def test_the_kernel_needs_the_services(library):
    symbols = subprocess.check_output(["nm", "-Dj", library], text=True).split()
    assert {"__TVMBackendParallelLaunch", "__TVMBackendAllocWorkspace"} <= set(symbols)


@pytest.mark.parametrize("threads", ["1", "3"])
def test_from_python(library, threads):
    source = f"""
        import runpy, sys
        runpy.run_path({str(EXAMPLE / "run.py")!r})
        assert "tvm" not in sys.modules and "libtvm_runtime" not in open("/proc/self/maps").read()
    """
    assert_right(process.script(source, library, env={"TVM_NUM_THREADS": threads}).stdout)


def test_from_c(library):
    program = native.build(EXAMPLE / "run.c", program=True)
    assert_right(subprocess.check_output([program, library], text=True))


def test_from_rust(library, cargo):
    assert_right(cargo("run", "--example", "run_kernel", library, "mirror", 4096).stdout)


def test_the_kernels_own_errors_arrive(library, cargo):
    done = cargo("run", "--example", "run_kernel", library, "mirror", 100, check=False)
    assert done.returncode == 1
    assert "ValueError" in done.stderr and "x.shape[0]" in done.stderr


def test_tvm_keeps_its_own_services_whatever_was_loaded_first(library, tmp_path):
    source = """
        import ctypes, shutil, sys
        import numpy as np
        import tvm_ffi

        def owner(pointer):
            for line in open("/proc/self/maps"):
                start, end = (int(part, 16) for part in line.split()[0].split("-"))
                if start <= pointer < end:
                    return line.rsplit("/")[-1].strip()

        def report(path):
            x, y = np.ones(4096, np.float32), np.zeros(4096, np.float32)
            tvm_ffi.load_module(path).mirror(x, y)
            assert (y == 2).all()
            variables = "__TVMBackendParallelLaunch", "__TVMBackendAllocWorkspace"
            print(*{owner(ctypes.c_void_p.in_dll(ctypes.CDLL(path), v).value) for v in variables})

        early, late = sys.argv[1], shutil.copy(sys.argv[1], sys.argv[2])
        report(early)
        import tvm
        report(late)
        print(owner(ctypes.cast(ctypes.CDLL(None).TVMBackendParallelLaunch, ctypes.c_void_p).value))
    """
    done = process.script(source, library, tmp_path / "late.so", path=[external("clients")])
    assert done.stdout.split() == ["libtvm_ffi_backend.so", *["libtvm_runtime.so"] * 2]
