"""Judges whether a function's new tensor contract takes every call that its old one took.

Each variable of the new contract is matched with what stood in its place in the old one. A change
that this cannot prove harmless counts as breaking.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from typing import Any

from tvm_ffi._reflection.contract import (
    Axis,
    Declared,
    Formula,
    Operation,
    Parsed,
    Run,
    Shape,
    TensorContract,
    least_rank,
    names,
    parse,
)

from .surface import Call

_LAYOUTS = ["contiguous", "last_contiguous", "strided"]
_MOST_TERMS = 1000

_Sum = frozenset[tuple[tuple[Any, ...], int]]
"""Products of names and of other operations, each with its factor. Equal formulas have one."""


def changes(old: Call, new: Call) -> Iterator[tuple[str, bool]]:
    """Yield what changed for each parameter and in the conditions, and whether that is breaking."""
    pairs = list(zip(old.arguments, new.arguments, strict=False))
    changed = [
        (f"contract of {after.name} was", before.contract, "is", after.contract)
        for before, after in pairs
        if before.contract != after.contract
    ]
    if old.conditions != new.conditions:
        changed += [
            ("conditions were", "; ".join(old.conditions), "are", "; ".join(new.conditions))
        ]
    if not changed:
        return
    try:
        kept = _Match({a.name: b.name for b, a in pairs}).takes(_parsed(old), _parsed(new))
    except (ValueError, LookupError):  # Edited by hand, too large to compare, or a name is new.
        kept = False
    for what, before, verb, after in changed:
        yield f"{what} {before or 'absent'}, {verb} {after or 'absent'}", not kept


def _parsed(call: Call) -> Parsed:
    declared = [Declared(item.name, item.contract) for item in call.arguments]
    if all(item.name != "self" for item in declared):
        declared.append(Declared("self"))
    return parse("", declared, call.conditions)


def _sum(terms: Iterable[tuple[tuple[Any, ...], int]]) -> _Sum:
    factors: Counter[tuple[Any, ...]] = Counter()
    for product, factor in terms:
        factors[tuple(sorted(product, key=hash))] += factor
    if len(factors) > _MOST_TERMS:
        raise ValueError
    return frozenset(term for term in factors.items() if term[1])


def _normal(formula: Any) -> _Sum:
    if not isinstance(formula, Operation):
        return _sum([((), formula) if isinstance(formula, int) else ((formula,), 1)])
    if formula.sign not in ("+", "-", "*"):
        return _sum([(((formula.sign, *map(_normal, formula.operands)),), 1)])
    first, second = map(_normal, formula.operands)
    if formula.sign == "*":
        return _sum((a + b, x * y) for a, x in first for b, y in second)
    return _sum([*first, *((b, y if formula.sign == "+" else -y) for b, y in second)])


def _parts(condition: Formula) -> list[Formula]:
    if isinstance(condition, Operation) and condition.sign == "and":
        return [part for operand in condition.operands for part in _parts(operand)]
    return [condition]


def _margin(condition: Formula) -> Formula | None:
    """For a bound, the formula that it says is not negative."""
    if not isinstance(condition, Operation) or condition.sign not in ("<", "<=", ">", ">="):
        return None
    gap = Operation("-", condition.operands[:: 1 if ">" in condition.sign else -1])
    return Operation("-", (gap, int("=" not in condition.sign)))


def _implies(old: Formula, new: Formula) -> bool:
    if (before := _margin(old)) is not None and (after := _margin(new)) is not None:
        gain = _normal(Operation("-", (after, before)))
        return all(not product and factor > 0 for product, factor in gain)
    if isinstance(new, Operation) and new.sign == "or" and _normal(old) != _normal(new):
        if isinstance(old, Operation) and old.sign == "or":
            return all(_implies(each, new) for each in old.operands)
        return any(_implies(old, each) for each in new.operands)
    return _normal(old) == _normal(new)


def _is_no_stricter(old: TensorContract, new: TensorContract) -> bool:
    return (
        (new.mode == "read" or old.mode != "read")
        and (new.is_list, new.host) == (old.is_list, old.host)
        and (not new.dtypes or (bool(old.dtypes) and set(old.dtypes) <= set(new.dtypes)))
        and _LAYOUTS.index(new.layout) >= _LAYOUTS.index(old.layout)
        and new.alignment <= old.alignment
        and new.row_alignment <= old.row_alignment
        and new.device in (None, old.device)
    )


def _aligned(old: Shape, new: Shape) -> list[tuple[Shape, Axis]] | None:
    """Give each new axis the old one in its place, and a lone run all that is left over."""
    runs = [at for at, axis in enumerate(new) if isinstance(axis, Run)]
    spare = len(old) - len(new)
    if spare < -1 or (spare and len(runs) != 1):
        return None
    pieces = [old[at : at + 1] for at in range(len(old))]
    if len(runs) == 1:
        end = runs[0] + spare + 1
        pieces[runs[0] : end] = [old[runs[0] : end]]
    pairs = list(zip(pieces, new, strict=True))
    fits = all(isinstance(axis, Run) or least_rank(piece) for piece, axis in pairs)
    return pairs if fits else None


class _Match:
    """The values of the new contract's variables, in terms of the old contract."""

    def __init__(self, parameters: Mapping[str, str]) -> None:
        self._parameters = {"self": "self", **parameters}
        self._sizes: dict[str, Formula] = {}
        self._others: dict[str, Any] = {}
        self._equal: list[tuple[Formula, Formula]] = []
        self._unnamed = 0

    def takes(self, old: Parsed, new: Parsed) -> bool:
        # A parameter that was added has no contract to compare with, and is judged by its default.
        for before, after in zip(old.tensors, new.tensors, strict=False):
            if after and not (before and self._takes_tensor(before, after)):
                return False
        for before_size, after_size in self._equal:
            if isinstance(after_size, str):
                self._sizes.setdefault(after_size, before_size)
        # A name that never stands alone may only have been renamed.
        for before_size, after_size in self._equal:
            for name, earlier in zip(names(after_size), names(before_size), strict=False):
                self._sizes.setdefault(name, earlier)
        known = [part for condition in old.conditions for part in _parts(condition)]
        wanted = [self._in_old(part) for condition in new.conditions for part in _parts(condition)]
        return all(_normal(self._in_old(b)) == _normal(a) for a, b in self._equal) and all(
            any(_implies(each, part) for each in known) for part in wanted
        )

    def _takes_tensor(self, old: TensorContract, new: TensorContract) -> bool:
        if not _is_no_stricter(old, new):
            return False
        if new.mode != "read" and set(old.aliases) - set(map(self._parameter, new.aliases)):
            return False
        if variable := new.dtype_variable:
            dtype = old.dtypes if len(old.dtypes) == 1 else old.dtype_variable or self._fresh()
            if not self._agrees(f"dtype {variable}", self._parameter(variable) or dtype, dtype):
                return False
        groups = new.groups * len(old.groups) if len(new.groups) == 1 else new.groups
        if len(groups) != len(old.groups):
            return False
        for before, after in zip(old.groups, groups, strict=True):
            if before.condition is not None and after.condition is not None:
                self._equal.append((before.condition, after.condition))
            if not all(self._takes_shape(old, shape, after.shapes) for shape in before.shapes):
                return False
        return True

    def _takes_shape(self, tensor: TensorContract, old: Shape, choice: tuple[Shape, ...]) -> bool:
        named = tuple(
            self._fresh() if axis is None else Run(self._fresh()) if axis == Run(None) else axis
            for axis in old
        )
        fits = (_aligned(named, shape) for shape in sorted(choice, key=lambda each: each != old))
        pairs = next((each for each in fits if each is not None), None)
        for piece, axis in pairs or []:
            if tensor.is_list and any("?" in name for each in piece for name in names(each)):
                if any(names(axis)) or isinstance(axis, int):  # The items may have differed there.
                    return False
            elif isinstance(axis, Run):
                if axis.name and not self._agrees(axis.name, piece, piece):
                    return False
            elif axis is not None and not isinstance(piece[0], Run) and piece[0] is not None:
                self._equal.append((piece[0], axis))
        return pairs is not None

    def _fresh(self) -> str:
        """Each `_` is an extent of its own."""
        self._unnamed += 1
        return f"?{self._unnamed}"

    def _agrees(self, variable: str, first: object, value: object) -> bool:
        return bool(self._others.setdefault(variable, first) == value)

    def _parameter(self, name: str) -> str | None:
        """The old spelling of a parameter or of its field."""
        owner, dot, field = name.partition(".")
        return f"{self._parameters[owner]}{dot}{field}" if owner in self._parameters else None

    def _in_old(self, formula: Any) -> Any:
        if isinstance(formula, str):
            is_length = formula.startswith("len(")
            return formula if is_length else self._parameter(formula) or self._sizes[formula]
        if not isinstance(formula, Operation) or formula.sign == "text":
            return formula
        if formula.sign not in ("prod", "len"):
            return Operation(formula.sign, tuple(map(self._in_old, formula.operands)))
        parts: list[Any] = [
            Operation(formula.sign, (axis.name,))
            if isinstance(axis, Run)
            else (axis if formula.sign == "prod" else 1)
            for axis in self._others[formula.operands[0]]
        ]
        sign, start = ("*", 1) if formula.sign == "prod" else ("+", 0)
        return reduce(lambda a, b: Operation(sign, (a, b)), parts or [start])
