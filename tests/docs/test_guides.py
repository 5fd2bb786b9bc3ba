"""The examples of the README and of the guides print what those pages show."""

import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from support.external import missing
from support.pages import follow

pytestmark = pytest.mark.tooling

# Each page, with the packages and the programs that it needs.
PAGES = {
    "README.md": (["numpy", "torch"], []),
    "docs/debugging.md": (["numpy"], ["gdb"]),
    "docs/from-nanobind.md": ([], []),
    "docs/jit-images.md": ([], []),
    "docs/ownership.md": (["numpy"], []),
    "docs/returning-tensors.md": (["numpy", "torch"], []),
    "docs/stub-sources.md": (["tree_sitter_cpp"], []),
    "docs/threads.md": ([], []),
}


@pytest.fixture
def variables(tmp_path):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    return os.environ | {"PATH": path, "TVM_FFI_CACHE_DIR": str(tmp_path / "cache")}


@pytest.mark.parametrize("page", PAGES)
def test_a_guide(page, tmp_path, variables):
    packages, programs = PAGES[page]
    absent = [name for name in packages if not find_spec(name)]
    absent += [name for name in programs if not shutil.which(name)]
    if absent:
        missing(f"{page} needs {absent}")
    follow(page, tmp_path, variables)
