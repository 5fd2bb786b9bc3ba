"""The stubs that a release wrote still run and check, and the generator takes them for its own.

In each folder, `shapes` and `awkward` came from `tests/stubgen/shapes.cc`.
"""

import shutil
from pathlib import Path

import pytest
from support import native, stubs
from support.process import script
from support.shapes import USE_SHAPES

HERE = Path(__file__).parent
SHAPES = ["--lib=libshapes.so", "--prefix=awkward", "--prefix=shapes"]


@pytest.fixture(params=["0.1.0", "0.2.0"])
def release(request, tmp_path):
    """A copy of the release's folder, with today's build of the library."""
    copy = shutil.copytree(HERE / request.param, tmp_path / "copy")
    shutil.copy(native.build(HERE.parent / "stubgen/shapes.cc"), copy)
    return copy


def test_they_run_before_and_after_an_update(release):
    pytest.importorskip("numpy")
    script(USE_SHAPES, release / "libshapes.so", path=[release])
    stubs.gen(*SHAPES, "--check", "--fail-on=breaking", cwd=release)
    assert "removed" not in stubs.gen(*SHAPES, cwd=release).stdout
    stubs.gen(*SHAPES, "--check", cwd=release)
    script(USE_SHAPES, release / "libshapes.so", path=[release])


@pytest.mark.tooling
def test_they_still_check(release):
    good = "shapes.area(2, height=1.5), shapes.Counter(1).plus('a').upper(), shapes.load().kind"
    bad = ["shapes.area('wide')", "shapes.Counter(1.5)", "shapes.load().rank([1])"]
    (release / "uses.py").write_text("\n".join(["import shapes", good, *bad]))
    for checker in (stubs.mypy, stubs.pyright):
        errors = checker(release, "uses.py", "shapes")
        assert [error[:2] for error in errors] == [("uses.py", line) for line in (3, 4, 5)], errors


@pytest.mark.parametrize("release", ["0.2.0"], indirect=True)
def test_an_edit_is_still_noticed(release):
    stub = release / "shapes/_ffi_api.pyi"
    stub.write_text(edited := stub.read_text().replace("height", "depth"))
    assert "_ffi_api.pyi was edited" in stubs.gen(*SHAPES, cwd=release, status=2).stderr
    assert stub.read_text() == edited


@pytest.mark.parametrize("release", ["0.2.0"], indirect=True)
def test_a_stub_package_is_updated_in_place(release):
    for check in (["--check", "--fail-on=breaking"], [], ["--check"]):
        stubs.gen("--import=shop", "--stub-package", "--out=.", *check, cwd=release)
    assert (
        "def total(count: IntLike, /) -> int" in (release / "shop-stubs/__init__.pyi").read_text()
    )
