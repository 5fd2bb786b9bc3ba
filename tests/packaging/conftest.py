import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from support.external import ROOT

UNOPTIMISED = "--config-settings=cmake.build-type=None"


class Environment:
    """A new virtual environment, which sees neither the checkout nor the packages of the tests."""

    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.folder = folder
        self.python = folder / "bin" / "python"

    def run(self, *command, cwd=None, check=True):
        hidden = ("PYTHONPATH", "MYPYPATH", "VIRTUAL_ENV")
        variables = {key: value for key, value in os.environ.items() if key not in hidden}
        done = subprocess.run(
            command, cwd=cwd or self.folder.parent, env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0 or not check, done.stdout + done.stderr
        return done

    def pip(self, *arguments, check=True):
        command = (sys.executable, "-m", "pip", "--python", self.python, *arguments)
        return self.run(*command, check=check)

    def install(self, *arguments):
        self.pip("install", "--no-compile", UNOPTIMISED, *arguments)
        return self


@pytest.fixture(scope="session")
def new_environment(tmp_path_factory):
    return lambda: Environment(tmp_path_factory.mktemp("install") / "my venv é")


@pytest.fixture(scope="session")
def wheel(new_environment):
    """Our wheel: the one that TVM_FFI_TEST_WHEEL names, or else one built from the checkout."""
    if given := os.environ.get("TVM_FFI_TEST_WHEEL"):
        return Path(given).resolve()
    environment = new_environment()
    environment.pip("wheel", "--no-deps", UNOPTIMISED, ROOT)
    [built] = environment.folder.parent.glob("*.whl")
    return built


@pytest.fixture(scope="session")
def installed(new_environment, wheel):
    """An environment with our wheel and the tools that the examples use."""
    return new_environment().install(f"{wheel}[cpp]", "mypy", "scikit-build-core")
