import shutil
from pathlib import Path

import pytest
from support import native, stubs


@pytest.fixture(scope="session")
def shapes_library():
    return native.build(Path(__file__).with_name("shapes.cc"))


@pytest.fixture(scope="session")
def shapes(shapes_library, tmp_path_factory):
    """An import root with the library and its generated packages."""
    root = tmp_path_factory.mktemp("shapes")
    stubs.gen("--lib", shutil.copy(shapes_library, root), "--out", root)
    return root
