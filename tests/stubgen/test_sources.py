"""`--sources`: alone, and beside a library."""

import ast
import shutil
import zlib
from pathlib import Path

import pytest
from support import native, stubs
from support.process import script
from support.synthetic import function, signature

pytestmark = pytest.mark.tooling

SOURCES = Path(__file__).with_name("sources")
EXPORT = "TVM_FFI_DLL_EXPORT_TYPED_FUNC"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    # The digest of all the sources is among the flags, so that a change builds it again.
    text = "".join(file.read_text() for file in sorted(SOURCES.rglob("*.[ch]*")))
    flags = [f"-I{SOURCES / 'include'}", f"-DDIGEST={zlib.crc32(text.encode())}"]
    return shutil.copy(native.build(SOURCES / "whole.cc", flags=flags), folder / "libkernels.so")


@pytest.fixture(scope="module")
def typed(library):
    """An import root with `sources`, from the sources alone, and `both`."""
    stubs.gen("--sources", SOURCES, cwd=library.parent)
    stubs.gen("--lib", library, "--sources", SOURCES, "--package", "both", cwd=library.parent)
    return library.parent


def definitions(stub):
    """Map each name to the heads of its overloads, and to its doc."""
    heads, docs = {}, {}
    for node in ast.walk(ast.parse(stub.read_bytes())):
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            docs.setdefault(node.name, ast.get_docstring(node))
        if isinstance(node, ast.FunctionDef) and node.name not in ("load", "__getattr__"):
            head = f"({ast.unparse(node.args)}) -> {ast.unparse(node.returns)}"
            heads.setdefault(node.name, []).append(head)
    return heads, docs


def alone(tmp_path, files, *args, **options):
    for name, text in files.items():
        (file := tmp_path / "c" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode() if isinstance(text, str) else text)
    return stubs.gen("--sources", "c", "--out", "out", *args, cwd=tmp_path, **options)


def test_the_sources_alone_give_the_types_of_the_library(typed):
    read, docs = definitions(typed / "sources/src/kernels.pyi")
    assert read == definitions(typed / "both/kernels/_ffi_module.pyi")[0]
    assert len(read) == 11 and "Any" not in str(read["containers"])
    assert read["pack"] == [
        "(x: TensorLike, order: StrLike | bytes | bytearray, y: TensorLike, /) -> None"
    ]
    assert read["run_inner"] == ["(hidden: IntLike, /) -> int"]
    assert read["kind_"] == ["(value: FloatLike, /) -> float"]
    assert docs["pack"] == (
        "Packs the bits.\n:param order: Which end comes first.\n\n"
        "Defined in `sources/src/registry.cc`, as `lib::Pack`."
    )
    assert docs["text"].startswith('Joins "all" three.\n\nDefined in `sources/src/kernels.cc`')


def test_load_types_a_module_that_anyone_built(typed, library):
    source = """
        import sys, pytest, tvm_ffi
        from sources.src.kernels import KernelsModule, load
        module = load(tvm_ffi.load_module(sys.argv[1]))
        assert isinstance(module, KernelsModule) and module.kind == "library"
        assert module.negate(2) == -2 and module.kind_(2) == 6 and load(sys.argv[1]).run_inner(1)
        with pytest.raises(ValueError, match="none of the exports of sources/src/kernels.cc"):
            load(tvm_ffi.system_lib())
    """
    script(source, library, path=[typed])


def test_a_library_gains_names_docs_and_places(typed):
    heads, docs = definitions(typed / "both/lib/_ffi_api.pyi")
    assert heads["area"] == ["(width: FloatLike, height: FloatLike, /) -> float"]
    assert heads["add"] == ["(from_: IntLike, to: IntLike, /) -> int"]
    assert heads["shift"] == ["(self: Point, by: FloatLike, /) -> float"]
    assert docs["area"].split("\n\n") == [
        "Multiplies the sides.",
        "Defined in `sources/src/registry.cc`, as `lib::Area`.",
    ]
    assert docs["add"] == "Adds up.\n\nDefined in `sources/src/registry.cc`."
    heads, docs = definitions(typed / "both/lib/_ffi_types.pyi")
    assert heads["__init__"] == ["(self, across: FloatLike, up: FloatLike, /) -> None"]
    assert heads["shift"] == ["(self, by: FloatLike, /) -> float"]
    assert heads["scaled"] == ["(self, factor: FloatLike, /) -> float"]
    assert heads["twice"] == ["(count: IntLike, /) -> int"]
    assert {name: docs[name].split("\n")[0] for name in ("Point", "x", "y", "shift", "twice")} == {
        "Point": "A point in the plane.",
        "x": "The first coordinate.",
        "y": "The second.",
        "shift": "Moves it along the first axis.",
        "twice": "The library's own doc.",
    }
    assert docs["y"].endswith("`sources/include/lib/api.h`, as `lib::PointObj::y`.")


