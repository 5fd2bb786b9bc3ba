"""Generated files in a real repository: merges, licences, isort, vendoring and other machines."""

import platform
import shutil
import subprocess

import pytest
from support import native, stubs
from support.process import python, script
from support.synthetic import field, function, object_type, signature

ARGS = ["--lib", "libshop.so", "--package", "made"]
LICENCE = "# Copyright 2026 Shop\n#\n# SPDX-License-Identifier: Apache-2.0\n\n"


def build(root, first=(), last=()):
    common = [function(f"shop.m{n}", signature("int", "int"), "Doc.") for n in range(3)]
    types = [object_type("shop.M"), field("m1"), field("m2")]
    stubs.library(root / "libshop.so", [*first, *common, *types, *last])


@pytest.fixture
def project(tmp_path):
    build(tmp_path)
    stubs.gen(*ARGS, cwd=tmp_path)
    return tmp_path


def merge(project, ours, theirs):
    """Generate on two branches, and merge them. Returns whether git found no conflict."""
    stubs.git(project, "init", "--initial-branch=base")
    stubs.commit(project, "made")
    for branch, records in (("theirs", theirs), ("ours", ours)):
        stubs.git(project, "switch", "--create", branch, "base")
        build(project, *records)
        stubs.gen(*ARGS, cwd=project)
        stubs.commit(project, "made")
    return stubs.git(project, "merge", "theirs", check=False).returncode == 0


def test_branches_merge_into_the_file_that_a_run_would_write(project):
    first = [function("shop.a", signature("int", "float")), object_type("shop.A")]
    last = [field("z"), function("shop.z", signature("int", "ffi.String")), object_type("shop.Z")]
    assert merge(project, (first, []), ([], last))
    build(project, first, last)
    assert "0 files written" in stubs.gen(*ARGS, cwd=project).stdout


def test_a_run_settles_a_conflict_unless_it_holds_an_edit(project):
    one, two = function("shop.a"), function("shop.b")
    assert not merge(project, ([one], []), ([two], []))
    build(project, [one, two])
    stub = project / "made/shop/_ffi_api.pyi"
    conflicted = stub.read_text()
    stub.write_text(conflicted.replace("def b(", "def mine("))
    assert "was edited" in stubs.gen(*ARGS, cwd=project, status=2).stderr
    stub.write_text(conflicted)
    stubs.gen(*ARGS, cwd=project)
    script("from made.shop import a, b", path=[project])


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace("-> int", "-> float", 1),
        lambda text: text.replace("def m1", "@final\ndef m1"),
        lambda text: text.replace("def m1", "# A note.\ndef m1"),
        lambda text: text[: text.index("def m1")] + text[text.index("def m2") :],
        lambda text: text.partition("# A checksum")[0] + "MINE = 1\n",
        lambda text: text + "# A note.\n",
    ],
)
def test_no_edit_is_lost(project, edit):
    stub = project / "made/shop/_ffi_api.pyi"
    stub.write_text(edited := LICENCE + edit(stub.read_text()))
    assert "was edited" in stubs.gen(*ARGS, cwd=project, status=2).stderr
    assert stub.read_text() == edited


@pytest.mark.tooling
def test_a_licence_stays_and_isort_changes_nothing(project):
    files = list(project.rglob("*.py*"))
    for file in files:
        file.write_text(LICENCE + file.read_text())
    before = stubs.snapshot(project)
    python("-m", "isort", *files)
    stubs.gen(*ARGS, "--check", cwd=project)
    stubs.gen(*ARGS, cwd=project)
    assert stubs.snapshot(project) == before
    build(project, [function("shop.a"), object_type("shop.A")])
    stubs.gen(*ARGS, cwd=project)
    assert all(file.read_text().startswith(LICENCE + "# Generated") for file in files)


USE = """
import pickle
figure = shapes.any_figure()
assert type(figure).__module__ == shapes.__name__ + ".round._ffi_types"
assert type(pickle.loads(pickle.dumps(shapes.Figure("f")))) is shapes.Figure
assert shapes.area(2, 3) == 6 and shapes.load().kind == "library"
"""


def test_a_package_works_under_another_name(shapes_library, tmp_path):
    (tmp_path / "shapes").mkdir()
    library = shutil.copy(shapes_library, tmp_path / "shapes")
    stubs.gen("--lib", library, "--prefix", "shapes", "--out", tmp_path)
    folder = (tmp_path / "shapes").rename(tmp_path / "torch-cpu")
    load = """\
import importlib.util, sys
spec = importlib.util.spec_from_file_location("shapes_1a2b", sys.argv[1])
sys.modules[spec.name] = shapes = importlib.util.module_from_spec(spec)
spec.loader.exec_module(shapes)
"""
    script(load + USE, folder / "__init__.py")


def test_several_top_packages_work_when_vendored_side_by_side(shapes, tmp_path):
    shutil.copytree(shapes, tmp_path / "app/vendor")
    script("from app.vendor import shapes" + USE, path=[tmp_path])


@pytest.mark.tooling
def test_a_vendored_package_checks(shapes_library, tmp_path):
    stubs.gen(
        "--lib", shapes_library, "--package", "first", "--out", tmp_path / "app", "--portable"
    )
    (tmp_path / "app/first").rename(tmp_path / "app/second")
    (tmp_path / "app/__init__.py").touch()
    uses = "from app.second import origin, shapes\norigin.figure(shapes.Counter(1))\n"
    (tmp_path / "uses.py").write_text(uses)
    assert [error[:2] for error in stubs.pyright(tmp_path, ".")] == [("uses.py", 2)]


@pytest.mark.tooling
@pytest.mark.parametrize("through", ["--lib=libother.so", "--import=loads"])
@pytest.mark.parametrize("lack", ["another processor", "libcuda.so.99, which comes with a GPU"])
def test_a_library_that_cannot_run_here_points_to_sources(tmp_path, through, lack):
    def link(name, *flags):
        command = [*native.CC, "-shared", "-o", name, "-xc", "/dev/null", "-xnone", *flags]
        subprocess.run(command, cwd=tmp_path, check=True)
        return tmp_path / name

    link("driver.so", "-Wl,-soname,libcuda.so.99")
    library = link("libother.so", "-Wl,--no-as-needed", "driver.so")
    if "processor" in lack:
        image = bytearray(library.read_bytes())
        image[18] = 183 if platform.machine() == "x86_64" else 62
        library.write_bytes(image)
    (tmp_path / "loads.py").write_text("import tvm_ffi; tvm_ffi.load_module('./libother.so')")
    message = stubs.gen(through, cwd=tmp_path, status=2).stderr
    assert lack in message and "--sources" in message
