"""The example of contracts builds into a wheel that runs and is typed, with the stubs it holds."""

import re
import shutil
import sys

import pytest
from support.external import ROOT

pytestmark = [pytest.mark.install, pytest.mark.tooling]

USER = """\
import numpy as np
from typing_extensions import assert_type

from my_kernels import Cache, WhenFull, axpy, rmsnorm, topk

x, weight = np.ones((2, 64), np.float32), np.ones(64, np.float32)
y = assert_type(rmsnorm(x, weight, eps=0), np.ndarray[tuple[int, int], np.dtype[np.float32]])
axpy(y, x, alpha=2)
cache = Cache(8, WhenFull.drop_oldest)
cache.append(x, y)
values, indices = topk(cache.attend(x), 1)
assert_type(indices, np.ndarray[tuple[int, int], np.dtype[np.int64]])
print(values.tolist(), indices.tolist())


def mistakes() -> None:
    rmsnorm(x, np.ones(64))
    axpy(y, weight)
    cache.append(x, indices)
"""


@pytest.fixture(scope="module")
def user(installed, new_environment, wheel, tmp_path_factory):
    project = shutil.copytree(
        ROOT / "examples" / "kernels", tmp_path_factory.mktemp("kernels") / "p"
    )
    settings = ["-Ccmake.build-type=None", "-Ccmake.define.TVM_FFI_CHECK_STUBS=ON"]
    installed.pip("wheel", project, "--no-deps", "--no-build-isolation", *settings, "-w", project)
    environment = new_environment().install(wheel, "numpy", *project.glob("*.whl"))
    (environment.folder.parent / "user.py").write_text(USER)
    return environment


def test_it_runs(user):
    assert user.run(user.python, "user.py").stdout == "[[3.0], [3.0]] [[0], [0]]\n"


@pytest.mark.parametrize(
    ("checker", "option"), [("mypy", "--python-executable"), ("pyright", "--pythonpath")]
)
def test_it_is_typed(user, checker, option):
    command = [sys.executable, "-m", checker, option, user.python, "user.py"]
    output = user.run(*command, check=False).stdout
    assert set(re.findall(r"user\.py:(\d+)\S* (?:- )?error", output)) == {"17", "18", "19"}, output
