"""`--check --against`: the bases, what counts as a break, and the report."""

import json
import re
import shutil
import zipfile

import pytest
from support import stubs
from support.external import external
from support.process import script
from support.synthetic import function, signature

ARGS = ["--lib", "libg.so", "--out", "src"]
OLD = ["geo.area", "geo.gone", "geo._hidden", "old.deep.f", "old.deep.g"]


def build(project, names):
    stubs.library(project / "libg.so", [function(name, signature("int")) for name in names])
    stubs.gen(*ARGS, cwd=project)


@pytest.fixture
def project(tmp_path):
    """A project whose stubs are current, though it has broken release v1."""
    root = tmp_path / "my projéct"
    build(root, OLD)
    shutil.copytree(root / "src", root / "tests/copy")
    stubs.git(root, "init")
    stubs.commit(root, "src", "tests")
    stubs.git(root, "tag", "v1")
    shutil.copytree(root / "src", tmp_path / "v1/src")
    with zipfile.ZipFile(tmp_path / "geo-1.whl", "w") as wheel:
        for file in (root / "src").rglob("*.py*"):
            wheel.write(file, file.relative_to(root / "src"))
    build(root, ["geo.area", "geo.fresh"])
    return root


def against(project, base, *args, status):
    before = stubs.snapshot(project / "src")
    done = stubs.gen(*ARGS, "--check", "--against", base, *args, cwd=project, status=status)
    assert stubs.snapshot(project / "src") == before
    return done.stdout + done.stderr


@pytest.mark.parametrize("base", ["v1", "../v1", "../v1/src", "../geo-1.whl"])
def test_regenerating_hides_no_break(project, base):
    stubs.gen(*ARGS, "--check", cwd=project)
    assert against(project, base, status=1).splitlines()[:-1] == [
        f"2 breaking changes, 1 compatible, 1 private since {base}.",
        "breaking: geo.gone: function removed",
        "breaking: old: module removed",
        "compatible: geo.fresh: function added",
    ]


def test_compatible_changes_pass_unless_told_otherwise(project):
    build(project, OLD)
    assert against(project, "v1", "--fail-on=any", status=0) == "0 breaking changes since v1.\n"
    build(project, [*OLD[:2], *OLD[3:], "geo.fresh"])
    assert "private: geo._hidden: function removed" in against(project, "v1", "--verbose", status=0)
    against(project, "v1", "--fail-on=any", status=1)


def test_a_private_package_hides_no_break(project):
    args = [*ARGS, "--package", "app._native"]
    stubs.gen(*args, cwd=project)
    shutil.copytree(project / "src", project / "old")
    stubs.library(project / "libg.so", [function("geo.area", signature("int"))])
    report = stubs.gen(*args, "--check", "--against=old", cwd=project, status=1).stdout
    assert "breaking: app._native.geo.fresh: function removed" in report


def test_no_other_thing_of_its_name_stands_in_for_a_function(project):
    build(project, ["geo.Shape", "geo.solid"])
    shutil.copytree(project / "src", project / "old")
    records = [function("geo.f", signature("ffi.Shape")), function("geo.solid.f")]
    stubs.library(project / "libg.so", records)
    assert against(project, "old", status=1).splitlines()[1:3] == [
        "breaking: geo.Shape: function removed",
        "breaking: geo.solid: was a function, is a module",
    ]


def test_accepted_breaks_pass_and_stay_in_the_notes(project):
    against(project, "v1", "--accept", "geo.gone: function added", "--accept=ol*", status=1)
    (project / "pyproject.toml").write_text(
        '[tool.tvm-ffi.stubgen]\naccept = ["geo.gone: function removed", "old", "geo.mended"]'
    )
    assert "accepted, but not found: geo.mended" in against(project, "v1", status=0)
    report = json.loads(against(project, "v1", "--format=json", status=0))
    assert [change["verdict"] for change in report["changes"]] == [*["accepted"] * 2, "compatible"]
    assert against(project, "v1", "--format=markdown", status=0) == (
        "**0 breaking changes, 2 accepted, 1 compatible, 1 private since v1.**\n\n"
        "### Accepted breaking changes\n\n"
        "- `geo.gone`: function removed\n- `old`: module removed\n\n"
        "### Compatible changes\n\n- `geo.fresh`: function added\n"
    )


@pytest.mark.parametrize(
    ("base", "words"),
    [
        ("v9", "'v9' is no folder, wheel or git revision"),
        ("", "is no folder, wheel or git revision"),
        ("libg.so", "is no wheel"),
        (".git", "holds no stubs of geo"),
        ("../v1", "geo/_ffi_api.pyi in ../v1 is not valid Python"),
    ],
)
def test_a_base_that_says_nothing_never_passes(project, base, words):
    (project.parent / "v1/src/geo/_ffi_api.pyi").write_text("def (")
    assert words in against(project, base, status=2)


