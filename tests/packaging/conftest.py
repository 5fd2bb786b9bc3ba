import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from support.external import ROOT

UNOPTIMISED = (
    "--config-settings=cmake.build-type=None",
    f"--config-settings=cmake.define.CMAKE_PROJECT_INCLUDE={ROOT}/tests/platforms/quick.cmake",
)

WHICH_RUNTIME = """
import os, sys
sys.modules["torch"] = None
import tvm_ffi, tvm_ffi.dataclasses, tvm_ffi.libinfo

assert tvm_ffi.convert(lambda items: items[1])([1, 2]) == 2
homes = tuple(os.path.realpath(folder) + "/" for folder in tvm_ffi.__path__)
with open("/proc/self/maps") as maps:
    mapped = {line.split(maxsplit=5)[-1].strip() for line in maps}
[library] = (path for path in mapped if path.endswith("/libtvm_ffi.so"))
files = [m.__file__ for name, m in sys.modules.items() if name.split(".")[0] == "tvm_ffi"]
assert all(os.path.realpath(file).startswith(homes) for file in [library, *files])
assert library == tvm_ffi.libinfo.find_libtvm_ffi()
ours = "/tvm_ffi_typed/" in library
assert hasattr(tvm_ffi.Function, "__get__") == ours
print("ours" if ours else "peer")
"""


class Environment:
    """A new virtual environment, which sees neither the checkout nor the packages of the tests."""

    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.folder = folder
        self.python = folder / "bin" / "python"
        [self.site] = folder.glob("lib/python*/site-packages")

    def run(self, *command, cwd=None, check=True, **added):
        hidden = ("PYTHONPATH", "MYPYPATH", "VIRTUAL_ENV")
        variables = {key: value for key, value in os.environ.items() if key not in hidden} | added
        done = subprocess.run(
            command, cwd=cwd or self.folder.parent, env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0 or not check, done.stdout + done.stderr
        return done

    def pip(self, *arguments, check=True):
        command = (sys.executable, "-m", "pip", "--python", self.python, *arguments)
        return self.run(*command, check=check)

    def runtime(self, **options):
        """Return `ours` or `peer`, having checked that all of `tvm_ffi` comes from that one."""
        done = self.run(self.python, "-W", "error", "-c", WHICH_RUNTIME, **options)
        assert done.stderr == ""
        return done.stdout.strip()

    def install(self, *arguments):
        self.pip("install", "--no-compile", *UNOPTIMISED, *arguments)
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
    environment.pip("wheel", "--no-deps", *UNOPTIMISED, ROOT)
    [built] = environment.folder.parent.glob("*.whl")
    return built


@pytest.fixture(scope="session")
def installed(new_environment, wheel):
    """An environment with our wheel and the tools that the examples use."""
    return new_environment().install(f"{wheel}[cpp]", "mypy", "scikit-build-core")
