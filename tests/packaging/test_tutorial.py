"""docs/tutorial.md works as printed, in an empty folder with a new environment."""

import os
import shlex
import sys
import zipfile
from importlib import metadata

import pytest
from support.external import missing
from support.pages import follow

pytestmark = [pytest.mark.install, pytest.mark.tooling]


def test_the_tutorial(wheel, tmp_path, tmp_path_factory):
    try:
        lent = str(metadata.distribution("torch").locate_file(""))
    except metadata.PackageNotFoundError:
        missing("torch is not installed")
    # torch takes long to install, so pip is shown the tests' own just before it is asked for it.
    site = ".venv/lib/python{}.{}/site-packages".format(*sys.version_info)
    install = "pip install torch\n"
    lend = f"echo {shlex.quote(lent)} > {site}/zz_lent.pth\n"

    hidden = ("PYTHONPATH", "MYPYPATH", "VIRTUAL_ENV")
    variables = {key: value for key, value in os.environ.items() if key not in hidden}
    # The reader has an interpreter and the system's programs, but none of the tests' tools.
    python = tmp_path_factory.mktemp("bin") / "python3"
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o755)
    variables |= {"PATH": f"{python.parent}:{os.defpath}", "TVM_FFI_TYPED": str(wheel)}
    follow("docs/tutorial.md", tmp_path, variables, instead={install: lend + install})

    [built] = (tmp_path / "dist").glob("fastnorm-0.1.0-py3-none-*.whl")
    with zipfile.ZipFile(built) as archive:
        assert {"fastnorm/py.typed", "fastnorm/_ffi_api.pyi"} <= set(archive.namelist())
