"""Reports drift as text, Markdown, JSON, or GitHub's workflow commands. The verdict comes first."""

import difflib
import json
import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from .._emit.literals import printable
from .._files import Difference
from .._summary import counted
from .analysis import Drift
from .api import Change

_VERDICTS = ("breaking", "accepted", "compatible", "private")


def _shown(path: Path) -> str:
    return printable(os.path.relpath(path))


def _line(change: Change) -> str:
    return printable(f"{change.name}: {change.message}")


def diff(difference: Difference) -> list[str]:
    old, new = (
        [line.decode("utf-8", "replace") for line in (content or b"").splitlines()]
        for content in (difference.old, difference.new)
    )
    name = os.path.relpath(difference.path)
    lines = difflib.unified_diff(old, new, f"{name} (stored)", f"{name} (fresh)", lineterm="")
    return list(map(printable, lines))


def _accepts(pattern: str, change: Change) -> bool:
    """A name also covers what lies under it."""
    return pattern == _line(change) or any(
        fnmatchcase(change.name, each) for each in (pattern, f"{pattern}.*")
    )


def _code(text: str) -> str:
    """Fence text from a library, so that Markdown shows it as it is."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"


class Report:
    def __init__(
        self,
        drifts: Sequence[Drift],
        files: Sequence[Difference],
        accepted: Sequence[str],
        base: str | None,
        command: str,
    ) -> None:
        """`files` are out of date, and `command` mends them. Against a `base` none are."""
        self._files, self._base, self._command = files, base, command
        self._groups: dict[str, list[Drift]] = {verdict: [] for verdict in _VERDICTS}
        self._unused = set(accepted)
        for drift in sorted(drifts, key=lambda drift: drift.change.name):
            self._groups[self._judged(drift, accepted)].append(drift)

    def _judged(self, drift: Drift, accepted: Sequence[str]) -> str:
        change = drift.change
        if change.is_private:
            return "private"
        if not change.breaking:
            return "compatible"
        patterns = {pattern for pattern in accepted if _accepts(pattern, change)}
        self._unused -= patterns
        return "accepted" if patterns else "breaking"

    def fails(self, fail_on: str) -> bool:
        others = fail_on == "any" and (self._files or self._groups["compatible"])
        return bool(self._groups["breaking"] or others)

    def _verdict(self) -> str:
        counts = {verdict: len(group) for verdict, group in self._groups.items()}
        parts = [] if self._base else [f"{counted(len(self._files), 'file')} out of date"]
        parts.append(counted(counts.pop("breaking"), "breaking change"))
        parts += [f"{count} {verdict}" for verdict, count in counts.items() if count]
        return ", ".join(parts) + (f" since {printable(self._base)}." if self._base else ".")

    def _listed(self, verbose: bool) -> Iterator[tuple[str, Drift]]:
        for verdict in _VERDICTS[: None if verbose else -1]:
            yield from ((verdict, drift) for drift in self._groups[verdict])

    def _closing(self) -> Iterator[str]:
        if self._base:
            yield from (f"accepted, but not found: {printable(p)}" for p in sorted(self._unused))
        if self._groups["breaking"] and self._base:
            yield "To allow a break, give its name to --accept, or to the setting accept."
        elif self._groups["breaking"]:
            yield "Once the stubs are written again, only --against finds these breaks."
        if self._files:
            yield f"To mend, run: {printable(self._command)}"

    def text(self, verbose: bool) -> Iterator[str]:
        yield self._verdict()
        yield from (f"{verdict}: {_line(drift.change)}" for verdict, drift in self._listed(verbose))
        yield from (f"{item.state}: {_shown(item.path)}" for item in self._files)
        yield from self._closing()

    def markdown(self, verbose: bool) -> Iterator[str]:
        yield f"**{self._verdict()}**"
        last = ""
        for verdict, (_, change) in self._listed(verbose):
            if verdict != last:
                title = "Accepted breaking" if verdict == "accepted" else verdict.capitalize()
                yield f"\n### {title} changes\n"
            last, message = verdict, re.sub(r"[\\`*_<\[&~]", r"\\\g<0>", printable(change.message))
            yield f"- {_code(printable(change.name))}: {message}"
        if self._files:
            yield "\n### Files\n"
            yield from (f"- {_code(_shown(item.path))} is {item.state}" for item in self._files)
            yield f"\nTo mend, run {_code(printable(self._command))}."

    def github(self, fail_on: str, verbose: bool) -> Iterator[str]:
        def annotation(path: Path, line: int, title: str, message: str, fails: bool) -> str:
            file = _shown(path).replace("%", "%25").replace(":", "%3A").replace(",", "%2C")
            place = f"file={file},line={line},title={title}"
            return f"::{'error' if fails else 'warning'} {place}::{message.replace('%', '%25')}"

        yield self._verdict()
        strict, annotated = fail_on == "any", set()
        for verdict, (path, change) in self._listed(verbose):
            fails = verdict == "breaking" or (
                strict and (verdict == "compatible" or not self._base)
            )
            title = f"{verdict.capitalize()} API change"
            yield annotation(path, change.line, title, _line(change), fails)
            annotated.add(path)
        for item in self._files:
            if item.path not in annotated:
                yield annotation(item.path, 1, "Stub drift", f"the file is {item.state}", strict)
        yield from self._closing()

    def json(self, verbose: bool) -> str:
        changes = [
            {"file": _shown(path), "line": change.line, "name": change.name}
            | {"message": change.message, "breaking": verdict == "breaking", "verdict": verdict}
            for verdict, (path, change) in self._listed(verbose)
        ]
        report = {
            "up_to_date": not (self._files or changes),
            "breaking": bool(self._groups["breaking"]),
            "files": [{"path": _shown(item.path), "state": item.state} for item in self._files],
            "changes": changes,
            "command": self._command,
        }
        return json.dumps(report, indent=2)
