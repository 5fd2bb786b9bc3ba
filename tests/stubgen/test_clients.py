"""The generator on XGrammar and Apache TVM."""

import shutil

import pytest
from support import stubs
from support.external import external
from support.process import script

pytestmark = [pytest.mark.client, pytest.mark.tooling]

IMPORT_ALL = """
    import importlib, pathlib
    for file in pathlib.Path().rglob("*.py"):
        importlib.import_module(".".join(file.with_suffix("").parts).removesuffix(".__init__"))
"""

# The calls of constructors in XGrammar's own Python code.
XGRAMMAR_USES = """\
from typed.xgrammar import tvm_ffi_binding as core
info = core.TokenizerInfo([b"a", b"b", b"</s>"], 0, None, [2], False)
compiler = core.GrammarCompiler(info, 8, True, -1, False)
compiled = compiler.compile_regex("ab")
matcher = core.GrammarMatcher(compiled, None, False, -1, None)
batch = core.BatchGrammarMatcher("auto")
assert matcher.accept_token(0, False) and not matcher.accept_token(0, False)
"""


def copy_of(package, root):
    """Copy a client's Python files, with links to its libraries."""

    def copy(source, target):
        (root / target).symlink_to(source) if source.endswith(".so") else shutil.copy(
            source, target
        )

    clients = external("clients").resolve()
    skipped = shutil.ignore_patterns("__pycache__", "include", "3rdparty", "src")
    shutil.copytree(clients / package, root / package, copy_function=copy, ignore=skipped)


def test_xgrammars_library(tmp_path):
    clients = external("clients")
    library = clients / "xgrammar/libxgrammar_bindings.so"
    done = stubs.gen("--lib", library, "--package", "typed", "--out", tmp_path, path=[clients])
    assert "23 functions, 6 classes" in done.stdout
    script(IMPORT_ALL, cwd=tmp_path, path=[clients])
    script(XGRAMMAR_USES, cwd=tmp_path, path=[clients])
    (tmp_path / "uses.py").write_text(XGRAMMAR_USES + "core.GrammarCompiler()\ncore.Grammar()\n")
    assert [error[:2] for error in stubs.mypy(tmp_path, ".")] == [("uses.py", 8), ("uses.py", 9)]
    stubs.stubtest(tmp_path, "typed", path=[clients])


def test_xgrammars_blocks_regenerate_and_it_still_works(tmp_path):
    pytest.importorskip("torch")
    copy_of("xgrammar", tmp_path)
    args = [tmp_path / "xgrammar", "--dlls", tmp_path / "xgrammar/libxgrammar_bindings.so"]
    stubs.cli(*args, "--check", status=1)
    init = [
        "--init-pypkg",
        "xgrammar",
        "--init-lib",
        "xgrammar_bindings",
        "--init-prefix",
        "xgrammar.",
    ]
    before = stubs.snapshot(tmp_path)
    assert "23 functions, 6 classes" in stubs.cli(tmp_path, *args[1:], *init).stdout
    assert stubs.snapshot(tmp_path).keys() == before.keys()
    stubs.cli(*args, "--check")
    script(
        """
        import sys, xgrammar as xgr
        assert xgr.__file__.startswith(sys.argv[1])
        info = xgr.TokenizerInfo(["a", "b", "</s>"], stop_token_ids=[2])
        matcher = xgr.GrammarMatcher(xgr.GrammarCompiler(info).compile_regex("ab"))
        mask = xgr.allocate_token_bitmask(1, 3)
        matcher.fill_next_token_bitmask(mask)
        assert mask[0, 0] & 7 == 1 and matcher.accept_token(0) and xgr.get_max_recursion_depth()
        """,
        tmp_path,
        path=[tmp_path, external("clients")],
    )


def test_tvms_library(tmp_path):
    clients = external("clients")
    library = clients / "tvm/lib/libtvm_compiler.so"
    done = stubs.gen("--lib", library, "--package", "typed", "--out", tmp_path, path=[clients])
    assert "1830 functions, 472 classes" in done.stdout
    script(IMPORT_ALL, cwd=tmp_path, path=[clients])
    script(
        """
        from typed import ir, prim
        span = ir.Span(ir._ffi_api.SourceName("file"), 1, 2, 3, 4)
        assert isinstance(span, ir.Span) and span.line == 1 and issubclass(prim.Add, ir.Expr)
        assert ir._ffi_api.DictAttrsGetDict(ir.DictAttrs({"a": 1}))["a"] == 1
        """,
        cwd=tmp_path,
        path=[clients],
    )
    assert stubs.mypy(tmp_path, ".") == []
    assert stubs.pyright(tmp_path, ".") == []


def test_tvms_package(tmp_path):
    copy_of("tvm", tmp_path)
    before = stubs.snapshot(tmp_path)
    stubs.gen("--import", "tvm", path=[tmp_path, external("clients")])
    after = stubs.snapshot(tmp_path)
    assert before.items() <= after.items()
    new = sorted(after.keys() - before.keys())
    assert len(new) > 55 and all(name.endswith(".pyi") for name in new)
    assert {"tvm/ir/_ffi_transform_api.pyi", "tvm/script/printer/_ffi_api.pyi"} <= set(new)
    uses = [
        "from tvm.ir import _ffi_api",
        "from tvm.support import describe",
        "describe(), _ffi_api.SourceName('file')",
        "_ffi_api.SourceName(1)",
    ]
    (tmp_path / "uses.py").write_text("\n".join(uses))
    for errors in (
        stubs.mypy(tmp_path, "uses.py", *new, alone=True),
        stubs.pyright(tmp_path, "uses.py", *new),
    ):
        assert [error[:2] for error in errors] == [("uses.py", 4)], errors
