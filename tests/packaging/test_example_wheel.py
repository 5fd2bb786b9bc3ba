"""The example package: its wheel runs and is typed, and its CI command catches drift."""

import re
import shlex
import shutil
import sys

import pytest
from support.external import ROOT

pytestmark = [pytest.mark.install, pytest.mark.tooling]

EXAMPLE = ROOT / "examples" / "package"
RIGHT = """\
from typing_extensions import assert_type

from my_extension import FractionError, IntPair, add_two, reduce

pair = assert_type(reduce(fraction=IntPair(6, b=4)), IntPair)
print(assert_type(pair.a, int), pair.b, pair.sum(), IntPair(5).b, assert_type(add_two(x=40), int))
try:
    reduce(IntPair(1, 0))
except FractionError as error:
    print(error)
"""
WRONG = """\
from my_extension import IntPair, add_two, reduce
add_two("2")
reduce(3)
IntPair(1, c=2)
IntPair(1).a = 2
"""


def check_for_drift(environment, project):
    """Run the last command of the example's workflow, keeping the build for the next run."""
    workflow = (EXAMPLE / ".github" / "workflows" / "stubs.yml").read_text()
    words = shlex.split(re.findall(r"run: pip (.*)", workflow)[-1])
    words[words.index(".")] = project
    settings = ["-Cbuild-dir=build", "-Ccmake.build-type=None", f"--wheel-dir={project / 'dist'}"]
    return environment.pip(*words, *settings, check=False)


@pytest.fixture(scope="module")
def project(installed, tmp_path_factory):
    folder = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("example") / "package")
    done = check_for_drift(installed, folder)
    assert done.returncode == 0, f"See examples/README.md for how to update.\n{done.stderr}"
    return folder


@pytest.fixture(scope="module")
def user(new_environment, wheel, project):
    environment = new_environment().install(wheel, *(project / "dist").glob("*.whl"))
    (environment.folder.parent / "right.py").write_text(RIGHT)
    (environment.folder.parent / "wrong.py").write_text(WRONG)
    return environment


def test_it_runs(user):
    assert user.run(user.python, "right.py").stdout == "3 2 5 1 42\nthe denominator is 0\n"


def test_it_runs_on_the_peer_too_and_on_the_oldest_that_it_asks_for(user, new_environment, project):
    expected = user.run(user.python, "right.py").stdout
    assert user.run(user.python, "right.py", TVM_FFI_RUNTIME="apache").stdout == expected
    [least] = re.findall(r"apache-tvm-ffi>=([\d.]+)", (EXAMPLE / "pyproject.toml").read_text())
    assert least == "0.1.11", "vLLM and SGLang pin this release"
    wheels = (project / "dist").glob("*.whl")
    without_us = new_environment().install(*wheels, f"apache-tvm-ffi=={least}")
    assert without_us.runtime() == "peer"
    assert without_us.run(without_us.python, "-c", RIGHT).stdout == expected


@pytest.mark.parametrize(
    ("checker", "option"), [("mypy", "--python-executable"), ("pyright", "--pythonpath")]
)
def test_it_is_typed_with_no_configuration(user, checker, option):
    command = [sys.executable, "-m", checker, option, user.python, "right.py", "wrong.py"]
    output = user.run(*command, check=False).stdout
    flagged = set(re.findall(r"(\w+)\.py:(\d+)\S* (?:- )?(?:error|warning)", output))
    assert flagged == {("wrong", str(line)) for line in (2, 3, 4, 5)}, output


def test_its_stubs_agree_with_its_library(installed, project):
    installed.install(*(project / "dist").glob("*.whl"))
    installed.run(installed.python, "-m", "mypy.stubtest", "my_extension")


def test_drift_fails_the_check_and_a_plain_build_mends_it(installed, project):
    source = project / "src" / "extension.cc"
    stub = project / "python" / "my_extension" / "_ffi_api.pyi"
    source.write_text(source.read_text().replace('arg("fraction")', 'arg("ratio")'))
    done = check_for_drift(installed, project)
    assert done.returncode != 0
    assert re.search(r"my_extension\.reduce.*ratio", done.stdout + done.stderr)
    assert "ratio" not in stub.read_text()

    settings = ["-Cbuild-dir=build", "-Ccmake.build-type=None", "--no-build-isolation"]
    installed.pip(
        "wheel", project, "--no-deps", "-Ccmake.define.TVM_FFI_CHECK_STUBS=OFF", *settings
    )
    assert "ratio" in stub.read_text()
