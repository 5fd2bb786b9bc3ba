"""`tvm-ffi-stubgen`: blocks inside hand-written files."""

import json
import re
import shutil

import pytest
from support import stubs
from support.process import script
from support.synthetic import field, function, object_type, signature

RECORDS = [
    function("geo.area", signature("geo.Box", "geo.Path"), "Doc.\n# tvm-ffi-stubgen(end)\né"),
    *map(object_type, ["geo.Path", "geo.Box"]),
    field("side"),
    field("mine"),
]

FILE = '''\
"""A docstring may show a directive, café:

# tvm-ffi-stubgen(skip-file)
"""
# tvm-ffi-stubgen(begin): import-section
from typing import Any, Union
# tvm-ffi-stubgen(end)
# tvm-ffi-stubgen(import): ffi.Object(alias = _ffi_Object)
# tvm-ffi-stubgen(import-object): tvm_ffi.register_object;False;_FFI_REG_OBJ
# tvm-ffi-stubgen(import): decimal.Decimal(alias = Money)
# tvm-ffi-stubgen(import): decimal.Decimal(type_checking_only)
# tvm-ffi-stubgen(ty-map): geo.Path -> pathlib.Path
# tvm-ffi-stubgen(object): geo.Path(skip)
# tvm-ffi-stubgen(begin): global/geo@tvm_ffi.registry
def broken(:
# tvm-ffi-stubgen(end)
anything:   Any = 1  \x0c

@_FFI_REG_OBJ("geo.Box")
class Crate(_ffi_Object):
    # tvm-ffi-stubgen(begin): object/geo.Box
    # tvm-ffi-stubgen(end)
    mine: Money

__all__ = [
    # tvm-ffi-stubgen(begin): __all__
    # tvm-ffi-stubgen(end)
]'''


def outside_blocks(content):
    return re.sub(
        rb"(\(begin\)[^\r\n]*).*?(# tvm-ffi-stubgen\(end\))", rb"\1\2", content, flags=re.S
    )


@pytest.fixture
def project(tmp_path):
    stubs.library(tmp_path / "libgeo.so", RECORDS)
    (tmp_path / "api.py").write_text(FILE, "utf-8")
    return tmp_path


def cli(project, *args, status=0):
    return stubs.cli(".", "--dlls", "libgeo.so", *args, cwd=project, status=status)


@pytest.mark.parametrize(
    "content",
    [
        FILE.encode(),
        FILE.replace("\n", "\r\n").encode("utf-8-sig"),
        f"# coding: latin-1\n{FILE}".encode("latin-1"),
    ],
    ids=["plain", "windows", "latin-1"],
)
def test_blocks_are_filled_and_the_rest_keeps_its_bytes(project, content):
    file = project / "api.py"
    file.write_bytes(content)
    file.chmod(0o750)
    cli(project)
    filled = file.read_bytes()
    assert (
        outside_blocks(filled) == outside_blocks(content) and file.stat().st_mode & 0o777 == 0o750
    )
    assert filled.count(b"\r\n") == (filled.count(b"\n") if b"\r" in content else 0)
    for line in [
        b"from tvm_ffi.registry import init_ffi_api as _FFI_INIT_FUNC",
        b"from typing import Any, TYPE_CHECKING",
        b"    from decimal import Decimal as Money",
        b"    def area(_0: Path, /) -> Crate:",
        b"        def side(self) -> int: ...",
    ]:
        assert b"\n" + line in filled
    assert b"def mine" not in filled and b"Union" not in filled
    cli(project, "--check")
    script(
        """
        import tvm_ffi
        tvm_ffi.load_module("./libgeo.so")
        import api
        assert api.__all__ == ["Crate", "area"] and api.area(1) == 1 and api.Crate.side
        """,
        cwd=project,
    )


def test_a_file_without_an_import_section_imports_inside_its_block(project):
    (project / "api.py").write_text(
        "# tvm-ffi-stubgen(begin): global/geo\n# tvm-ffi-stubgen(end)\n"
    )
    cli(project, "--indent", "2")
    assert "\n  from tvm_ffi import Object\n  def area(" in (project / "api.py").read_text()
    script("import api", cwd=project)


def test_dry_run_and_skip_file_write_nothing(project):
    (project / "skipped.py").write_text("# tvm-ffi-stubgen(end)\n# tvm-ffi-stubgen(skip-file)\n")
    before = stubs.snapshot(project)
    init = ["--init-pypkg", "p", "--init-lib", "l", "--init-prefix", "geo."]
    (project / "api.py").unlink()
    del before["api.py"]
    output = cli(project, "--dry-run", "--verbose", "--coverage-out", "c.json", *init).stdout
    assert '+LIB = _FFI_LOAD_LIB("p", "l")' in output
    assert stubs.snapshot(project) == before