def test_blocks(tmp_path):
    block = "# tvm-ffi-stubgen(begin): global/geo\n# tvm-ffi-stubgen(end)\n"
    (package := tmp_path / "new/geo").mkdir(parents=True)
    (package / "__init__.py").write_text("from ._ffi_api import *\n")
    (package / "_ffi_api.py").write_text(block)
    args = [package, "--dlls", stubs.library(tmp_path / "libg.so", list(map(function, OLD[:2])))]
    stubs.cli(*args)
    shutil.copytree(package, tmp_path / "old/geo")
    stubs.library(tmp_path / "libg.so", [function("geo.area")])
    stubs.cli(*args)
    report = stubs.cli(*args, "--check", "--against", tmp_path / "old/geo", status=1).stdout
    assert "\nbreaking: geo.gone: function removed\n" in report


HEAD = "from typing import Optional\nimport tvm_ffi\nfrom tvm_ffi.dataclasses import py_class\n"
ITEM = HEAD + "@py_class('shop.Item', frozen=True)\nclass Item(tvm_ffi.Object):\n    price: int\n"
API = """\
import tvm_ffi
from . import Item
def _cheapest() -> Item: return Item(1)
tvm_ffi.register_global_func('shop.cheapest', _cheapest)
tvm_ffi.init_ffi_api('shop', __name__)
"""
BEFORE = {
    "__init__.py": "from .items import Item\nfrom . import _ffi_api",
    "_ffi_api.py": API + "def find(name: 'Optional[str]') -> int: ...\nfrom typing import Optional",
    "items.py": ITEM + "    def tax(self) -> int: return 1\n",
}
MOVED = {
    "_ffi_api.py": API + "def find(name: None | str): ...",
    "goods.py": HEAD
    + "class _Taxed:\n    def tax(self) -> int: return 1\n"
    + ITEM.replace("Object)", "Object, _Taxed)"),
}


@pytest.mark.parametrize("base", [[], ["--against", "old"]])
@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"items.py": "from .goods import Item"}, []),
        ({"items.py": "from .goods import *"}, []),
        (
            {"items.py": "", "__init__.py": "from .goods import Item\nfrom . import _ffi_api"},
            ["shop.items.Item: class moved to shop.Item"],
        ),
    ],
)
def test_moves_are_followed(tmp_path, base, files, expected):
    def generate(sources, *args, **options):
        (tmp_path / "shop").mkdir(exist_ok=True)
        for name, text in sources.items():
            (tmp_path / "shop" / name).write_text(text)
        return stubs.gen("--import=shop", "--stub-package", *args, cwd=tmp_path, **options).stdout

    for out in ("old", "typings"):
        generate(BEFORE, "--out", out)
    check = ["--out=typings", "--check", "--fail-on=breaking", "--format=json", *base]
    changes = json.loads(generate(MOVED | files, *check, status=len(expected)))["changes"]
    assert [f"{c['name']}: {c['message']}" for c in changes if c["breaking"]] == expected


@pytest.mark.client
def test_the_peers_blocks_break_nothing_but_their_untrue_constructors():
    package = external("clients") / "xgrammar"
    args = [package / "tvm_ffi_binding", "--dlls", package / "libxgrammar_bindings.so"]
    changes = json.loads(stubs.cli(*args, "--check", "--format=json", status=1).stdout)["changes"]
    assert {c["name"].rpartition(".")[2] for c in changes if c["breaking"]} == {"__init__"}


STILL_THERE = """
    import json, pkgutil, sys
    sys.modules["torch"] = None
    for name in json.loads(sys.argv[1]):
        try:
            pkgutil.resolve_name(name)
            print(name)
        except (ImportError, AttributeError):
            pass
"""


@pytest.mark.client
@pytest.mark.tooling
def test_the_report_on_two_releases_of_tvm_is_true(tmp_path):
    args = ["--import=tvm", "--stub-package"]
    stubs.gen(*args, "--out=old", cwd=tmp_path, path=[external("tvm-0.25")])
    check = [*args, "--check", "--against=old", "--format=json"]
    report = stubs.gen(*check, cwd=tmp_path, path=[external("clients")], status=1).stdout
    changes = [change for change in json.loads(report)["changes"] if change["breaking"]]
    assert [c["name"] for c in changes if c["name"].startswith("tvm.arith")] == ["tvm.arith"]
    assert "tvm.tirx.atan" not in report  # Its module is only newly typed.
    assert not [c for c in changes if re.search(r"was (.*), is \1$", c["message"])]
    gone = [c["name"] for c in changes if re.fullmatch(r"\w+ (removed|moved to .*)", c["message"])]
    gone = [name for name in gone if not name.endswith(".__call__")]  # Every class has that.
    assert len(gone) > 50
    assert script(STILL_THERE, json.dumps(gone), path=[external("clients")]).stdout == ""
