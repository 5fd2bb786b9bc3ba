"""The files that make a folder of stubs a stub package (PEP 561), and let pip build its wheel."""

import re
from collections.abc import Iterator
from pathlib import Path

from .._emit import literals

# Checkers then take from the package itself every module that has no stub.
MARKER = b"partial\n"

_FILES = """\
[tool.hatch.build]
ignore-vcs = true
include = ["*.pyi", "py.typed"]

[tool.hatch.build.targets.wheel.sources]
"" = {place}
"""
# Checkers look for the marker only in the top folder, also for a member of a namespace package.
_MEMBER_FILES = """\
[tool.hatch.build.targets.wheel]
bypass-selection = true
force-include = {{ "." = {place}, "py.typed" = {marker} }}
"""


def folder(package: str) -> Path:
    """A member of a namespace package has a folder, and a distribution, of its own."""
    top, *rest = package.split(".")
    return Path(f"{top}-stubs", *rest)


def version(root: Path, file: Path, declared: str) -> str:
    """Return that of the distribution which installed the file, else the `declared` one."""
    from importlib import metadata

    entry = f"\n{file.relative_to(root).as_posix()},"
    for each in metadata.distributions(path=[str(root)]):
        if entry in "\n" + (each.read_text("RECORD") or ""):
            return each.version
    release = re.match(r"[0-9]+(\.[0-9]+)*", declared)
    return release[0] if release else "0"


def project(package: str, version: str) -> str:
    """Return the `pyproject.toml`. It lies among the stubs, as their parent may have its own."""
    name = re.sub("[^A-Za-z0-9]+", "-", f"{package}-stubs").lstrip("-")
    place = literals.string(folder(package).as_posix())
    marker = literals.string(f"{folder(package).parts[0]}/py.typed")
    files = _MEMBER_FILES if "." in package else _FILES
    return f"""\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "{name}"
version = {literals.string(version)}
description = {literals.string(f"Type stubs for what {package} takes from the TVM FFI registry")}
classifiers = ["Typing :: Stubs Only"]

{files.format(place=place, marker=marker)}"""


def advice(package: str, stubs: Path, is_typed: bool) -> Iterator[str]:
    """Tell the user how checkers get to see the stubs."""
    import shlex

    yield f"To install the stubs: pip install {shlex.quote(str(stubs.absolute()))}"
    yield "Pyright also finds the stubs in a folder named typings, without installing."
    if not is_typed:
        yield f"{package} has no py.typed, so mypy needs this in pyproject.toml to read all of it:"
        yield "  [[tool.mypy.overrides]]"
        yield f'  module = "{package}.*"'
        yield "  follow_untyped_imports = true"
