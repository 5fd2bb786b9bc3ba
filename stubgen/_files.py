"""Compares planned files with the disk, and replaces those that differ."""

import contextlib
import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from . import _header
from ._errors import StubError
from ._model import Hint


class Output(NamedTuple):
    path: Path
    content: bytes
    prefix: str


@dataclass
class Plan:
    outputs: list[Output] = field(default_factory=list)
    placeholders: list[Path] = field(default_factory=list)
    """The `__init__.py` files that only need to exist."""
    folders: list[Path] = field(default_factory=list)
    """Where files of earlier runs may be left."""
    bases: dict[Hint, Hint] = field(default_factory=dict)
    """Each class's base, by which a change of type is judged."""


class Difference(NamedTuple):
    """A file that is missing (no `old`), left over (no `new`) or stale."""

    path: Path
    old: bytes | None
    new: bytes | None
    prefix: str
    remark: str = ""
    """What is wrong, where writing the file again would not mend it."""

    @property
    def state(self) -> str:
        return "missing" if self.old is None else "left over" if self.new is None else "stale"


def _normalised(content: bytes) -> bytes:
    """A checkout or an editor may add a byte order mark and carriage returns."""
    return content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")


def differences(plan: Plan) -> list[Difference]:
    found, conflicts, sources = [], [], set()
    for path, content, prefix in plan.outputs:
        old = _normalised(path.read_bytes()) if path.exists() else None
        # An empty file holds nothing to lose, and is what a truncated stub looks like.
        if old and _header.parse(old) is None:
            conflicts.append(f"{path} was not generated, so it is kept; move it away")
        if old != content:
            found.append(Difference(path, old, content, prefix))
        # Whichever run wrote a file that this one replaces was an earlier form of this one.
        sources |= {h.source for h in map(_header.parse, (old or b"", content)) if h and h.source}
    if conflicts:
        raise StubError("\n".join(conflicts))
    stored = {path: _header.read(path) for folder in set(plan.folders) for path in _walk(folder)}
    planned = {output.path for output in plan.outputs}
    owned = {path for path, h in stored.items() if h and h.source in sources} - planned
    bare = _header.Header().text().encode()
    for path in plan.placeholders:
        if path in owned or not path.exists():
            old = path.read_bytes() if path in owned else None
            found.append(Difference(path, old, bare, ""))
    owned -= set(plan.placeholders)
    if owned:
        owned |= _emptied(stored, owned, {*planned, *plan.placeholders})
    for path in owned:
        header = stored[path] or _header.Header()
        found.append(Difference(path, _normalised(path.read_bytes()), None, header.prefix))
    return sorted(found, key=lambda difference: difference.path)


def _walk(folder: Path, descend: bool = True) -> Iterator[Path]:
    """Yield the Python files of the packages in a folder, not of a build or venv beside them."""
    for path in sorted(folder.iterdir()) if folder.is_dir() else []:
        if path.suffix in (".py", ".pyi"):
            yield path
        elif descend and path.name.isidentifier() and not path.is_symlink():
            yield from _walk(path, any(path.glob("__init__.py*")))


def _emptied(
    stored: dict[Path, _header.Header | None], removed: set[Path], planned: set[Path]
) -> set[Path]:
    """Find the placeholders of packages that will hold nothing."""
    bare = {path for path, header in stored.items() if header == _header.Header()}
    occupied = {
        folder for path in (stored.keys() - removed - bare) | planned for folder in path.parents
    }
    vacated = {folder for path in removed for folder in path.parents}
    return {path for path in bare if path.parent in vacated - occupied}


def write(found: Sequence[Difference]) -> None:
    """Write every file aside before renaming any, so that a failure leaves the old set whole."""
    staged: list[tuple[Path, Path]] = []
    try:
        for path, old, new, *_ in found:
            if new is not None:
                target = path.resolve() if path.is_symlink() else path
                target.parent.mkdir(parents=True, exist_ok=True)
                partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
                staged.append((partial, target))
                partial.write_bytes(new)
                if old is not None:
                    shutil.copymode(target, partial)
        while staged:
            os.replace(*staged[-1])
            staged.pop()
    finally:
        for partial, _ in staged:
            partial.unlink(missing_ok=True)
    removed = [difference.path for difference in found if difference.new is None]
    for path in removed:
        path.unlink()
    for folder in sorted({path.parent for path in removed}, reverse=True):
        if not any(folder.glob("*.py*")):
            shutil.rmtree(folder / "__pycache__", ignore_errors=True)
            with contextlib.suppress(OSError):
                folder.rmdir()
