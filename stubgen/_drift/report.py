"""Reports drift as text, as JSON, or as GitHub's workflow commands."""

import difflib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from .._emit.literals import printable
from .._files import Difference
from .._model import Hint
from .._summary import counted
from .changes import Change, Comparison
from .surface import surface


class Drift(NamedTuple):
    difference: Difference
    changes: list[Change]

    def path(self) -> str:
        return printable(os.path.relpath(self.difference.path))


def analyse(found: Sequence[Difference], bases: Mapping[Hint, Hint]) -> list[Drift]:
    modules = {hint.module for hint in bases}
    return [Drift(item, list(_changes(item, Comparison(bases), modules))) for item in found]


def _changes(difference: Difference, comparison: Comparison, modules: set[str]) -> Iterator[Change]:
    path, old, new, prefix, remark = difference
    if remark:
        yield Change(prefix, remark, False)
        return
    if old is None and path.suffix == ".py" and path.with_suffix(".pyi").exists():
        yield Change(path.name, "is missing, so its stub's names cannot be imported", True)
    if path.suffix not in (".py", ".pyi"):
        return
    module = _module_name(path, modules)
    try:
        before = surface(old or b"", prefix, module)
    except SyntaxError as error:
        yield Change(path.name, "is not valid Python", True, error.lineno or 1)
        return
    # The bindings and loaders that come with the stubs declare nothing of the API.
    if path.suffix == ".pyi" or b"tvm-ffi-stubgen(begin)" in (new or b""):
        yield from comparison.changes(before, surface(new or b"", prefix, module))


def _module_name(path: Path, modules: set[str]) -> str:
    """Find the file among the modules that hold classes."""
    folders = path.absolute().with_suffix("").parts
    parts = [part.removesuffix("-stubs") for part in folders if part != "__init__"]
    names = (".".join(parts[start:]) for start in range(len(parts)))
    packages = {module.rpartition(".")[0] for module in modules}
    return next((name for name in names if name.rpartition(".")[0] in packages), path.stem)


def is_failure(drifts: Sequence[Drift], fail_on: str) -> bool:
    if fail_on == "breaking":
        return any(change.breaking for drift in drifts for change in drift.changes)
    return bool(drifts)


def diff(difference: Difference) -> list[str]:
    old, new = (
        [line.decode("utf-8", "replace") for line in (content or b"").splitlines()]
        for content in (difference.old, difference.new)
    )
    name = os.path.relpath(difference.path)
    lines = difflib.unified_diff(old, new, f"{name} (stored)", f"{name} (fresh)", lineterm="")
    return list(map(printable, lines))


def _verdict(change: Change) -> str:
    return "breaking" if change.breaking else "compatible"


def text(drifts: Sequence[Drift], command: str) -> Iterator[str]:
    for drift in drifts:
        yield from diff(drift.difference)
    yield ""
    yield from (f"{drift.difference.state}: {drift.path()}" for drift in drifts)
    for change in (change for drift in drifts for change in drift.changes):
        yield printable(f"{_verdict(change)}: {change.name}: {change.message}")
    yield _closing(drifts, command)


def _closing(drifts: Sequence[Drift], command: str) -> str:
    breaking = sum(change.breaking for drift in drifts for change in drift.changes)
    totals = f"{counted(len(drifts), 'file')} out of date, {counted(breaking, 'breaking change')}"
    return f"{totals}. To mend, run: {printable(command)}"


def github(drifts: Sequence[Drift], command: str, fail_on: str) -> Iterator[str]:
    def annotation(drift: Drift, line: int, title: str, message: str, breaking: bool) -> str:
        level = "error" if breaking or fail_on == "any" else "warning"
        file = drift.path().replace("%", "%25").replace(":", "%3A").replace(",", "%2C")
        message = printable(message).replace("%", "%25")
        return f"::{level} file={file},line={line},title={title}::{message}"

    for drift in drifts:
        for change in drift.changes:
            title = f"{_verdict(change).capitalize()} API change"
            message = f"{change.name}: {change.message}"
            yield annotation(drift, change.line, title, message, change.breaking)
        if not drift.changes:
            yield annotation(drift, 1, "Stub drift", f"the file is {drift.difference.state}", False)
    yield _closing(drifts, command)


def as_json(drifts: Sequence[Drift], command: str) -> str:
    changes = [
        {"file": drift.path(), **change._asdict()} for drift in drifts for change in drift.changes
    ]
    report = {
        "up_to_date": not drifts,
        "breaking": any(change["breaking"] for change in changes),
        "files": [{"path": drift.path(), "state": drift.difference.state} for drift in drifts],
        "changes": changes,
        "command": command,
    }
    return json.dumps(report, indent=2)
