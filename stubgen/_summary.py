"""The closing summary: what was written, and what stayed untyped or changed its name."""

from collections import Counter
from dataclasses import dataclass, field

from ._emit.literals import printable

_EXAMPLES = 4
_PLURALS = {"class": "classes"}


def counted(count: int, noun: str) -> str:
    return f"{count} {noun if count == 1 else _PLURALS.get(noun, noun + 's')}"


@dataclass
class Summary:
    counts: Counter[str] = field(default_factory=Counter)
    notes: dict[str, set[str]] = field(default_factory=dict)
    advice: list[str] = field(default_factory=list)
    """What the user has to do next."""

    def note(self, reason: str, subject: str) -> None:
        self.notes.setdefault(reason, set()).add(subject)

    def renamed(self, subject: str, name: str) -> None:
        self.note("renamed, as Python cannot use the name", f"{subject} as {name}")

    def totals(self) -> str:
        """Return a phrase such as `23 functions, 6 classes`."""
        nouns = ["function", "class", *(["export"] if self.counts["export"] else [])]
        return ", ".join(counted(self.counts[noun], noun) for noun in nouns)

    def lines(self, verbose: bool) -> list[str]:
        lines = []
        for reason, subjects in sorted(self.notes.items()):
            shown = sorted(subjects)[: None if verbose else _EXAMPLES]
            more = ", ... (--verbose lists all)" if len(shown) < len(subjects) else ""
            lines.append(printable(f"  {len(subjects)} {reason}: {', '.join(shown)}{more}"))
        return lines + list(map(printable, self.advice))
