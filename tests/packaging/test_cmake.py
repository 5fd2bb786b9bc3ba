"""The CMake package, used as projects written for the peer use it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import process
from support.external import missing

from tvm_ffi import libinfo

pytestmark = pytest.mark.tooling

SOURCE = """
#include <tvm/ffi/reflection/registry.h>
TVM_FFI_STATIC_INIT_BLOCK() {
  tvm::ffi::reflection::GlobalDef().def("demo.twice", [](int64_t x) { return 2 * x; });
}
"""


def cmake(*arguments):
    if not shutil.which("cmake"):
        missing("cmake is not installed")
    done = subprocess.run(["cmake", *arguments], capture_output=True, text=True)
    return done.returncode, " ".join((done.stdout + done.stderr).split())


def configure(folder, body, languages="CXX", package=None):
    header = f"cmake_minimum_required(VERSION 3.18)\nproject(demo {languages})\n"
    (folder / "CMakeLists.txt").write_text(header + body)
    return cmake(
        *("-S", folder, "-B", folder / "build"),
        f"-DPython_EXECUTABLE={sys.executable}",
        f"-Dtvm_ffi_ROOT={package or libinfo.find_cmake_path()}",
    )


def test_a_project_builds_gets_its_blocks_filled_and_installs(tmp_path):
    folder = tmp_path / "my projét"
    (folder / "python").mkdir(parents=True)
    (folder / "demo.cc").write_text(SOURCE)
    status, output = configure(
        folder,
        """
        find_package(tvm_ffi 0.1.11 CONFIG REQUIRED)
        add_library(demo_lib SHARED demo.cc)
        tvm_ffi_configure_target(demo_lib STUB_DIR ./python STUB_INIT ON STUB_PKG demo)
        tvm_ffi_hide_static_linked_lib_symbols(demo_lib)
        target_link_libraries(demo_lib PRIVATE tvm_ffi::header tvm_ffi::shared)
        install(TARGETS demo_lib DESTINATION demo)
        tvm_ffi_install(demo_lib DESTINATION demo)
        """,
    )
    assert status == 0, output
    status, output = cmake("--build", folder / "build")
    assert status == 0, output
    assert cmake("--install", folder / "build", "--prefix", folder / "python")[0] == 0
    done = process.script("import demo; print(demo.twice(21))", path=[folder / "python"])
    assert done.stdout == "42\n"


def test_the_package_can_be_moved_and_found_twice(tmp_path):
    moved = tmp_path / "site packages" / "tvm_ffi"
    shutil.copytree(Path(libinfo.find_source_path(), "share"), moved / "share")
    status, output = configure(
        tmp_path,
        """
        find_package(tvm_ffi CONFIG REQUIRED)
        find_package(tvm_ffi CONFIG REQUIRED)
        get_target_property(folder tvm_ffi::header INTERFACE_INCLUDE_DIRECTORIES)
        message("<${folder}>")
        """,
        "NONE",
        package=moved.parent,
    )
    assert status == 0, output
    assert f"<{moved / 'include'}>" in output


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("tvm_ffi_configure_target(absent)", "'absent' is not a target"),
        ("tvm_ffi_configure_target(demo STUBS_DIR python)", "unknown arguments: STUBS_DIR python"),
        ("tvm_ffi_configure_target(demo STUB_INIT ON)", "STUB_INIT needs STUB_DIR"),
        ("tvm_ffi_configure_target(demo STUB_DIR . STUB_PKG p)", "need STUB_INIT ON"),
        ("tvm_ffi_generate_stubs(demo)", "OUT must name"),
        ("find_package(tvm_ffi 0.2 CONFIG REQUIRED)", "version: 0.1.16"),
    ],
)
def test_a_wrong_call_is_explained(tmp_path, call, message):
    body = f"find_package(tvm_ffi CONFIG REQUIRED)\nadd_library(demo INTERFACE)\n{call}\n"
    status, output = configure(tmp_path, body, "NONE")
    assert status != 0
    assert message in output


def test_libraries_are_made_from_an_object_library(tmp_path):
    (tmp_path / "demo.cc").write_text("int Answer() { return 42; }")
    body = """
        find_package(tvm_ffi CONFIG REQUIRED)
        add_library(objects OBJECT demo.cc)
        tvm_ffi_add_target_from_obj(demo objects)
    """
    status, output = configure(tmp_path, body)
    assert status == 0, output
    status, output = cmake("--build", tmp_path / "build")
    assert status == 0, output
    made = {path.name for path in (tmp_path / "build" / "lib").iterdir()}
    assert made == {"libdemo.so", "libdemo_static.a", "libdemo_testing.so"}


def test_a_strict_cxx17_project_links_with_lto_as_xgrammar_does(tmp_path):
    declaration = "#include <string>\n#include <variant>\nstd::variant<std::string, int> Make()"
    (tmp_path / "core.cc").write_text(declaration + " { return 1; }")
    (tmp_path / "demo.cc").write_text(declaration + ";\nint Kind() { return Make().index(); }")
    body = """
        set(CMAKE_CXX_STANDARD 17)
        set(CMAKE_CXX_FLAGS "-Wall -Werror -O2 -fPIC -flto")
        find_package(tvm_ffi CONFIG REQUIRED)
        add_library(core STATIC core.cc)
        add_library(demo SHARED demo.cc)
        target_link_libraries(demo PRIVATE core tvm_ffi::header)
    """
    status, output = configure(tmp_path, body)
    assert status == 0, output
    status, output = cmake("--build", tmp_path / "build")
    assert status == 0, output
