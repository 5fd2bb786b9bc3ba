"""Runs each of four type checkers as a user would, with its default strictness."""

import os
import re
import sys
from pathlib import Path

import tvm_ffi
from support.process import python
from support.stubs import MYPY_CACHE

NAMES = ("mypy", "pyright", "ty", "pyrefly")

# Reading torch and numpy would take most of mypy's time.
_MYPY = """\
[mypy]
cache_dir = {cache}
[mypy-{untyped}.*]
follow_untyped_imports = True
[mypy-torch.*,numpy.*,scipy.*,pytest.*]
follow_imports = skip
follow_imports_for_stubs = True
"""
_COMMANDS = {
    "mypy": ["--config-file", "checkers.ini"],
    "pyright": ["--pythonpath", sys.executable],
    "ty": ["check", "--output-format", "concise", "--python", sys.prefix],
    "pyrefly": [
        "check",
        "--output-format",
        "min-text",
        "--python-interpreter-path",
        sys.executable,
    ],
}
_ERROR = re.compile(r"(\S+\.pyi?):(\d+)\S* (?:- )?error|^ERROR (\S+\.pyi?):(\d+)", re.MULTILINE)


def flagged(checker, folder, *targets, site=(), untyped="nothing"):
    """Return the `(file name, line)` of each error, and the report.

    The folders of `site` count as installed. Mypy reads the package `untyped` without `py.typed`.
    """
    settings = _MYPY.format(cache=MYPY_CACHE / "plain", untyped=untyped)
    (folder / "checkers.ini").write_text(settings)
    (folder / "pyrefly.toml").touch()  # Without one, it reports only the gravest errors.
    done = python(
        *("-m", checker, *_COMMANDS[checker], *targets),
        cwd=folder,
        path=[*site, Path(tvm_ffi.__file__).parents[1]],
        env={"PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"},
        check=False,
    )
    places = [[part for part in match if part] for match in _ERROR.findall(done.stdout)]
    assert done.returncode == bool(places), done.stdout + done.stderr
    return {(os.path.basename(file), int(line)) for file, line in places}, done.stdout


def marked(file):
    """Return the places of the lines that end in `# mistake`, in the same form."""
    lines = enumerate(file.read_text().splitlines(), 1)
    return {(file.name, number) for number, line in lines if line.endswith("# mistake")}