def test_the_file_directive_keeps_a_block_for_each_type(project):
    (project / "api.py").write_text("# tvm-ffi-stubgen(file): mod(prefix = geo)")
    cli(project)
    cli(project, "--check")
    script(
        "import tvm_ffi; tvm_ffi.load_module('./libgeo.so'); from api import Box, Path", cwd=project
    )


@pytest.mark.tooling
@pytest.mark.parametrize("flags", [[], ["--portable"]])
def test_scaffolding_runs_and_checks(shapes_library, tmp_path, flags):
    (tmp_path / "shapes").mkdir()
    library = shutil.copy(shapes_library, tmp_path / "shapes")
    for prefix in ("shapes.", "origin."):
        init = ["--init-pypkg", "shapes", "--init-lib", "shapes", "--init-prefix", prefix]
        stubs.cli(tmp_path, "--dlls", library, *init, *flags)
    before = stubs.snapshot(tmp_path)
    stubs.cli(tmp_path, "--dlls", library, *init, *flags)
    assert stubs.snapshot(tmp_path) == before
    uses = "import origin, shapes, shapes.round\norigin.color(shapes.Color.red)\n"
    uses += "origin.figure(shapes.round.Circle('c', 1)).layer = shapes.Counter(1, 2).plus(1)\n"
    script(uses + "assert shapes.area(2, 3) == 6", path=[tmp_path])
    (tmp_path / "uses.py").write_text(uses + "shapes.area('wide')\nfrom shapes import Counter\n")
    checker = stubs.pyright if flags else stubs.mypy
    assert [error[:2] for error in checker(tmp_path, ".", peer=bool(flags))] == [("uses.py", 4)]


@pytest.mark.parametrize(
    ("records", "words"),
    [
        ([*RECORDS, object_type("geo.New")], "geo.New: the type has no block"),
        ([*RECORDS, object_type("elsewhere.New")], "elsewhere.New: the type has no block"),
        ([function("other.f"), *RECORDS[1:]], "breaking: api.area: function removed"),
        (RECORDS[1:], "breaking: api.area: function removed"),
        ([*RECORDS, field("depth")], "compatible: api.Crate.depth: field added"),
    ],
)
def test_check_catches_a_changed_library(project, records, words):
    cli(project)
    stubs.library(project / "libgeo.so", records)
    before = stubs.snapshot(project)
    assert words in cli(project, "--check", status=1).stdout
    assert stubs.snapshot(project) == before


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("    # tvm-ffi-stubgen(end)\n]", "]", "api.py:26: the block has no"),
        ("def broken(:\n# tvm-ffi-stubgen(end)", "", "blocks do not nest"),
        ("(begin): __all__", "(begin): all", "api.py:26: unknown block 'all'"),
        ("(ty-map)", "(type-map)", "api.py:12: unknown directive 'type-map'"),
        ("alias = Money", "alias = a; import os", "is not a Python name"),
        ("object/geo.Box", "object/geo.Bax", "no type 'geo.Bax' is registered (did you mean"),
        ("anything:", "anything ?", "api.py:17: is not valid Python"),
        ("(begin): __all__", "(begin): export/x", "is not valid Python"),
    ],
)
def test_malformed_files_fail_and_are_kept(project, old, new, words):
    (project / "api.py").write_text(FILE.replace(old, new), "utf-8")
    before = stubs.snapshot(project)
    assert words in cli(project, status=2).stderr
    assert stubs.snapshot(project) == before


def test_check_catches_a_block_that_is_not_python(project):
    assert "breaking: api.py: is not valid Python" in cli(project, "--check", status=1).stdout


def test_forgetting_the_library_loses_nothing(project):
    text = "# tvm-ffi-stubgen(begin): global/geo\ndef area(): ...\n# tvm-ffi-stubgen(end)\n"
    (project / "api.py").write_text(text)
    assert "give --dlls" in stubs.cli(project, status=2).stderr
    assert (project / "api.py").read_text() == text


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["nowhere", "--check"], "nowhere does not exist"),
        (["--init-lib", "x"], "go together"),
        (["--check", "--init-pypkg=a", "--init-lib=b", "--init-prefix=c"], "does not go with"),
        (["--target", "rust"], "not supported"),
    ],
)
def test_bad_flags(project, args, words):
    assert words in stubs.cli(".", *args, cwd=project, status=2).stderr


def test_no_path_gives_the_usage():
    assert "usage: tvm-ffi-stubgen" in stubs.cli(status=1).stdout


def test_coverage(shapes_library, tmp_path):
    stubs.cli("--dlls", shapes_library, "--coverage-out", tmp_path / "coverage.json")
    report = json.loads((tmp_path / "coverage.json").read_text())
    circle = report["shapes.round.Circle"]
    assert (circle["verdict"], circle["own_bytes"]) == ("complete", [56, 64])
    assert report["shapes.Figure"]["padding"] == [[44, 48]]
    assert report["ffi.Array"]["verdict"] == "opaque"
