"""The stub package of Apache TVM, as its users meet it."""

import re
import shutil
from pathlib import Path

import pytest
from support import checkers, stubs
from support.external import external
from support.process import python, script

pytestmark = [pytest.mark.client, pytest.mark.tooling]

PROGRAM = Path(__file__).with_name("programs") / "tvm_user.py"

RUN_EACH_STATEMENT = """
    import ast, contextlib, io, sys
    sys.modules["torch"] = None  # Importing it would be most of the time.
    names = {}
    for statement in ast.parse(open(sys.argv[1]).read()).body:
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                exec(compile(ast.Module([statement], []), "user", "exec"), names)
        except (TypeError, AttributeError):
            print(statement.lineno)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder in which TVM and the wheel of its stubs are installed."""
    work, clients = tmp_path_factory.mktemp("tvm"), external("clients")
    stubs.gen("--import", "tvm", "--stub-package", "--out", work, path=[clients])
    pip = ["-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation"]
    python(*pip, "--target", work / "site", work / "tvm-stubs")
    (work / "site/tvm").symlink_to(clients.resolve() / "tvm")
    return work / "site"


def test_the_planted_mistakes_raise_and_nothing_else_does():
    raised = script(RUN_EACH_STATEMENT, PROGRAM, path=[external("clients")]).stdout.split()
    assert {(PROGRAM.name, int(line)) for line in raised} == checkers.marked(PROGRAM)
    assert len(raised) == 20


@pytest.mark.parametrize("checker", checkers.NAMES)
def test_each_mistake_is_found_and_no_good_line_is_flagged(site, checker, tmp_path):
    shutil.copy(PROGRAM, tmp_path)
    found, report = checkers.flagged(checker, tmp_path, PROGRAM.name, site=[site], untyped="tvm")
    assert found == checkers.marked(PROGRAM), report


def test_four_in_five_parameters_get_a_name(site):
    """The schemas leave 3,205 without one."""
    text = "".join(file.read_text() for file in (site / "tvm-stubs").rglob("*.pyi"))
    assert "def add(x1: " in text
    assert len(re.findall(r"\b_\d+: ", text)) <= 3205 / 5
