"""`--check`: what it catches, and how it describes it."""

import json
import shlex

import pytest
from support import stubs
from support.external import ROOT
from support.process import python
from support.synthetic import WRITABLE, action, field, function, method, object_type, schema
from support.synthetic import signature as sig

HIERARCHY = [object_type("geometry.Base"), object_type("geometry.Leaf", "geometry.Base")]
INTS, FLOATS = schema("ffi.Array", "int"), schema("ffi.Array", "float")
MAYBE = schema("Optional", "int")
NAMED = {"names": ["a"]}

# The signature before, the one after, the message, and whether that is breaking.
CALLS = [
    (sig("int", "int", "int"), sig("int", "int", "float"), "parameter 2 was int, is float", False),
    (sig("int", "float"), sig("int", "int"), "parameter 1 was float, is int", True),
    (sig("int", INTS), sig("int", FLOATS), "parameter 1 was list[int], is list[float]", False),
    (sig("int", "int"), sig("int", MAYBE), "parameter 1 was int, is int | None", False),
    (sig("int"), sig(MAYBE), "result was int, is int | None", True),
    (sig("None"), sig("int"), "result was None, is int", False),
    (
        sig("geometry.Base"),
        sig("geometry.Leaf"),
        "result was geometry.Base, is geometry.Leaf",
        False,
    ),
    (
        sig("geometry.Leaf"),
        sig("geometry.Base"),
        "result was geometry.Leaf, is geometry.Base",
        True,
    ),
    (sig("int"), sig("int", "int"), "required parameter 1 (_0: int) added", True),
    (sig("int", "int"), sig("int"), "parameter 1 (_0: int) removed", True),
    (
        sig("int"),
        sig("int", "int", **NAMED, defaults={"a": 1}),
        "optional parameter 1 (a: int) added",
        False,
    ),
    (
        sig("int", "int", **NAMED, defaults={"a": 1}),
        sig("int", "int", **NAMED),
        "default of parameter 1 was 1, is absent",
        True,
    ),
    (sig("int", "int"), sig("int", "int", **NAMED), "parameter 1 was named _0, is a", False),
    (
        sig("int", "int", **NAMED),
        sig("int", "int", names=["b"]),
        "parameter 1 was named a, is b",
        True,
    ),
    (
        sig("int", schema("ffi.Function", "None", "geometry.Leaf")),
        sig("int", schema("ffi.Function", "None", "geometry.Base")),
        "parameter 1 was Callable[[geometry.Leaf], object], is Callable[[geometry.Base], object]",
        True,
    ),
    (
        sig("ffi.Tensor", "ffi.Tensor", "int"),
        sig("ffi.Tensor", "ffi.Tensor", "float"),
        "parameter 2 was int, is float",
        False,
    ),
]

BEFORE = [
    *HIERARCHY,
    *(function(f"geometry.f{n}", call[0]) for n, call in enumerate(CALLS)),
    function("geometry.gone"),
    function("lost.last"),
    object_type("geometry.Old"),
    field("x"),
    object_type("geometry.Box"),
    *[field("frozen", "int", WRITABLE), field("thawed"), field("dropped")],
    field("narrowed", "float", WRITABLE),
    method("pick", sig("int", "geometry.Box", "int")),
]
AFTER = [
    action("print", text="noise from the library"),
    *HIERARCHY,
    *(function(f"geometry.f{n}", call[1]) for n, call in enumerate(CALLS)),
    function("geometry.fresh"),
    object_type("geometry.New"),
    object_type("geometry.Box", "geometry.Base"),
    *[field("frozen"), field("thawed", "int", WRITABLE), field("narrowed", "int", WRITABLE)],
    method("pick", sig("int", "geometry.Box", "int")),
    method("pick", sig("int", "geometry.Box", "ffi.String")),
]
CHANGES = {
    *((f"geometry.f{n}", *call[2:]) for n, call in enumerate(CALLS)),
    ("geometry.gone", "function removed", True),
    ("lost", "module removed", True),
    ("geometry.fresh", "function added", False),
    ("geometry.Old", "class removed", True),
    ("geometry.New", "class added", False),
    ("geometry.Box", "base was Object, is geometry.Base", False),
    ("geometry.Box.frozen", "was writable, is read-only", True),
    ("geometry.Box.thawed", "was read-only, is writable", False),
    ("geometry.Box.dropped", "field removed", True),
    ("geometry.Box.narrowed", "type was float, is int", True),
    ("geometry.Box.pick", "overload (str) added", False),
}

