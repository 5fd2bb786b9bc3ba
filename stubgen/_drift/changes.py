"""Lists the changes between two APIs. One is breaking if a call that worked may now not."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from .._model import Hint, Passing
from . import contracts
from .subtyping import is_subtype
from .surface import Argument, Call, Entry, describe

Finding = tuple[str, bool]
"""What changed, and whether that is breaking."""


class Change(NamedTuple):
    name: str
    message: str
    breaking: bool
    line: int = 1


@dataclass
class Comparison:
    bases: Mapping[Hint, Hint]

    def changes(self, old: Mapping[str, Entry], new: Mapping[str, Entry]) -> Iterator[Change]:
        whole = {key for key in old.keys() ^ new.keys() if key.startswith("class ")}
        for key in sorted(old.keys() | new.keys(), key=lambda key: key.removeprefix("class ")):
            name, before, after = key.removeprefix("class "), old.get(key), new.get(key)
            if f"class {name.rpartition('.')[0]}" in whole:
                continue
            if before and after:
                yield from (
                    Change(name, *found, before.line) for found in self._entry(before, after)
                )
            elif before:
                yield Change(name, f"{before.kind} removed", True, before.line)
            elif after:
                yield Change(name, f"{after.kind} added", False)

    def _entry(self, old: Entry, new: Entry) -> Iterator[Finding]:
        if old.kind != new.kind:
            yield f"was a {old.kind}, is a {new.kind}", True
        elif old.kind == "class":
            yield from self._given("base", old.hint, new.hint)
        elif old.calls:
            yield from self._calls(old.calls, new.calls)
        elif old.setter and not new.setter:
            yield from self._given("type", old.hint, new.hint)
            yield "was writable, is read-only", True
        else:
            findings = list(self._given("type", old.hint, new.hint))
            if old.setter and new.setter:
                # A narrower field reads safely, but refuses what could be assigned before.
                assigned = list(self._taken("assigned value", old.setter, new.setter))
                breaking = any(flag for _, flag in findings + assigned)
                findings = [(message, breaking) for message, _ in findings or assigned]
            yield from findings
            if new.setter and not old.setter:
                yield "was read-only, is writable", False

    def _given(self, what: str, old: Hint, new: Hint) -> Iterator[Finding]:
        """What the library gives may only get narrower, unless it gave nothing."""
        if old != new:
            safe = (what, old.name) == ("result", "None") or is_subtype(new, old, self.bases)
            yield f"{what} was {describe(old)}, is {describe(new)}", not safe

    def _taken(self, what: str, old: Hint, new: Hint) -> Iterator[Finding]:
        """What it takes may only get wider."""
        if old != new:
            yield (
                f"{what} was {describe(old)}, is {describe(new)}",
                not is_subtype(old, new, self.bases),
            )

    def _calls(self, old: tuple[Call, ...], new: tuple[Call, ...]) -> Iterator[Finding]:
        old, new = _plain(old), _plain(new)
        gone, come = [c for c in old if c not in new], [c for c in new if c not in old]
        if len(gone) == len(come):
            for before, after in zip(gone, come, strict=True):
                yield from self._call(before, after)
            return
        for call in gone:
            covered = any(not any(flag for _, flag in self._call(call, other)) for other in new)
            yield f"overload {_describe_call(call)} removed", not covered
        yield from ((f"overload {_describe_call(call)} added", False) for call in come)

    def _call(self, old: Call, new: Call) -> Iterator[Finding]:
        if bool(old.rest) != bool(new.rest):
            widened = new.rest is not None and not new.arguments and new.rest.name == "Any"
            yield f"parameters were {_describe_call(old)}, are {_describe_call(new)}", not widened
        else:
            for label, before, after in _pairs(old, new):
                yield from self._argument(f"parameter {label}", before, after)
            yield from contracts.changes(old, new)
            if old.rest and new.rest:
                yield from self._taken("each further argument", old.rest, new.rest)
        yield from self._given("result", old.result, new.result)

    def _argument(self, what: str, old: Argument | None, new: Argument | None) -> Iterator[Finding]:
        if old is None and new:
            kind = "optional" if new.default else "required"
            yield f"{kind} {what} ({new.name}: {describe(new.hint)}) added", not new.default
        elif new is None and old:
            yield f"{what} ({old.name}: {describe(old.hint)}) removed", True
        elif old and new:
            yield from self._taken(what, old.hint, new.hint)
            if old.name != new.name:
                yield (
                    f"{what} was named {old.name}, is {new.name}",
                    old.passing is not Passing.POSITION,
                )
            elif old.passing is not new.passing:
                passing = f"{what} was {_PASSING[old.passing]}, is {_PASSING[new.passing]}"
                yield passing, new.passing is not Passing.EITHER
            if old.default != new.default:
                defaults = f"was {old.default or 'absent'}, is {new.default or 'absent'}"
                yield f"default of {what} {defaults}", old.default is not None


_PASSING = {
    Passing.POSITION: "positional-only",
    Passing.EITHER: "positional or keyword",
    Passing.KEYWORD: "keyword-only",
}


def _pairs(old: Call, new: Call) -> Iterator[tuple[str, Argument | None, Argument | None]]:
    """Match parameters by position, but by name those that either side takes only as keywords."""
    by_name = {a.name for a in old.arguments + new.arguments if a.passing is Passing.KEYWORD}
    placed = ([a for a in call.arguments if a.name not in by_name] for call in (old, new))
    for number, (before, after) in enumerate(zip_longest(*placed), 1):
        yield str(number), before, after
    for name in sorted(by_name):
        before, after = (next((a for a in c.arguments if a.name == name), None) for c in (old, new))
        yield name, before, after


def _plain(calls: tuple[Call, ...]) -> tuple[Call, ...]:
    """Leave out the overloads for particular frameworks, which follow from the plain ones."""

    def is_plain(call: Call) -> bool:
        if call.conditions or any(argument.contract for argument in call.arguments):
            return True
        hints = [call.result, *(argument.hint for argument in call.arguments)]
        typed_by_contract = re.search(
            r"\b(ArrayT|NumpyArray|TensorOf)\b", " ".join(map(describe, hints))
        )
        return not typed_by_contract and "torch.Tensor" not in describe(call.result)

    return tuple(filter(is_plain, calls)) or calls


def _describe_call(call: Call) -> str:
    rest = [f"*{describe(call.rest)}"] if call.rest else []
    return f"({', '.join([*(describe(argument.hint) for argument in call.arguments), *rest])})"
