"""Records what a product was made from, and tells what has changed since."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from ._search import Search, identity

# These change what a command does without showing in it.
_VARIABLES = (
    "CCC_OVERRIDE_OPTIONS",
    "COMPILER_PATH",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "C_INCLUDE_PATH",
    "GCC_EXEC_PREFIX",
    "HIPCC_COMPILE_FLAGS_APPEND",
    "LD_RUN_PATH",
    "LIBRARY_PATH",
    "NVCC_APPEND_FLAGS",
    "NVCC_CCBIN",
    "NVCC_PREPEND_FLAGS",
)

# Compilers and libraries are large, so a file is read only if its identity has changed.
_digests: dict[str, str] = {}


def _digest(path: str | Path) -> tuple[str | None, str]:
    """Return the digest of a file, or None if there is none, and its key in `_digests`."""
    version = identity(path)
    key = f"{version} {path}"
    if key in _digests:
        return _digests[key], key
    digest = hashlib.sha256()
    try:
        with open(path, "rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    except OSError:
        return None, ""
    if version not in (None, "absent"):
        _digests[key] = digest.hexdigest()
    return digest.hexdigest(), key


def changed_since(path: Path, time_ns: int) -> bool:
    """Return whether the file exists and was touched after that time."""
    return os.path.exists(path) and max(path.stat().st_ctime_ns, path.lstat().st_ctime_ns) > time_ns


def short_hash(text: str) -> str:
    """Return 16 digits that stand for the text."""
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


def stem(name: str) -> str:
    """Return a start for the names of our own files, which leaves room for their endings."""
    return name if len(os.fsencode(name)) <= 200 else name[:40] + short_hash(name)


def _locate(program: str) -> Path:
    return Path(shutil.which(program) or program).absolute()


@dataclass(frozen=True)
class Stamp:
    """The record of the `command` that makes `product`. Relative paths start at `folder`."""

    folder: Path
    product: str
    command: str

    @property
    def _path(self) -> Path:
        return self.folder / f"{stem(Path(self.product).name)}.stamp"

    def write(self, read: set[str], search: Search, programs: set[str], started: int) -> None:
        """Record what the command read since it `started`, and what its `search` finds."""
        known = {}

        def state(path: Path) -> str | None:
            digest, key = _digest(path)
            if key in _digests:
                known[key] = digest
            # If an input changed while the tool ran, the product is of neither version for certain.
            return "unknown" if changed_since(path, started) else digest

        # One that came while the tool ran may have been missed, so it is new to the next build.
        found = {
            f for f in search.found(self.folder) if not changed_since(self.folder / f, started)
        }
        files = {name: state(self.folder / name) or "unknown" for name in sorted(read)}
        record = {
            "command": self.command,
            "product": _digest(self.folder / self.product)[0],
            "variables": {name: os.environ.get(name) for name in _VARIABLES},
            "programs": {name: state(_locate(name)) for name in sorted(programs)},
            "files": files,
            "search": vars(search),
            "found": sorted(found - read),
            "known": known,
        }
        self._path.write_text(json.dumps(record))

    def files(self) -> list[str]:
        """Return the files that the command read. It has run, or is up to date."""
        return list(json.loads(self._path.read_bytes())["files"])

    def change(self, deployed: bool) -> str | None:
        """Say why the product is out of date, if it is.

        Where it is `deployed`, what only a build needs may be gone, and the shared libraries are
        those that the machine has.
        """
        try:
            record = json.loads(self._path.read_bytes())
            _digests.update(record["known"])
            if record["command"] != self.command:
                return f"the command for {self.product} has changed"
            if record["product"] != _digest(self.folder / self.product)[0]:
                return f"{self.product} is missing or damaged"
            states = [(f"${n}", old, os.environ.get(n)) for n, old in record["variables"].items()]
            states += [(n, old, _digest(_locate(n))[0]) for n, old in record["programs"].items()]
            states += [
                (name, old, _digest(os.path.join(self.folder, name))[0])
                for name, old in record["files"].items()
                if not (deployed and ".so" in Path(name).suffixes)
            ]
            found = Search(**record["search"]).found(self.folder).difference(record["files"])
            gone, new = {*record["found"]} - found, found.difference(record["found"])
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return f"there is no record of building {self.product}"
        for name, old, now in states:
            if old != now and not (deployed and now is None):
                return f"{name} has changed"
        for name in sorted(new):
            if not (deployed and {".a", ".so"} & {*Path(name).suffixes}):
                return f"{name} has appeared"
        return f"{min(gone)} has gone" if gone and not deployed else None
