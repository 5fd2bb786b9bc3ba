"""The files that make a folder of stubs a stub package (PEP 561), and let pip build its wheel."""

import re
from collections.abc import Iterator
from pathlib import Path

from .._emit import literals

# Checkers then take from the package itself every module that has no stub.
MARKER = b"partial\n"


def folder_name(package: str) -> str:
    return f"{package}-stubs"


def project(package: str, version: str) -> str:
    """Return the `pyproject.toml`. It lies among the stubs, as their parent may have its own."""
    release = re.match(r"[0-9]+(\.[0-9]+)*", version)
    name = re.sub("[^A-Za-z0-9]+", "-", folder_name(package)).lstrip("-")
    return f"""\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "{name}"
version = "{release[0] if release else 0}"
description = {literals.string(f"Type stubs for what {package} takes from the TVM FFI registry")}
classifiers = ["Typing :: Stubs Only"]

[tool.hatch.build]
ignore-vcs = true
include = ["*.pyi", "py.typed"]

[tool.hatch.build.targets.wheel.sources]
"" = {literals.string(folder_name(package))}
"""


def advice(package: str, stubs: Path, is_typed: bool) -> Iterator[str]:
    """Tell the user how checkers get to see the stubs."""
    import shlex

    yield f"To install the stubs: pip install {shlex.quote(str(stubs.absolute()))}"
    yield f"Pyright also finds {stubs.name} in a folder named typings, without installing."
    if not is_typed:
        yield f"{package} has no py.typed, so mypy needs this in pyproject.toml to read all of it:"
        yield "  [[tool.mypy.overrides]]"
        yield f'  module = "{package}.*"'
        yield "  follow_untyped_imports = true"