def test_blocks_gain_them_too(library, tmp_path):
    (file := tmp_path / "api.py").write_text(
        "# tvm-ffi-stubgen(begin): global/lib\n# tvm-ffi-stubgen(end)\n"
    )
    stubs.cli(file, "--dlls", library, "--sources", SOURCES)
    assert "def area(width: FloatLike, height: FloatLike, /)" in file.read_text()


def test_the_registry_decides_and_other_sources_name_nothing(tmp_path):
    records = [function(f"p.{name}", signature("int", "int")) for name in "abcd"]
    stubs.library(tmp_path / "libp.so", records)
    text = """void Register() { refl::GlobalDef()
        .def("p.a", [](Wrapped count) {}).def("p.b", [](ffi::String text) {})
        .def("p.c", [](int one, int two) {}); }"""
    summary = alone(tmp_path, {"p.cc": text}, "--lib", "libp.so").stdout
    assert "3 not found in the sources: p.b, p.c, p.d" in summary
    heads = definitions(tmp_path / "out/p/_ffi_api.pyi")[0]
    assert heads["a"] == ["(count: IntLike, /) -> int"] and heads["b"] == [
        "(_0: IntLike, /) -> int"
    ]


def test_exports_without_metadata_take_their_types_from_the_sources(tmp_path):
    text = (
        f"#include <tvm/ffi/function.h>\nint Twice(int n) {{ return 2 * n; }}\n{EXPORT}(f, Twice);"
    )
    (source := tmp_path / "bare.cc").write_text(text)
    bare = native.build(source, flags=["-DTVM_FFI_DLL_EXPORT_INCLUDE_METADATA=0"])
    other = f"void F(double x); {EXPORT}(f, F); {EXPORT}(g, F);"
    alone(tmp_path, {"bare.cc": text, "other.cc": other}, "--lib", bare)
    assert definitions(tmp_path / "out/bare/_ffi_module.pyi")[0] == {
        "f": ["(n: IntLike, /) -> int"]
    }


UNSURE = f"""
#include "missing.h"
namespace cute {{ struct Tensor {{}}; }}
struct String {{}};
using Loop = Loop;
#ifdef WIDE
using Real = double;
void Either(int a);
#else
using Real = int;
void Either(int a, int b);
#endif
void Odd(Tensor t, String s, Real r, Array<Mine> m, Loop l, torch::Tensor other);
void Open(int a, bool b MORE_PARAMS EVEN_MORE);
__global__ void __launch_bounds__(128) Kernel(float* __restrict__ p) {{}}
void Launch(TensorView x) {{ Kernel<<<1, 128, 0, stream>>>(nullptr); }}
{EXPORT}(odd, Odd); {EXPORT}(either, Either); {EXPORT}(open, Open);
{EXPORT}(launch, Launch); {EXPORT}(lost, Nowhere); {EXPORT}(inferred, [](int n) {{ return n; }});
#define MORE(name) {EXPORT}(name, Launch)
MORE(hidden);
"""


def test_what_is_not_resolved_is_any_and_counted(tmp_path):
    summary = alone(tmp_path, {"k.cu": UNSURE}).stdout
    stub = tmp_path / "out/c/k.pyi"
    assert {name: head for name, (head,) in definitions(stub)[0].items()} == {
        "odd": "(t: TensorLike, s: Any, r: Any, m: ListLike[Any], l: Any, other: Any, /) -> None",
        "either": "(*args: Any) -> Any",
        "open": "(a: IntLike, b: BoolLike, /, *args: object) -> None",
        "launch": "(x: TensorLike, /) -> None",
        "lost": "(*args: Any) -> Any",
        "inferred": "(n: IntLike, /) -> Any",
    }
    assert "__getattr__" not in stub.read_text()
    for words in [
        "2 partly typed, as a C++ type is not resolved: c/k.cu:inferred, c/k.cu:odd",
        "1 partly typed, as a macro stands for the last parameters",
        "1 untyped: its declaration was not found: c.k.lost",
        "1 untyped: its declarations differ: c.k.either",
        "1 with exports that a macro makes",
    ]:
        assert words in summary


