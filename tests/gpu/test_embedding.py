"""Each way to embed an image, checked by reading the bytes back from the linked library."""

import ctypes
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from support import cuda, native, process

import tvm_ffi.cpp
from tvm_ffi.utils.embed_cubin import embed_cubin

pytestmark = pytest.mark.tooling

HERE = Path(__file__).parent
AWKWARD = b'\x0012")asm"\\\n\r/*' + bytes(range(256)) + random.Random(0).randbytes(5000)


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def read_image(library, reader):
    start = ctypes.c_void_p()
    size = ctypes.CDLL(str(library))[reader](ctypes.byref(start))
    assert start.value % 16 == 0
    return ctypes.string_at(start, size)


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "noyaux à moi"
    path.mkdir()
    (path / "image.bin").write_bytes(AWKWARD)
    return path


def reader_object(folder, reader):
    path = folder / f"{reader}.o"
    run("cc", "-c", "-fPIC", f"-DREADER={reader}", HERE / "image_reader.c", "-o", path)
    return path


def command_line(folder, **changes):
    options = {"input-obj": "first.o", "output-obj": "out/new.o", "cubin": "image.bin"}
    options |= {"name": "kernels", **changes}
    flags = [f"--{key}={value}" for key, value in options.items()]
    return process.python("-m", "tvm_ffi.utils.embed_cubin", *flags, cwd=folder, check=False)


def test_objects_of_one_library_keep_their_own_images(folder):
    reader_object(folder, "first")
    done = command_line(folder)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    second = reader_object(folder, "second")
    (folder / "other.bin").write_bytes(b"other")
    embed_cubin(folder / "other.bin", second, second, "kernels")

    library = folder / "both.so"
    run("cc", "-shared", "-Wl,--fatal-warnings", folder / "out" / "new.o", second, "-o", library)
    assert read_image(library, "first") == AWKWARD
    assert read_image(library, "second") == b"other"
    assert "cubin" not in run("nm", "--dynamic", library)
    assert "RWE" not in run("readelf", "--segments", "--wide", library)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"cubin": "absent.bin"}, "No such file or directory: 'absent.bin'"),
        ({"cubin": "empty.bin"}, "The CUBIN 'kernels' is empty"),
        ({"input-obj": "absent.o"}, "absent.o"),
        ({"input-obj": "image.bin"}, "file format not recognized"),
        ({"name": "kernel"}, "uses no CUBIN named 'kernel', only: kernels"),
        ({"name": "a\n.byte 0"}, "cannot name an embedded CUBIN"),
    ],
)
def test_a_failure_names_its_cause_and_keeps_the_old_output(folder, changes, message):
    reader_object(folder, "first")
    (folder / "empty.bin").touch()
    (folder / "old.o").write_text("old")
    done = command_line(folder, **changes, **{"output-obj": "old.o"})
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert (folder / "old.o").read_text() == "old"


INLINE = """
#include <tvm/ffi/extra/cuda/cubin_launcher.h>
TVM_FFI_EMBED_CUBIN(kernels);
tvm::ffi::Bytes image() {
  const char* start = __tvm_ffi__cubin_kernels;
  return tvm::ffi::Bytes(start, __tvm_ffi__cubin_kernels_end - start);
}
void find(tvm::ffi::String name) { TVM_FFI_EMBED_CUBIN_GET_KERNEL(kernels, name.c_str()); }
"""


def load_inline(folder, images):
    cuda.need_toolkit()
    return tvm_ffi.cpp.load_inline(
        "inline",
        cpp_sources=INLINE,
        functions=["image", "find"],
        embed_cubin=images,
        extra_cflags=["-O0", "-Wall", "-Wextra", "-Werror"],
        build_directory=folder,
    )


def test_load_inline_follows_the_image(folder, cubin):
    first = load_inline(folder, {"kernels": AWKWARD})
    second = load_inline(folder, {"kernels": cubin[:-1]})
    assert (first.image(), second.image()) == (AWKWARD, cubin[:-1])
    with pytest.raises(ValueError, match="The CUBIN is truncated"):
        second.find("add_one")
    with pytest.raises(RuntimeError, match=r"undefined reference to .__tvm_ffi__cubin_kernels"):
        load_inline(folder, {"misspelt": cubin})
    with pytest.raises(TypeError, match="'kernels' must be bytes, not str"):
        load_inline(folder, {"kernels": "kernel.cubin"})


@pytest.mark.gpu
def test_libraries_that_use_one_name_launch_their_own_kernels(folder, image):
    other = tvm_ffi.cpp.nvrtc.nvrtc_compile('extern "C" __global__ void other() {}')
    first, second = (load_inline(folder, {"kernels": code}) for code in (image, other))
    first.find("add_one")
    second.find("other")
    with pytest.raises(RuntimeError, match="the kernel `add_one`"):
        second.find("add_one")


PROJECT = """
cmake_minimum_required(VERSION 3.20)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CUDA_ARCHITECTURES 90)
project(images LANGUAGES C CXX CUDA)
find_package(tvm_ffi CONFIG REQUIRED)

add_tvm_ffi_cubin(one CUDA kernels.cu)
set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
add_tvm_ffi_fatbin(many CUDA kernels.cu)

foreach(reader from_file from_cubin)
  add_library(${reader} STATIC image_reader.c)
  target_compile_definitions(${reader} PRIVATE READER=${reader})
endforeach()
tvm_ffi_embed_bin_into(from_file SYMBOL kernels BIN image.bin)
tvm_ffi_embed_bin_into(from_cubin SYMBOL kernels BIN one)

add_library(images SHARED image_reader.c)
target_compile_definitions(images PRIVATE READER=from_fatbin)
target_link_libraries(images PRIVATE -Wl,-ufrom_file,-ufrom_cubin from_file from_cubin)
tvm_ffi_embed_bin_into(images SYMBOL kernels BIN "$<TARGET_OBJECTS:many>")
"""


def test_cmake_compiles_embeds_and_rebuilds(folder):
    cuda.need_toolkit()
    (folder / "CMakeLists.txt").write_text(PROJECT)
    for name in ("kernels.cu", "image_reader.c"):
        shutil.copy(HERE / name, folder)
    build = folder / "build"
    run("cmake", "-S", folder, "-B", build, f"-Dtvm_ffi_ROOT={native.package()}")
    run("cmake", "--build", build)

    library = shutil.copy(build / "libimages.so", folder / "before.so")
    assert read_image(library, "from_file") == AWKWARD
    cubin, fat = read_image(library, "from_cubin"), read_image(library, "from_fatbin")
    assert cubin == (build / "kernels.cubin").read_bytes()
    assert "sm_90" in cuda.cuobjdump(cubin, "--list-elf")
    assert fat == (build / "kernels.fatbin").read_bytes()
    assert sorted(cuda.entries(fat)) == [("elf", "sm_80"), ("elf", "sm_90"), ("ptx", "sm_90")]

    (folder / "image.bin").write_bytes(b"edited")
    with (folder / "kernels.cu").open("a") as file:
        file.write('extern "C" __global__ void added_later() {}\n')
    run("cmake", "--build", build)
    assert read_image(build / "libimages.so", "from_file") == b"edited"
    assert b"added_later" in read_image(build / "libimages.so", "from_fatbin")
    assert b"added_later" in read_image(build / "libimages.so", "from_cubin")
