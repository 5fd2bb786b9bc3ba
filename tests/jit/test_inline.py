"""Building from source text, for the CPU and with nvcc."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support import cuda, process
from support.external import external, missing

from tvm_ffi import cpp

pytestmark = pytest.mark.tooling

QUICK = ["-O0"]
DOC = 'A "doc" with \\, ??/ and é.\n");\n#error not code\x017'
KERNEL = """
__global__ void Fill(float* x) { x[threadIdx.x] = 1; }
int64_t offset() { return OFFSET; }
"""


@pytest.fixture
def nvcc(monkeypatch):
    if not shutil.which("nvcc"):
        missing("nvcc is not installed")
    monkeypatch.setenv("TVM_FFI_CUDA_ARCH_LIST", "8.0")


def test_pieces_are_joined_and_functions_exported_with_their_docs():
    numpy = pytest.importorskip("numpy")
    pieces = [
        "\ufeffint64_t twice(int64_t x) { return 2 * x; }\r\n#if 1 // no line end",
        "int64_t length(tvm::ffi::TensorView x) { return x.size(0); }\n#endif",
    ]
    functions = {"twice": DOC, "length": ""}
    module = cpp.load_inline("two", cpp_sources=pieces, functions=functions, extra_cflags=QUICK)
    assert module.twice(21) == 42
    assert module.length(numpy.zeros(5)) == 5
    assert module.get_function_doc("twice") == DOC


def test_a_snippet_gets_whole_standard_headers():
    source = """std::string padded(int64_t x) {
      std::vector<int64_t> both = {x, 7};
      std::ostringstream text;
      text << std::setw(3) << std::ranges::max(both);
      return text.str();
    }"""
    module = cpp.load_inline("padded", cpp_sources=source, functions="padded", extra_cflags=QUICK)
    assert module.padded(42) == " 42"


def test_edited_text_takes_effect_in_a_fixed_directory(tmp_path):
    (tmp_path / "main.cpp").write_text("the user's own file")
    options = {"functions": "value", "build_directory": tmp_path, "extra_cflags": QUICK}
    modules = [
        cpp.load_inline("value", cpp_sources=f"int value() {{ return {n}; }}", **options)
        for n in (1, 2)
    ]
    assert [module.value() for module in modules] == [1, 2]
    assert (tmp_path / "main.cpp").read_text() == "the user's own file"


def test_errors_count_the_lines_of_the_users_text():
    pieces = ["int fine() { return 1; }", "\n\nint bad() { return missing; }"]
    with pytest.raises(RuntimeError) as caught:
        cpp.build_inline("demo", cpp_sources=pieces, functions=["fine", "absent"])
    message = str(caught.value)
    assert re.search(r"demo.cpp_sources\[1\]:3:20: error: .*missing", message)
    assert "int bad() { return missing; }" in message
    assert re.search(r"demo.functions:2:\d+: error: .*absent", message)


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ({"cpp_sources": " "}, ValueError, "sources must be provided"),
        ({"cpp_sources": b"int x;"}, TypeError, "cpp_sources must hold strings, not bytes"),
        ({"functions": "f, f); int g("}, ValueError, "unqualified C\\+\\+ names"),
        ({"functions": {"f": 1}}, TypeError, "The doc of f"),
    ],
)
def test_bad_input_is_named(arguments, kind, message):
    with pytest.raises(kind, match=message):
        cpp.build_inline("bad", **{"cpp_sources": "int f();", **arguments})


def test_text_beyond_ascii_reaches_the_compiler_in_an_ascii_locale():
    done = process.script(
        """
        import tvm_ffi.cpp
        tvm_ffi.cpp.build_inline("x", cpp_sources="// \\u65e5\\n#include <absent.h>")
        """,
        env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
        check=False,
    )
    assert "x.cpp_sources:2:10: fatal error: absent.h" in done.stderr


@pytest.mark.client
def test_what_we_build_runs_on_the_peer():
    path = cpp.build_inline(
        "portable",
        cpp_sources='tvm::ffi::String greet(std::string who) { return "hello, " + who; }',
        functions={"greet": "Greets."},
        extra_cflags=QUICK,
    )
    done = process.script(
        """
        import sys
        sys.modules["torch"] = None
        import tvm_ffi
        module = tvm_ffi.load_module(sys.argv[1])
        print(tvm_ffi.__file__, module.greet("peer"), module.get_function_doc("greet"), sep="\\n")
        """,
        path,
        path=[external("peer")],
    )
    package = external("peer") / "tvm_ffi" / "__init__.py"
    assert done.stdout.splitlines() == [str(package), "hello, peer", "Greets."]


def test_cuda_text_builds_and_loads_without_a_gpu(nvcc, tmp_path):
    folder = tmp_path / "my en-têtes, v2"
    folder.mkdir()
    (folder / "offset.h").write_text("#define OFFSET 5\n")
    options = {
        "cuda_sources": ['#include "offset.h"', KERNEL],
        "functions": "offset",
        "extra_include_paths": [folder],
        "extra_cuda_cflags": QUICK,
    }
    path = Path(cpp.build_inline("kernel", **options))
    inode = path.stat().st_ino
    assert cpp.load_inline("kernel", **options).offset() == 5
    assert path.stat().st_ino == inode
    assert b"sm_80" in path.read_bytes()

    (folder / "offset.h").write_text("#error the header changed\n")
    with pytest.raises(RuntimeError, match="the header changed"):
        cpp.build_inline("kernel", **options)


def test_what_nvcc_cannot_take_is_refused(nvcc, tmp_path, monkeypatch):
    with pytest.raises(ValueError, match=r"nvcc cannot use the path .*\$"):
        cpp.build_inline("kernel", cuda_sources=KERNEL, build_directory=tmp_path / "$HOME")
    monkeypatch.setenv("TVM_FFI_CUDA_ARCH_LIST", "8.0;Hopper")
    with pytest.raises(ValueError, match="Invalid CUDA architecture 'Hopper'"):
        cpp.build_inline("kernel", cuda_sources=KERNEL)


def test_a_host_file_gets_the_cuda_runtime_if_it_includes_our_cuda_headers(nvcc, source, tmp_path):
    source.with_suffix(".h").write_text("int Version(void);\n#define VALUE Version()\n")
    (tmp_path / "host.cc").write_text(
        "#include <tvm/ffi/extra/cuda/base.h>\n"
        'extern "C" int Version() { cudaGetLastError(); return CUDART_VERSION; }\n'
    )
    module = cpp.load("host", sources=[source, tmp_path / "host.cc"], extra_cflags=QUICK)
    assert module.value() >= 12000


def test_cxx_compiles_the_host_code_unless_nvcc_is_given_another(
    nvcc, tmp_path, wrap_compiler, monkeypatch
):
    wrap_compiler("CXX", 'exec g++ -DCHOSEN "$@"')
    monkeypatch.setenv("CXX", f"env '{os.environ['CXX']}' '-DPAIR=1, 2'")
    (tmp_path / "a.cu").write_text(
        "#ifndef CHOSEN\n#error another ran\n#endif\n"
        "int pair[] = {PAIR};\nstatic_assert(sizeof pair == 8);\n"
    )
    cpp.build("a", sources=tmp_path / "a.cu")
    with pytest.raises(RuntimeError, match="another ran"):
        cpp.build("a", sources=tmp_path / "a.cu", extra_cuda_cflags="-ccbin g++")


def test_nvcc_serves_no_old_header_and_its_toolkit_has_one_entry(nvcc, tmp_path, monkeypatch):
    (tmp_path / "a.cu").write_text("#if __has_include(<new.h>)\n#error seen\n#endif\n")
    options = {"sources": tmp_path / "a.cu", "extra_include_paths": tmp_path / "later"}
    built = cpp.build("a", **options)
    (tmp_path / "toolkit").symlink_to(cuda.HOME)
    monkeypatch.setenv("CUDA_HOME", str(tmp_path / "toolkit"))
    monkeypatch.setenv("TVM_FFI_DISABLE_JIT", "1")
    assert cpp.build("a", **options) == built
    (tmp_path / "later").mkdir()
    (tmp_path / "later/new.h").touch()
    with pytest.raises(RuntimeError, match=r"later/new\.h has appeared"):
        cpp.build("a", **options)
