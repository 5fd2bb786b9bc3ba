"""Finds the files that a tool could have looked for, since a new one among them may win."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# The coarsest clock of any file system. Within one tick, a second edit leaves the same times.
_TICK_NS = 2_000_000_000
_END = ""


def identity(path: str | Path) -> str | None:
    """Return what any change to a file or folder changes, or None if it is too young to tell.

    Unlike the time of modification, an inode's time of change cannot be set back.
    """
    try:
        status = os.stat(path)
    except OSError:
        return "absent"
    if status.st_ctime_ns >= time.time_ns() - _TICK_NS:
        return None
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


@dataclass
class Search:
    """Looks for names in folders. In those that it passes, any file with a suffix counts too."""

    tree: dict[str, Any]
    """The parts of the names, so that a folder costs one listing and no probe for each name."""
    suffixes: Sequence[str]
    results: dict[str, tuple[dict[str, str | None], list[str]]]
    """For each folder: the identities of those that were listed, and the files found."""

    @classmethod
    def of(cls, names: Iterable[str], folders: Iterable[str], suffixes: Sequence[str]) -> Search:
        """Return a search for `names`, which may have several parts, in each of `folders`."""
        tree: dict[str, Any] = {"/": {}}
        for name in names:
            node = tree["/"] if name.startswith("/") else tree
            for part in name.split("/"):
                if part not in ("", "."):
                    node = node.setdefault(part, {})
            node[_END] = 0
        roots = [*folders, "/"] if tree["/"] else folders
        return cls(tree, suffixes, {folder: ({}, []) for folder in roots})

    def found(self, start: Path) -> set[str]:
        """Return the files that exist now. Only folders that have changed are listed again."""
        for folder, (listed, _) in self.results.items():
            now = (identity(os.path.join(start, place)) or "" for place in listed)
            if not listed or [*now] != [*listed.values()]:
                listed = {}
                tree = self.tree["/"] if folder == "/" else self.tree
                self.results[folder] = listed, [*self._within(start, folder, tree, listed)]
        return {path for _, paths in self.results.values() for path in paths}

    def _within(
        self, start: Path, folder: str, tree: dict[str, Any], listed: dict[str, str | None]
    ) -> Iterator[str]:
        place = os.path.join(start, folder)
        listed[folder] = identity(place)
        try:
            entries = os.listdir(place)
        except PermissionError:  # It may still be searched.
            entries = [entry for entry in tree if entry not in (_END, "/")]
        except OSError:
            return
        suffixes = tuple(self.suffixes)
        yield from (os.path.join(folder, entry) for entry in entries if entry.endswith(suffixes))
        for entry in tree.keys() & [*entries, ".."]:
            path = os.path.join(folder, entry)
            if _END in tree[entry] and os.path.isfile(os.path.join(place, entry)):
                yield path
            else:
                yield from self._within(start, path, tree[entry], listed)
