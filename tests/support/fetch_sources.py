"""Unpacks the clients' C++ sources that the compile tests build against our headers.

Usage: python fetch_sources.py FOLDER. The result is FOLDER/xgrammar and FOLDER/flashinfer.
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


def flashinfer(scratch):
    """Return the wheel's `data` folder: its own `csrc` and `include`, and what they include."""
    wheel = download("flashinfer-python==0.7.8", scratch, "--only-binary", ":all:")
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if name.startswith("flashinfer/data/")]
        archive.extractall(scratch, names)
    return scratch / "flashinfer" / "data"


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for fetch in (xgrammar, flashinfer):
        target = folder / fetch.__name__
        if not target.exists():
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                fetch(Path(scratch)).rename(target)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
