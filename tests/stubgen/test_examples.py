"""The examples' packages and programs under all four checkers."""

import shutil

import pytest
from support import checkers, native, stubs
from support.external import ROOT

pytestmark = pytest.mark.tooling

USES = """\
from my_extension import IntPair, add_two, reduce

total: int = reduce(fraction=IntPair(6, b=4)).sum() + add_two(x=40)
add_two("2")  # mistake
reduce(3)  # mistake
IntPair(1).a = 2  # mistake
"""


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder, quickstart = tmp_path_factory.mktemp("examples"), ROOT / "examples/quickstart"
    for packages in ROOT.glob("examples/*/python"):
        shutil.copytree(packages, folder, dirs_exist_ok=True)
    (folder / "uses.py").write_text(USES)
    library = shutil.copy(native.build(quickstart / "geometry.cc"), folder)
    stubs.gen("--lib", library, "--out", folder)
    for name in ("use.py", "mistakes.py"):
        shutil.copy(quickstart / name, folder)
    return folder


@pytest.mark.parametrize("checker", checkers.NAMES)
def test_only_the_mistakes_are_flagged(examples, checker):
    found, report = checkers.flagged(checker, examples, ".")
    quickstart = {("mistakes.py", line) for line in (5, 6, 7)}
    assert found == checkers.marked(examples / "uses.py") | quickstart, report