GOOD = f'// Größe """ \\N.\nvoid F(int size);\n{EXPORT}(f, F);\n'


def test_a_file_that_does_not_parse_is_named_and_skipped(tmp_path):
    files = {
        "good.cc": GOOD,
        "open brace.cc": f"void F(int size) {{ if (size) {{\n{EXPORT}(f, F);",
        "noise.cc": bytes(range(128, 256)) + f"\n{EXPORT}(".encode(),
        "deep.cc": "namespace a {" * 5000 + GOOD + "}" * 5000,
    }
    warnings = alone(tmp_path, files).stderr
    assert all(f"c/{name} does not parse" in warnings for name in files.keys() - {"good.cc"})
    assert [file.name for file in (tmp_path / "out").rglob("*.pyi")] == ["good.pyi"]


def test_bodies_that_the_grammar_cannot_read_hide_nothing(tmp_path):
    text = f"""namespace a {{
    void Launch(int size) {{
    #if WIDE
      for (int i : Range(size)) {{
    #else
      if (unsigned(size) < N) {{
    #endif
        DISPATCH(size, T, {{ asm volatile("}}" ::: "memory"); @ }});
      }}
    }}
    }}
    {EXPORT}(launch, a::Launch);"""
    alone(tmp_path, {"k.cu": text})
    assert definitions(tmp_path / "out/c/k.pyi")[0] == {"launch": ["(size: IntLike, /) -> None"]}


def test_moved_lines_and_a_windows_checkout_are_no_drift(tmp_path):
    alone(tmp_path, {"k.cc": GOOD})
    assert definitions(tmp_path / "out/c/k.pyi")[1]["f"].startswith('Größe """ \\N.')
    moved = "\ufeff" + ("// Copyright 2026\n\nint other;\n\n" + GOOD).replace("\n", "\r\n")
    alone(tmp_path, {"k.cc": moved}, "--check")
    report = alone(tmp_path, {"k.cc": GOOD.replace("int", "ffi::String")}, "--check", status=1)
    assert "breaking: c.k.KModule.f: parameter 1 was int, is str" in report.stdout


def test_each_file_gets_a_module_and_left_overs_go(tmp_path):
    names = ["a.cc", "a.cu", "b.cc", "b/class.cc", "3d kérnels/x-y.cu"]
    alone(tmp_path, dict.fromkeys(names, GOOD), "--package", "app.ffi", "--portable")
    modules = ["a_cc", "a_cu", "b_cc", "b.class_", "_3d_k_rnels.x_y"]
    script("\n".join(f"from app.ffi.c.{m} import load" for m in modules), path=[tmp_path / "out"])
    shutil.rmtree(tmp_path / "c/b")
    alone(tmp_path, {}, "--package", "app.ffi", "--portable")
    assert sorted(path.name for path in (tmp_path / "out/app/ffi/c").glob("b*")) == [
        "b.py",
        "b.pyi",
    ]


def test_settings_and_overrides(tmp_path):
    alone(tmp_path, {"k.cc": UNSURE})
    (tmp_path / "pyproject.toml").write_text(
        '[tool.tvm-ffi.stubgen]\nsources = "c"\nout = "out"\noverrides."k.odd".types.s = "str"'
    )
    stubs.gen(cwd=tmp_path)
    assert "s: StrLike" in (tmp_path / "out/c/k.pyi").read_text()


@pytest.mark.parametrize(
    ("files", "words"),
    [({}, "c are not a folder"), ({"k.cc": "int x;"}, "the sources have no exports")],
)
def test_nothing_to_read_is_an_error(tmp_path, files, words):
    assert words in alone(tmp_path, files, status=2).stderr


def test_without_the_extra_the_error_names_it(tmp_path):
    source = """
        import sys
        sys.modules["tree_sitter_cpp"] = None
        from tvm_ffi.stub import gen
        sys.exit(gen.main(["--sources", "."]))
    """
    done = script(source, check=False)
    assert done.returncode == 2 and "tvm-ffi-typed[sources]" in done.stderr
