"""Sources written for the peer compile unmodified against our headers, with their own flags."""

import shutil
import subprocess

import pytest
from support import native
from support.external import external, missing

pytestmark = [pytest.mark.client, pytest.mark.tooling]

INCLUDE = native.package() / "include"


def symbols(command, source, tmp_path):
    """Compile the source, check that it used our headers, and return its object's symbols."""
    product, depfile = tmp_path / "object.o", tmp_path / "object.d"
    command = [*command, "-c", source, "-o", product, "-MD", "-MF", depfile]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[:8000]
    assert "/tvm/ffi/impl/" in depfile.read_text()
    return subprocess.run(["nm", product], capture_output=True, text=True, check=True).stdout


def test_xgrammar_bindings(tmp_path):
    root = external("sources") / "xgrammar"
    command = ["c++", "-std=c++17", "-Wall", "-Wextra", "-Werror", "-Wno-unused-parameter"]
    command += ["-Woverloaded-virtual", "-DXGRAMMAR_ENABLE_CPPTRACE=0"]
    command += [f"-I{INCLUDE}", f"-I{root / 'include'}", "-isystem", root / "3rdparty" / "picojson"]
    # The other binding source, python_methods.cc, includes nothing of ours but dlpack.h.
    folder = root / "cpp" / "tvm_ffi"
    subprocess.run([*command, "-fsyntax-only", folder / "python_methods.cc"], check=True)
    assert "U TVMFFITypeRegisterMethod" in symbols(command, folder / "tvm_ffi.cc", tmp_path)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("quantization.cu", "segment_packbits"),
        ("flashinfer_norm_binding.cu", "T __tvm_ffi_rmsnorm"),
    ],
)
def test_flashinfer(name, expected, tmp_path):
    if not shutil.which("nvcc"):
        missing("nvcc is not installed")
    root = external("sources") / "flashinfer"
    command = ["nvcc", "-std=c++17", "-arch=sm_80", "--expt-relaxed-constexpr", f"-I{INCLUDE}"]
    command += [f"-DFLASHINFER_ENABLE_{kind}" for kind in ("F16", "BF16", "FP8_E4M3", "FP8_E5M2")]
    command += [f"-I{root / 'cccl' / part}" for part in ("cub", "libcudacxx/include", "thrust")]
    command += [f"-I{root / part}" for part in ("include", "csrc", "cutlass/include")]
    assert expected in symbols(command, root / "csrc" / name, tmp_path)
