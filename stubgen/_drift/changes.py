"""Lists the changes to one declaration. One is breaking if a call that worked may now not."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

from .._emit.classes import OBJECT
from .._model import Hint, Passing
from . import contracts
from .subtyping import Bases, is_subtype
from .surface import ANY, UNSTATED, VARIABLE, Argument, Call, Entry, alternatives, describe

Finding = tuple[str, bool]
"""What changed, and whether that is breaking."""


@dataclass
class Comparison:
    bases: Bases

    def entry(self, old: Entry, new: Entry) -> Iterator[Finding]:
        """Compare two declarations, apart from their members."""
        kinds = {old.kind, new.kind}
        if VARIABLE in kinds:
            return
        if kinds == {"field", "member"}:  # An annotation does not say whether it is writable.
            yield from self._given("type", old.hint, new.hint)
        elif old.kind != new.kind:
            yield f"was a {old.kind}, is a {new.kind}", True
        elif old.bases != new.bases:
            public = (base for base in old.bases if not base.name.startswith("_"))
            kept = all(any(self._is_subtype(b, base) for b in new.bases) for base in public)
            before, after = (", ".join(map(describe, e.bases)) or "none" for e in (old, new))
            yield f"base was {before}, is {after}", not kept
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

    def _is_subtype(self, narrow: Hint, wide: Hint) -> bool:
        return is_subtype(narrow, wide, self.bases)

    def _given(self, what: str, old: Hint, new: Hint) -> Iterator[Finding]:
        """What the library gives may only get narrower, unless it gave nothing."""
        if _differ(old, new):
            safe = (what, old.name) == ("result", "None") or self._is_subtype(new, _loose(old))
            yield from _retyped(what, old, new, not safe)

    def _taken(self, what: str, old: Hint, new: Hint) -> Iterator[Finding]:
        """What it takes may only get wider."""
        if _differ(old, new):
            yield from _retyped(what, old, new, not self._is_subtype(old, new))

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
            widened = new.rest is not None and not new.arguments and new.rest in (ANY, UNSTATED)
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


def _differ(old: Hint, new: Hint) -> bool:
    return UNSTATED not in (old, new) and set(alternatives(old)) != set(alternatives(new))


def _loose(hint: Hint) -> Hint:
    """Apache's generator writes `Object` for a reference to anything, where we write `Any`."""
    return ANY if hint == OBJECT else hint._replace(args=tuple(map(_loose, hint.args)))


def _retyped(what: str, old: Hint, new: Hint, breaking: bool) -> Iterator[Finding]:
    """Where the plain words agree, as for `int` and `IntLike`, only a break is news."""
    if describe(old) != describe(new):
        yield f"{what} was {describe(old)}, is {describe(new)}", breaking
    elif breaking:
        yield f"{what} was {describe(old, exact=True)}, is {describe(new, exact=True)}", True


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
