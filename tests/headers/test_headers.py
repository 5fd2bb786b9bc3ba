"""Each public header compiles alone, without a warning."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import native
from support.external import missing

pytestmark = pytest.mark.tooling

INCLUDE = native.package() / "include"
PRIVATE = {"impl", "internal"}
HEADERS = sorted(
    str(path.relative_to(INCLUDE))
    for path in INCLUDE.rglob("*.h")
    if not PRIVATE & set(path.relative_to(INCLUDE).parts)
)
C_HEADERS = [name for name in HEADERS if Path(name).name.startswith(("c_", "dlpack"))]
STANDARD = ("algorithm", "functional", "iomanip", "iostream", "memory", "optional", "sstream")
STRICT = ["-Wall", "-Wextra", "-Werror", f"-I{INCLUDE}"]


def tool(name):
    return shutil.which(name) or missing(f"{name} is not installed")


def cuda_include():
    """Ask nvcc where its toolkit's headers are, since the one on PATH may be a wrapper."""
    command = [tool("nvcc"), "-M", "-x", "cu", os.devnull]
    words = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    return next(Path(word).parent for word in words if word.endswith("/cuda_runtime.h"))


def complaints(command, headers):
    """Return what the compiler says about each header that it does not accept in silence."""

    def compile_alone(header):
        # The second line tests the include guard.
        text = f"#include <{header}>\n" * 2 + "typedef int not_empty;\n"
        done = subprocess.run(
            [*command, *STRICT, "-fsyntax-only", "-"], input=text, capture_output=True, text=True
        )
        return f"{header}:\n{done.stderr}" if done.returncode or done.stderr else ""

    assert headers
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return "".join(pool.map(compile_alone, headers))


def check_each_alone(command):
    for_cuda = [header for header in HEADERS if "/cuda/" in header]
    assert not complaints(command, [header for header in HEADERS if header not in for_cuda])
    assert not complaints([*command, "-isystem", cuda_include()], for_cuda)


def test_each_header_alone_under_gcc():
    check_each_alone([tool("g++"), "-xc++", "-std=c++17"])


def test_each_header_alone_under_clang(tmp_path):
    """The standard library is precompiled, for speed. A missing include of it shows under GCC."""
    names = "algorithm functional iostream map memory optional sstream unordered_map variant vector"
    (tmp_path / "std.h").write_text("".join(f"#include <{name}>\n" for name in names.split()))
    command, precompiled = [tool("clang++"), "-std=c++20"], tmp_path / "std.pch"
    options = ["-xc++-header", "-fpch-instantiate-templates", "-o", precompiled]
    subprocess.run([*command, *options, tmp_path / "std.h"], check=True)
    check_each_alone([*command, "-xc++", "-include-pch", precompiled])


@pytest.mark.parametrize(("compiler", "standard"), [("g++", "c++20"), ("clang++", "c++17")])
def test_each_header_alone_under_the_other_standard(compiler, standard, tmp_path):
    header = tmp_path / "std.h"
    header.write_text("".join(f"#include <{name}>\n" for name in STANDARD))
    # Each compiler looks for the precompiled form beside the header that `-include` names.
    command = [tool(compiler), f"-std={standard}"]
    suffix = ".gch" if compiler == "g++" else ".pch"
    subprocess.run([*command, "-xc++-header", header, "-o", f"{header}{suffix}"], check=True)
    check_each_alone([*command, "-xc++", "-include", header])


@pytest.mark.parametrize("standard", ["c++17", "c++20"])
def test_each_header_alone_under_nvcc(standard, tmp_path):
    """Only NVIDIA's own parser runs, which reads the host code too."""

    def compile_alone(header):
        source = tmp_path / f"{header.replace('/', '_')}.cu"
        source.write_text(f"#include <{header}>\n")
        command = [tool("nvcc"), f"-std={standard}", "-Werror=all-warnings", f"-I{INCLUDE}"]
        done = subprocess.run(
            [*command, "-ptx", source, "-o", f"{source}.ptx"], capture_output=True, text=True
        )
        return f"{header}:\n{done.stdout}{done.stderr}" if done.returncode or done.stderr else ""

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        assert not "".join(pool.map(compile_alone, HEADERS))


@pytest.fixture
def everything(tmp_path):
    path = tmp_path / "everything.cc"
    path.write_text("".join(f"#include <{header}>\n" for header in HEADERS))
    return path


# Each compiler takes the standard that it did not take above.
@pytest.mark.parametrize(("compiler", "standard"), [("g++", "c++20"), ("clang++", "c++17")])
def test_all_headers_together(compiler, standard, everything):
    command = [tool(compiler), "-xc++", f"-std={standard}", "-isystem", cuda_include()]
    assert not complaints(command, [everything])


def test_all_headers_under_nvcc(everything):
    """nvcc takes seconds a file, so it gets them all at once."""
    command = [tool("nvcc"), "-std=c++17", "-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra"]
    command += [f"-I{INCLUDE}", "-x", "cu", "-c", everything, "-o", everything.with_suffix(".o")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_a_kernel_library_under_nvcc_as_cxx20(everything):
    """nvcc rewrites host code, and checks templates that the other compilers leave for later."""
    kernel = """
    __global__ void Fill(tvm::ffi::TensorAccessor<float, 2> x) { x(threadIdx.x, 0) = x.size(1); }
    enum class Mode { kAll };
    TVM_FFI_REFLECT_ENUM(Mode, "nvcc.Mode", {"all", Mode::kAll});
    void Launch(tvm::ffi::TensorView x, Mode) {
      tvm::ffi::DispatchDType<float>(x.dtype(), [&](auto zero) {
        Fill<<<1, 1>>>(x.accessor<decltype(zero), 2>());
      });
    }
    TVM_FFI_DLL_EXPORT_TYPED_FUNC(launch, Launch);
    """
    everything.write_text(everything.read_text() + kernel)
    command = [tool("nvcc"), "-std=c++20", "-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra"]
    command += [f"-I{INCLUDE}", "-x", "cu", "-c", everything, "-o", everything.with_suffix(".o")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_c_headers_are_c(compiler):
    assert not complaints([tool(compiler), "-xc", "-std=c11", "-pedantic"], C_HEADERS)
