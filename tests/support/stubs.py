"""Runs the stub generator, and the type checkers on what it wrote."""

import contextlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path

from support import native, synthetic
from support.external import ROOT, external
from support.process import python

# Two checkers at once must not share a cache.
MYPY_CACHE = ROOT / "build" / "mypy-stubs" / os.environ.get("PYTEST_XDIST_WORKER", "")


def library(path, records):
    return synthetic.library(native.build(synthetic.SOURCE), path, records)


def _run(module, args, status, **options):
    done = python("-m", module, *args, check=False, **options)
    assert done.returncode == status, f"status {done.returncode}\n{done.stdout}\n{done.stderr}"
    assert "Traceback" not in done.stderr
    return done


def gen(*args, status=0, **options):
    return _run("tvm_ffi.stub.gen", args, status, **options)


def cli(*args, status=0, **options):
    return _run("tvm_ffi.stub.cli", args, status, **options)


def git(folder, *args, check=True):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return subprocess.run(["git", *identity, *args], cwd=folder, check=check, capture_output=True)


def commit(folder, *paths):
    git(folder, "add", "--", *paths)
    git(folder, "commit", "--message=Generate")


def body(file):
    """Return a generated file without its header and its checksums."""
    return file.read_text().partition("\n\n")[2].partition("\n# A checksum")[0]


def snapshot(folder):
    """Return each file's content and identity, which change if it is so much as rewritten."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {
        str(path.relative_to(folder)): (path.read_bytes(), path.stat().st_ino, path.stat().st_mtime)
        for path in files
        if "__pycache__" not in path.parts
    }


def _import_path(peer):
    import tvm_ffi

    if not peer:
        return [Path(tvm_ffi.__file__).parents[1]]
    # Our tvm_ffi-stubs would outrank the peer's package, but not its own folder under that name.
    folder = ROOT / "build" / "peer-types"
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("tvm_ffi", "tvm_ffi-stubs"):
        with contextlib.suppress(FileExistsError):
            (folder / name).symlink_to(external("peer") / "tvm_ffi")
    return [folder]


def mypy(folder, *targets, peer=False, alone=False):
    """Return the errors of `mypy --strict`, run in the folder, as `(file, line, message)`.

    With `alone`, errors in what the targets import do not count.
    """
    # The peer's and TVM's annotations import torch, which would take most of the time.
    skipped = "torch.*,numpy.*,scipy.*,pytest.*" if peer or alone else "nothing"
    config = Path(folder) / "mypy.ini"
    config.write_text(
        f"[mypy]\nstrict = True\ncache_dir = {MYPY_CACHE / f'{peer}-{alone}'}\n"
        f"follow_imports = {'silent' if alone else 'normal'}\n"
        f"[mypy-{skipped}]\nfollow_imports = skip\nfollow_imports_for_stubs = True\n"
    )
    options = ["--no-error-summary", "--no-warn-unused-configs"]
    path = _import_path(peer)
    done = python("-m", "mypy", *options, *targets, cwd=folder, path=path, check=False)
    assert done.returncode in (0, 1) and not done.stderr, done.stdout + done.stderr
    errors = re.findall(r"^(.+?):(\d+): error: (.*)", done.stdout, re.MULTILINE)
    assert bool(errors) == bool(done.returncode), done.stdout
    return [(file, int(line), message) for file, line, message in errors]


def pyright(folder, *targets, peer=False):
    """Return pyright's errors in the same form."""
    options = ["--outputjson", "--pythonpath", sys.executable]
    quiet = {"PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"}
    path = _import_path(peer)
    done = python(
        "-m", "pyright", *options, *targets, cwd=folder, path=path, env=quiet, check=False
    )
    assert done.returncode in (0, 1), done.stdout + done.stderr
    report = json.loads(done.stdout)
    assert report["summary"]["filesAnalyzed"]
    return [
        (str(Path(d["file"]).relative_to(folder)), d["range"]["start"]["line"] + 1, d["message"])
        for d in report["generalDiagnostics"]
        if d["severity"] == "error"
    ]


def stubtest(folder, *modules, path=(), allowlist=None):
    """Require the modules' stubs to agree with what importing them gives."""
    config = Path(folder) / "stubtest.ini"
    settings = f"[mypy]\ncache_dir = {MYPY_CACHE / 'stubtest'}\n"
    if modules == ("tvm_ffi",):  # as in pyproject.toml
        settings += "[mypy-torch.*,jax.*,jax_tvm_ffi]\nignore_missing_imports = True\n"
        settings += "follow_imports = skip\nfollow_imports_for_stubs = True\n"
    config.write_text(settings)
    options = [
        "--mypy-config-file",
        config,
        *(["--allowlist", allowlist] if allowlist else []),
    ]
    python(
        "-m", "mypy.stubtest", *options, *modules, cwd=folder, path=[*path, *_import_path(False)]
    )
