"""Reads the Python files of an earlier release, from a folder, a wheel or a git revision."""

import io
import subprocess
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath

from .._errors import StubError
from .._files import python_files

Parts = tuple[str, ...]
Key = tuple[str, str]
"""A module's name, and the suffix of its file."""

_SUFFIXES = (".py", ".pyi")


def key(parts: Parts) -> Key:
    """Name a file by its path from the import root. A stub package counts as its package."""
    stem, dot, suffix = parts[-1].rpartition(".")
    names = [*parts[:-1], stem]
    names[0] = names[0].removesuffix("-stubs")
    return ".".join(names).removesuffix(".__init__"), dot + suffix


def read(base: str, near: Iterable[Path]) -> dict[Parts, bytes]:
    """`near` has the folders in whose repositories a revision may be."""
    path = Path(base).absolute()
    if base and path.is_dir():
        # The folder may itself be the package.
        top = path.resolve()
        return {
            file.relative_to(top.parent).parts: file.read_bytes() for file in python_files([top])
        }
    if path.is_file():
        return _wheel(path)
    problem = ""
    for folder in filter(Path.is_dir, near):
        try:
            return _revision(base, folder)
        except subprocess.CalledProcessError as error:
            problem = error.stderr.decode(errors="replace").strip()
    advice = "A shallow clone may have to fetch it first"
    raise StubError(f"{base!r} is no folder, wheel or git revision ({problem}). {advice}")


def _wheel(path: Path) -> dict[Parts, bytes]:
    try:
        with zipfile.ZipFile(path) as wheel:
            names = (name for name in wheel.namelist() if name.endswith(_SUFFIXES))
            return {PurePosixPath(name).parts: wheel.read(name) for name in names}
    except zipfile.BadZipFile as error:
        raise StubError(f"{path} is no wheel: {error}") from None


def _revision(revision: str, folder: Path) -> dict[Parts, bytes]:
    def git(*args: str, given: bytes = b"") -> bytes:
        done = subprocess.run(["git", *args], cwd=folder, input=given, capture_output=True)
        done.check_returncode()
        return done.stdout

    blobs = {}
    for row in git("ls-tree", "-rz", "--full-tree", "--end-of-options", revision).split(b"\0")[:-1]:
        facts, _, name = row.partition(b"\t")
        if facts.startswith(b"100") and (path := name.decode(errors="replace")).endswith(_SUFFIXES):
            blobs[PurePosixPath(path).parts] = facts.split()[2]
    stream = io.BytesIO(git("cat-file", "--batch", given=b"\n".join(blobs.values())))
    return {parts: stream.read(int(stream.readline().split()[2]) + 1)[:-1] for parts in blobs}


def under_root(
    files: dict[Parts, bytes], wanted: Collection[Key], root: Path
) -> dict[Parts, bytes]:
    """Find the import root that holds the wanted files, and return what lies under it.

    Of several, take the one whose path ends like today's `root`, else the fullest.
    """
    votes = Counter(p[:n] for p in files for n in range(len(p)) if key(p[n:]) in wanted)

    def rank(top: Parts) -> tuple[int, int, int]:
        pairs = zip(reversed(top), reversed(root.parts), strict=False)
        return [*(a == b for a, b in pairs), False].index(False), votes[top], -len(top)

    if not votes:
        return {}
    top = max(votes, key=rank)
    return {parts[len(top) :]: text for parts, text in files.items() if parts[: len(top)] == top}
