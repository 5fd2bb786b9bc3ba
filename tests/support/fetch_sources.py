"""Unpacks the clients' sources that the tests compile, read and check.

Usage: python fetch_sources.py FOLDER. Each function that `main` calls fills a folder of its name.
"""

import os
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path


def download(requirement, folder, *options):
    """Download one release into an empty folder and return its archive."""
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", folder]
    # pip asks a source release for its metadata, in an environment that ours must not leak into.
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    subprocess.run([*command, *options, requirement], check=True, cwd=folder, env=environment)
    [archive] = folder.iterdir()
    return archive


def xgrammar(scratch):
    """Return the unpacked source release."""
    with tarfile.open(download("xgrammar==0.2.9", scratch, "--no-binary", "xgrammar")) as archive:
        archive.extractall(scratch, filter="data")
    return scratch / "xgrammar-0.2.9"


def tilelang(scratch):
    """Return the tests and examples of the source release."""
    wanted = ("tilelang-0.1.12/testing/", "tilelang-0.1.12/examples/")
    with tarfile.open(download("tilelang==0.1.12", scratch, "--no-binary", "tilelang")) as archive:
        members = (each for each in archive if each.name.startswith(wanted))
        archive.extractall(scratch, members, filter="data")
    return scratch / "tilelang-0.1.12"


def _from_flashinfer(scratch, *starts):
    wheel = download("flashinfer-python==0.7.8", scratch, "--only-binary", ":all:")
    with zipfile.ZipFile(wheel) as archive:
        wanted = tuple(f"flashinfer/{start}" for start in starts)
        archive.extractall(scratch, [n for n in archive.namelist() if n.startswith(wanted)])
    return scratch / "flashinfer"


def flashinfer(scratch):
    """Return the wheel's `data` folder: its own `csrc` and `include`, and what they include."""
    return _from_flashinfer(scratch, "data/") / "data"


def flashinfer_callers(scratch):
    """Return the Python modules that call four of its C++ modules."""
    return _from_flashinfer(
        scratch, "norm/__init__.py", "rope.py", "page.py", "sampling.py", "utils.py"
    )


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for fetch in (xgrammar, tilelang, flashinfer, flashinfer_callers):
        target = folder / fetch.__name__
        if not target.exists():
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                fetch(Path(scratch)).rename(target)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
