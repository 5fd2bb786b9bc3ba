"""Building from files: arguments, flags, errors and progress."""

import logging
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.external import missing

from tvm_ffi import cpp

pytestmark = pytest.mark.tooling


def test_the_library_is_named_and_placed_as_asked(source, cache, tmp_path):
    default = Path(cpp.build("value", cpp_files=[str(source)]))
    assert (default.name, default.parent.parent) == ("value.so", cache)
    chosen = cpp.build("value", sources=source, build_directory=tmp_path / "b", output="libv.so")
    assert chosen == str(tmp_path / "b" / "libv.so")
    outside = tmp_path / "new" / "v.so"
    assert cpp.build("value", sources=source, output=outside) == str(outside)
    assert outside.read_bytes().startswith(b"\x7fELF")


def test_several_sources_become_one_object_that_can_be_linked(source, tmp_path):
    source.with_suffix(".h").write_text("int Read(void);\n#define VALUE Read()\n")
    (tmp_path / "read.cc").write_text('extern "C" int Read() { return 7; }\n')
    both = cpp.build("both", sources=[source, tmp_path / "read.cc"], output="both.o")
    assert cpp.load("value", sources=both).value() == 7


def test_relative_paths_start_at_the_working_directory(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("include").mkdir()
    Path("value.h").rename("include/value.h")
    module = cpp.load("v", sources="value.c", extra_include_paths="include", build_directory="b")
    assert module.value() == 1


def test_a_source_as_windows_saves_it(source):
    source.write_bytes(b"\xef\xbb\xbf" + source.read_bytes().replace(b"\n", b"\r\n"))
    assert cpp.load("value", sources=source).value() == 1


def test_flags_are_split_but_not_expanded(source, tmp_path):
    folder = tmp_path / "my headers"
    folder.mkdir()
    source.with_suffix(".h").unlink()
    (folder / "value.h").write_text("#define VALUE (A + B + sizeof TEXT)\n")
    flags = ["-DA=100 -DB=20", """'-DTEXT="$(id);`x`"'""", f"-I{folder}", "-std=c++17"]
    module = cpp.load("value", sources=source, extra_cflags=flags)
    assert module.value() == 120 + len("$(id);`x`") + 1


def test_clang_can_be_the_compiler(source, monkeypatch):
    if not shutil.which("clang"):
        missing("clang is not installed")
    monkeypatch.setenv("CC", "clang -DUNUSED")
    monkeypatch.setenv("CXX", "clang++")
    assert cpp.load("value", sources=source, extra_cflags="-std=c++17").value() == 1


def test_every_file_that_fails_is_reported_with_its_line(tmp_path):
    for name in ("one", "two"):
        (tmp_path / f"{name}.c").write_text(f"int fine;\nint bad = missing_{name};\n")
    with pytest.raises(RuntimeError) as caught:
        cpp.build("bad", sources=[tmp_path / "one.c", tmp_path / "two.c"])
    for name in ("one", "two"):
        assert f"{tmp_path / name}.c:2:11: error" in str(caught.value)
        assert f"int bad = missing_{name};" in str(caught.value)


@pytest.mark.parametrize(
    ("arguments", "variables", "kind", "message"),
    [
        ({"sources": []}, {}, ValueError, "sources must be provided"),
        ({"sources": "absent.cc"}, {}, FileNotFoundError, "absent.cc"),
        ({"name": "../up"}, {}, ValueError, "file name"),
        ({"name": None}, {}, TypeError, "name must be a string"),
        ({"extra_cflags": [3]}, {}, TypeError, "extra_cflags must hold strings"),
        ({"extra_cflags": ["-DA='"]}, {}, ValueError, "Cannot split the flag"),
        ({"extra_ldflags": ["-lno_such"]}, {}, RuntimeError, "(?s)linking value.so.*no_such"),
        ({"backend": "metal"}, {}, ValueError, "Invalid backend: metal"),
        ({}, {"CC": "no-such-cc"}, RuntimeError, "Cannot find the compiler no-such-cc"),
        ({}, {"MAX_JOBS": "many"}, ValueError, "MAX_JOBS"),
    ],
)
def test_bad_input_is_named(source, monkeypatch, arguments, variables, kind, message):
    for variable, value in variables.items():
        monkeypatch.setenv(variable, value)
    with pytest.raises(kind, match=message):
        cpp.build(**{"name": "value", "sources": source, **arguments})


def test_warnings_are_logged_on_request(source, monkeypatch, caplog):
    source.with_suffix(".h").write_text("#warning mind this\n#define VALUE 1\n")
    monkeypatch.setenv("TVM_FFI_CPP_EXTENSION_LOG_BUILD", "1")
    with caplog.at_level(logging.INFO, "tvm_ffi.cpp.extension"):
        cpp.build("value", sources=source)
    assert "mind this" in caplog.text


def test_a_long_build_shows_progress_on_a_terminal_only(source, tmp_path, wrap_compiler, capfd):
    release = tmp_path / "release"
    wait = f"for i in $(seq 1200); do [ -e '{release}' ] || sleep 0.05; done"
    wrap_compiler("CC", f'case "$*" in *value.c*) sleep 1.3; {wait};; esac; exec cc "$@"')
    ours, theirs = pty.openpty()
    code = "import sys, tvm_ffi.cpp as c; c.build('slow', sources=sys.argv[1])"
    with subprocess.Popen([sys.executable, "-c", code, source], stderr=theirs) as child:
        os.close(theirs)
        shown = os.read(ours, 1000).decode()
        release.touch()
    os.close(ours)
    assert child.returncode == 0
    assert "Building slow [0/2]" in shown
    assert "compiling value.c" in shown

    cpp.build("quiet", sources=source)
    assert capfd.readouterr() == ("", "")


def test_a_ninja_file_of_ones_own(tmp_path):
    if not shutil.which("ninja"):
        missing("ninja is not installed")
    rules = "rule copy\n  command = cp $in $out\nbuild output: copy input\n"
    (tmp_path / "build.ninja").write_text(rules)
    with pytest.raises(RuntimeError, match=r"(?s)ninja exited with status 1.*'input'"):
        cpp.extension.build_ninja(tmp_path)
    (tmp_path / "input").write_text("text")
    cpp.extension.build_ninja(tmp_path)
    assert (tmp_path / "output").read_text() == "text"


def test_dtype_names(monkeypatch):
    numpy = pytest.importorskip("numpy")
    assert cpp.to_cpp_dtype("torch.float64") == "double"
    assert cpp.to_cpp_dtype(numpy.dtype("uint16")) == "uint16_t"
    for backend, name in (("cuda", "__nv_bfloat16"), ("hip", "__hip_bfloat16")):
        monkeypatch.setenv("TVM_FFI_GPU_BACKEND", backend)
        assert cpp.to_cpp_dtype("bfloat16") == name
    with pytest.raises(ValueError, match="Unsupported dtype string: int3"):
        cpp.to_cpp_dtype("int3")


@pytest.mark.parametrize("name", ["k" * 252, "é" * 126])
def test_the_longest_name_that_a_file_can_have(source, name):
    assert Path(cpp.build(name, sources=source)).name == f"{name}.so"
    assert cpp.build_inline(name, cpp_sources="int x;", extra_cflags="-O0").endswith(f"{name}.so")


@pytest.mark.parametrize("victim", ["driver", "cc1"])
def test_a_killed_compiler_gets_advice_on_memory(source, tmp_path, wrap_compiler, victim):
    wrap_compiler("CC", "kill -9 $$" if victim == "driver" else f'exec gcc -B{tmp_path} "$@"')
    (tmp_path / "cc1").write_text("#!/bin/sh\nkill -9 $$\n")
    (tmp_path / "cc1").chmod(0o755)
    with pytest.raises(RuntimeError, match=r"out of memory.*MAX_JOBS"):
        cpp.build("value", sources=source)
