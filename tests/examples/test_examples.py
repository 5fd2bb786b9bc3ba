"""Runs the examples by the commands that their README gives, on copies outside the checkout."""

import shutil
import subprocess
import sys

import pytest
from support import process
from support.external import ROOT, external, missing

import tvm_ffi

pytestmark = pytest.mark.tooling


def copy(name, tmp_path_factory):
    target = tmp_path_factory.mktemp("examples") / f"{name} é"
    return shutil.copytree(ROOT / "examples" / name, target, ignore=lambda *_: ["build"])


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def add_one(tmp_path_factory):
    if not shutil.which("cmake"):
        missing("cmake is not installed")
    folder = copy("add_one", tmp_path_factory)
    flags = [f"-DPython_EXECUTABLE={sys.executable}", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"]
    run(folder, "cmake", "-B", "build", *flags)
    run(folder, "cmake", "--build", "build")
    return folder


@pytest.mark.parametrize("framework", ["numpy", "torch"])
def test_add_one_from_python(add_one, framework):
    pytest.importorskip(framework)
    done = process.python(add_one / f"with_{framework}.py", path=[add_one / "build"])
    assert done.stdout == "[1.0, 2.0, 3.0, 4.0]\n"


def test_add_one_from_cpp(add_one):
    assert run(add_one, "build/main", "build/libadd_one.so") == "1 2 3 4 \n"


def test_add_one_refuses_what_it_cannot_handle(add_one):
    numpy = pytest.importorskip("numpy")
    kernel = tvm_ffi.load_module(add_one / "build" / "libadd_one.so").add_one
    x = numpy.zeros(4, numpy.float32)
    with pytest.raises(TypeError, match="y must hold float32, not float64"):
        kernel(x, numpy.zeros(4))
    with pytest.raises(ValueError, match="same length"):
        kernel(x, x[:2])
    with pytest.raises(ValueError, match="x must be a contiguous vector"):
        kernel(x[::2], x[:2])


def test_add_one_stubs_agree_with_the_library(add_one):
    process.python("-m", "mypy.stubtest", "add_one", cwd=add_one / "build")


@pytest.mark.client
def test_add_one_runs_on_the_peer(add_one):
    done = process.script(
        """
        import sys
        sys.modules["torch"] = None
        import numpy, tvm_ffi
        x = numpy.arange(2, dtype="float32")
        tvm_ffi.load_module(sys.argv[1]).add_one(x, x)
        loaded = {line.split(maxsplit=5)[-1] for line in open("/proc/self/maps")}
        print(x.tolist(), *(path.strip() for path in loaded if "libtvm_ffi.so" in path))
        """,
        add_one / "build" / "libadd_one.so",
        path=[external("peer")],
    )
    runtime = (external("peer") / "tvm_ffi" / "lib" / "libtvm_ffi.so").resolve()
    assert done.stdout == f"[1.0, 2.0] {runtime}\n"


def test_plain_c(tmp_path_factory):
    folder = copy("c_abi", tmp_path_factory)
    flags = [f"PYTHON={sys.executable}", "CFLAGS=-std=c11 -pedantic -Wall -Wextra -Werror"]
    assert run(folder, "make", "--silent", "--no-print-directory", *flags).splitlines() == [
        "halve(7) = 3.5",
        'halve("seven") raised TypeError: expected an int',
        "describe(module) = an object of type ffi.Module",
        "add_one([0, 1, 2]) = [1, 2, 3]",
    ]

    numpy = pytest.importorskip("numpy")
    kernel = tvm_ffi.load_module(folder / "kernel.so")
    x = numpy.arange(4, dtype=numpy.float32)
    kernel.add_one(x[1::2], x[::2])
    assert x.tolist() == [2, 1, 4, 3]
    assert kernel.describe([1]) == "an object of type ffi.Array"
