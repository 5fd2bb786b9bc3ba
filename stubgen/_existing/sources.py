"""Finds and parses the source files of a hand-written package."""

import ast
import contextlib
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from .._errors import StubError
from .._names import is_dotted_name

_TYPE_COMMENT = re.compile(rb"#\s*type:(?!\s*ignore)")


def modules(package: str, folder: Path) -> Iterator[tuple[str, Path]]:
    """Yield each importable module in the package's folder, with its file."""
    for file in sorted(folder.rglob("*.py")):
        parts = file.relative_to(folder).with_suffix("").parts
        name = ".".join([package, *parts]).removesuffix(".__init__")
        if is_dotted_name(name) and parts[-1] != "__main__":
            yield name, file


def relative_path(module: str, file: Path) -> Path:
    """Return the path of the module's file from its import root."""
    depth = module.count(".") + 1 + (file.stem == "__init__")
    return Path(*file.parts[-depth:])


def import_root(module: str, file: Path) -> Path:
    return file.parents[len(relative_path(module, file).parts) - 1]


def parse(file: Path) -> ast.Module:
    source = file.read_bytes()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # A doubtful escape is for the package to mend.
            # A misplaced type comment is an error to a checker, but not to Python.
            if _TYPE_COMMENT.search(source):
                with contextlib.suppress(SyntaxError):
                    return ast.parse(source, str(file), type_comments=True)
            return ast.parse(source, str(file))
    except (SyntaxError, ValueError, RecursionError) as error:
        raise StubError(f"cannot read the definitions in {file}: {error}") from None
