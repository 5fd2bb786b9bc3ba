"""Compares planned files with the disk, and replaces those that differ."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from . import _header
from ._errors import StubError
from ._layout import ALIASES, EXPORTS, FUNCTIONS, LOADER, TYPES
from ._model import Hint
from ._summary import Summary

_MODULES = ("__init__", ALIASES, EXPORTS, FUNCTIONS, LOADER, TYPES)


class Output(NamedTuple):
    path: Path
    content: bytes
    prefix: str


class Extent(NamedTuple):
    """What a check must know of a run, beyond the files that differ."""

    files: list[Path]
    roots: list[Path]
    """The import roots of those files, and of the hand-written modules that they stand for."""
    bases: dict[Hint, Hint]
    """Each class's base, by which a change of type is judged."""


@dataclass
class Plan:
    outputs: list[Output] = field(default_factory=list)
    placeholders: list[Path] = field(default_factory=list)
    """The `__init__.py` files that only need to exist."""
    folders: list[Path] = field(default_factory=list)
    """Where files of earlier runs may be left."""
    bases: dict[Hint, Hint] = field(default_factory=dict)
    libraries: str = ""
    """Where the loader looks for them."""
    roots: list[Path] = field(default_factory=list)

    def extent(self) -> Extent:
        return Extent([output.path for output in self.outputs], self.roots, self.bases)

    def places(self, path: Path) -> list[str]:
        """Spell a path in the ways that stay true when the output is moved as a whole."""
        folders = sorted(set(self.folders).intersection(path.parents))
        return [path.relative_to(folder).as_posix() for folder in folders or [path.parent]]


class Difference(NamedTuple):
    """A file that is missing (no `old`), left over (no `new`) or stale."""

    path: Path
    old: bytes | None
    """The content on which `new` is based, byte for byte."""
    new: bytes | None
    prefix: str
    remark: str = ""
    """What is wrong, where writing the file again would not mend it."""

    @property
    def state(self) -> str:
        return "missing" if self.old is None else "left over" if self.new is None else "stale"

    @property
    def is_drift(self) -> bool:
        """Whether more is wrong than the seal or the line ends."""
        old, new = (content and _header.unsealed(content) for content in (self.old, self.new))
        return old != new or bool(self.remark)


def stored(path: Path) -> bytes | None:
    """Return a file's content, or None if there is no such file."""
    return path.read_bytes() if path.exists() else None


def python_files(paths: Sequence[Path]) -> list[Path]:
    """Return the Python files among the paths and under them, outside hidden folders and venvs."""
    if missing := [path for path in paths if not path.exists()]:
        raise StubError("\n".join(f"{path} does not exist" for path in missing))
    files = [path for path in paths if not path.is_dir()]
    for folder, folders, names in (entry for path in paths for entry in os.walk(path)):
        folders[:] = [
            n for n in folders if n[0] != "." and not Path(folder, n, "pyvenv.cfg").exists()
        ]
        files += [path for name in names if (path := Path(folder, name)).is_file()]
    unique = {file.resolve(): file for file in sorted(files) if file.suffix in (".py", ".pyi")}
    return list(unique.values())


def differences(plan: Plan, summary: Summary) -> list[Difference]:
    """Return what a run would write and remove."""
    found, conflicts, planned, replaced = [], [], [], set()
    for path, content, prefix in plan.outputs:
        old = stored(path)
        new = _header.sealed(content, plan.libraries, plan.places(path)[0], old)
        planned.append(_header.parse(new) or _header.Header())
        if header := _header.parse(old or b""):
            replaced.add(_run(header))
        # An empty file holds nothing to lose, and is what a truncated stub looks like.
        elif _header.normalised(old or b"") not in (b"", new):
            conflicts.append(f"{path} was not generated, so it is kept; move it away")
        if old is None or _header.normalised(old) != new:
            found.append(Difference(path, old, new, prefix))
    if conflicts:
        raise StubError("\n".join(conflicts))
    runs = set(map(_run, planned))
    # A file of format version 1 does not say where the libraries lay.
    runs |= replaced & {(header.source, "") for header in planned}
    found += _left_overs(plan, runs, replaced, summary)
    return sorted(found, key=lambda difference: difference.path)


def _run(header: _header.Header) -> tuple[str, str]:
    return header.source, header.libraries


