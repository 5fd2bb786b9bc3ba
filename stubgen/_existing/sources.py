"""Finds and parses the source files of a hand-written package."""

import ast
import contextlib
import importlib.util
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from .. import _header
from .._errors import StubError
from .._names import is_dotted_name

_TYPE_COMMENT = re.compile(rb"#\s*type:(?!\s*ignore)")
_BLOCK = re.compile(rb"\s*#\s*tvm-ffi-stubgen\((begin\):\s*object/|end\))")


def modules(package: str, folder: Path, suffix: str = ".py") -> Iterator[tuple[str, Path]]:
    """Yield each importable module in the package's folder, with its file."""
    for file in sorted(folder.rglob(f"*{suffix}")):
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


def block_lines(file: Path) -> set[int]:
    """Return the numbers of the lines that a generator wrote into the file's classes."""
    numbers, inside = set(), False
    for number, line in enumerate(file.read_bytes().splitlines(), 1):
        if marker := _BLOCK.match(line):
            inside = marker[1] != b"end)"
        elif inside:
            numbers.add(number)
    return numbers


def text(file: Path) -> str:
    """Return a module's text, without what the generator puts around it."""
    return importlib.util.decode_source(_header.body(file.read_bytes())).strip("\n") + "\n"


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