ARGS = ["--lib", "libg.so", "--out", "my src"]


@pytest.fixture
def project(tmp_path):
    stubs.library(tmp_path / "libg.so", BEFORE)
    stubs.gen(*ARGS, cwd=tmp_path)
    return tmp_path


def check(project, *args, status):
    before = stubs.snapshot(project)
    output = stubs.gen(*ARGS, "--check", *args, cwd=project, status=status).stdout
    assert stubs.snapshot(project) == before
    return output


def test_each_change_is_described_and_judged(project):
    assert json.loads(check(project, "--format", "json", status=0))["up_to_date"]
    stubs.library(project / "libg.so", AFTER)
    report = json.loads(check(project, "--format=json", status=1))
    assert {(c["name"], c["message"], c["breaking"]) for c in report["changes"]} == CHANGES
    assert {"path": "my src/lost/_ffi_api.pyi", "state": "left over"} in report["files"]
    gone = next(change for change in report["changes"] if change["name"] == "geometry.gone")
    assert (
        (project / gone["file"]).read_text().splitlines()[gone["line"] - 1].startswith("def gone")
    )


def test_the_text_has_the_verdict_first_and_the_command_that_mends(project):
    stubs.library(project / "libg.so", AFTER)
    output = check(project, "--fail-on", "breaking", status=1)
    assert output.startswith("9 files out of date, 14 breaking changes, 13 compatible.\nbreaking: ")
    line = "\n-def f1(_0: FloatLike, /) -> int: ...\n"
    assert line not in output and line in check(project, "--diff", status=1)
    assert "\ncompatible: geometry.f0: parameter 2 was int, is float\n" in output
    assert "\nbreaking: geometry.gone: function removed\n" in output
    program, *args = shlex.split(output.rpartition("To mend, run: ")[2])
    assert program == "python"
    python(*args, cwd=project)
    check(project, status=0)


def test_compatible_changes_may_pass_as_warnings(project):
    stubs.library(project / "libg.so", [*BEFORE, function("geometry.fresh")])
    annotation = "file=my src/geometry/_ffi_api.pyi,line=1,title=Compatible API change::"
    annotation += "geometry.fresh: function added\n"
    assert f"::error {annotation}" in check(project, "--format", "github", status=1)
    lenient = check(project, "--format", "github", "--fail-on", "breaking", status=0)
    assert f"::warning {annotation}" in lenient and "::error" not in lenient


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("geometry/_ffi_api.py", None, "breaking: _ffi_api.py: is missing"),
        ("geometry/_ffi_api.pyi", lambda text: text + "def (\n", "is not valid Python"),
        ("geometry/_ffi_api.pyi", lambda text: text + "# note\n", "stale: my src/geometry/_ffi"),
        ("geometry/_ffi_api.pyi", lambda text: "", "stale: my src/geometry/_ffi"),
    ],
)
def test_damaged_files(project, name, change, words):
    file = project / "my src" / name
    file.write_text(change(file.read_text())) if change else file.unlink()
    assert words in check(project, status=1)


def test_a_missing_folder_fails(project):
    assert (
        "missing: "
        in stubs.gen(
            *ARGS, "--out", "none", "--check", "--fail-on=breaking", cwd=project, status=1
        ).stdout
    )


def test_a_windows_checkout_is_up_to_date(project):
    for file in (project / "my src").rglob("*.py*"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    check(project, status=0)


def test_the_pre_commit_hook_runs_the_check(project):
    hooks = (ROOT / ".pre-commit-hooks.yaml").read_text().splitlines()
    args = shlex.split(next(line for line in hooks if "entry:" in line).partition("python")[2])
    (project / "pyproject.toml").write_text(
        '[tool.tvm-ffi.stubgen]\nlib = "libg.so"\nout = "my src"'
    )
    python(*args, cwd=project)
    stubs.library(project / "libg.so", AFTER)
    assert python(*args, cwd=project, check=False).returncode == 1