def _left_overs(
    plan: Plan, runs: set[tuple[str, str]], replaced: set[tuple[str, str]], summary: Summary
) -> Iterator[Difference]:
    """Find the files of these runs that the plan no longer has, and mend the placeholders."""
    headers = {
        path: _header.read(path) for folder in set(plan.folders) for path in _files_in(folder)
    }
    planned = {output.path for output in plan.outputs}
    owned = set()
    for path, header in headers.items():
        if not (header and header.source) or path in planned or _is_copy(plan, path, header):
            continue
        if _run(header) in runs:
            owned.add(path)
        elif _run(header) in replaced:
            summary.note("kept, from other settings whose files were partly replaced", str(path))
    for path in plan.placeholders:
        if path in owned or not path.exists():
            old = stored(path)
            yield Difference(path, old, _header.licence(old) + _header.Header().text().encode(), "")
    owned -= set(plan.placeholders)
    emptied = _emptied(headers, owned, {*planned, *plan.placeholders})
    for path in owned | {path for path in emptied if not _header.is_edited(path.read_bytes())}:
        yield Difference(path, stored(path), None, (headers[path] or _header.Header()).prefix)


def _is_copy(plan: Plan, path: Path, header: _header.Header) -> bool:
    if path.is_symlink():
        return True
    if header.file:
        return header.file not in plan.places(path)
    return path.suffix == ".py" and path.stem not in _MODULES


def _files_in(folder: Path) -> Iterable[Path]:
    # The folders of a partial stub package have no `__init__`.
    return sorted(folder.rglob("*.pyi")) if folder.name.endswith("-stubs") else _walk(folder)


def _walk(folder: Path, descend: bool = True) -> Iterator[Path]:
    """Yield the Python files of the packages in a folder, not of a build or venv beside them."""
    for path in sorted(folder.iterdir()) if folder.is_dir() else []:
        if path.suffix in (".py", ".pyi"):
            yield path
        elif descend and path.name.isidentifier() and not path.is_symlink():
            yield from _walk(path, any(path.glob("__init__.py*")))


def _emptied(
    headers: dict[Path, _header.Header | None], removed: set[Path], planned: set[Path]
) -> set[Path]:
    """Find the placeholders of packages that will hold nothing."""
    bare = {path for path, header in headers.items() if header == _header.Header()}
    occupied = {
        folder for path in (headers.keys() - removed - bare) | planned for folder in path.parents
    }
    vacated = {folder for path in removed for folder in path.parents}
    return {path for path in bare if path.parent in vacated - occupied}


def write(found: Sequence[Difference]) -> None:
    """Write and remove the files; or none of them, if one holds work that would be lost."""
    remedy = "delete it to generate it again, or delete its header to make it yours"
    if edited := [
        item.path for item in found if item.is_drift and _header.is_edited(item.old or b"")
    ]:
        raise StubError("\n".join(f"{path} was edited, so it is kept; {remedy}" for path in edited))
    _replace(found)
    _remove([item.path for item in found if item.new is None])


def _replace(found: Sequence[Difference]) -> None:
    """Write every file aside before renaming any, so that a failure leaves the old set whole."""
    targets = {item.path.resolve(): item.new for item in found if item.new is not None}
    with contextlib.ExitStack() as stack:
        aside = {}
        for folder in {target.parent for target in targets}:
            folder.mkdir(parents=True, exist_ok=True)
            aside[folder] = stack.enter_context(tempfile.TemporaryDirectory("", ".", folder))
        staged = {Path(aside[target.parent], target.name): target for target in targets}
        for partial, target in staged.items():
            partial.write_bytes(targets[target])
            if target.exists():
                shutil.copymode(target, partial)
        # Loading the libraries takes long enough for an editor to save a file.
        if changed := [
            item.path for item in found if stored(item.path) not in (item.old, item.new)
        ]:
            raise StubError(
                "\n".join(f"{path} changed during the run; run again" for path in changed)
            )
        for partial, target in staged.items():
            partial.replace(target)


def _remove(paths: Sequence[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)
    for folder in sorted({path.parent for path in paths}, reverse=True):
        if not any(folder.glob("*.py*")):
            shutil.rmtree(folder / "__pycache__", ignore_errors=True)
            with contextlib.suppress(OSError):
                folder.rmdir()
