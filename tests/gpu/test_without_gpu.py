"""What the launcher does before it needs a GPU, and when it finds none."""

import struct
import subprocess
import traceback

import pytest
from support import cuda, native, process
from support.external import external

from tvm_ffi.cpp.fatbin import FatbinBuilder

pytestmark = pytest.mark.tooling


def test_a_library_does_not_depend_on_the_driver(launcher_path):
    done = subprocess.run(["readelf", "-d", launcher_path], capture_output=True, text=True)
    assert "libtvm_ffi.so" in done.stdout
    assert "libcuda.so" not in done.stdout


def test_each_entry_point_reports_that_there_is_no_gpu(launcher_path):
    script = """
        import sys, tvm_ffi
        library = tvm_ffi.load_module(sys.argv[1])
        for name, *args in [
            ("kernel", b".version 7.0", "any"), ("seven",), ("seven",),
            ("device_under_guard", 0), ("shared_memory_limit", 0),
        ]:
            try:
                library[name](*args)
            except RuntimeError as error:
                print(error)
    """
    done = process.script(script, launcher_path, env={"CUDA_VISIBLE_DEVICES": ""})
    reason = "no CUDA-capable device" if cuda.driver() else "no NVIDIA driver was found"
    assert [reason in line for line in done.stdout.splitlines()] == [True] * 5, done.stdout


def test_an_error_points_at_the_check_that_failed(launcher):
    with pytest.raises(
        RuntimeError, match=r"^CUDA (Runtime|Driver) Error: \w+ \(\d+\): "
    ) as caught:
        launcher.shared_memory_limit(10_000)
    assert "SharedMemoryLimit" in "".join(traceback.format_tb(caught.tb))


def test_a_truncated_image_never_reaches_the_driver(launcher, cubin):
    with FatbinBuilder() as builder:
        builder.add_cubin(cubin, 90)
        fat = bytes(builder)
    for kind, image in (("CUBIN", cubin), ("fat binary", fat)):
        for size in (4, 15, 64, len(image) // 2, len(image) - 1):
            with pytest.raises(ValueError, match=f"The {kind} is truncated: it has {size} bytes"):
                launcher.kernel(image[:size], "add_one")
    with pytest.raises(ValueError, match="truncated"):
        launcher.kernel(fat[:8] + struct.pack("<Q", 2**64 - 1) + fat[16:], "add_one")
    with pytest.raises(ValueError, match="truncated: it has 6 bytes"):
        launcher.broken()
    with pytest.raises(ValueError, match="The CUDA image is empty"):
        launcher.kernel(b"", "add_one")


@pytest.mark.client
@pytest.mark.parametrize("driver_api", [0, 1])
def test_a_launcher_of_flashinfer_compiles_unmodified(driver_api):
    cuda.need_toolkit()
    root = external("sources") / "flashinfer"
    (source,) = root.glob("csrc/cake_fmha/*/generated/*/*paged_decode_fallback_binding.cpp")
    folders = [native.package() / "include", root / "csrc", root / "include", *source.parents[:4]]
    command = ["c++", "-std=c++17", "-fsyntax-only", *cuda.INCLUDE, source]
    command += [f"-I{folder}" for folder in folders]
    command += [
        f"-DTVM_FFI_CUBIN_LAUNCHER_USE_DRIVER_API={driver_api}",
        "-DCAKE_RO_MODULE_IDENT=it",
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
