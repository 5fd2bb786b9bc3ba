"""Evaluates a contract's formulas where sizes are a compiler's symbols. It judges nothing."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tvm_ffi._reflection.contract import (
    Formula,
    Group,
    Operation,
    Run,
    Shape,
    TensorContract,
    has_rank,
    names,
)

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
    # The first form is the one that compilers simplify, but it holds only for such a divisor.
    "cdiv": lambda a, b: (a + b - 1) // b if isinstance(b, int) and b > 0 else -(-a // b),
    "round_up": lambda a, b: _OPERATORS["cdiv"](a, b) * b,
}


class Symbols:
    """The values of a call's names. A name that has none raises `LookupError`."""

    def __init__(self, values: dict[str, Any], args: Mapping[str, Any], extremes: Any) -> None:
        """`extremes` has the framework's `min` and `max`, which need no comparison."""
        self._values, self._args = values, args
        self._operators = {**_OPERATORS, **extremes}

    def value(self, formula: Formula) -> Any:
        if not isinstance(formula, Operation):
            return self._values[formula] if isinstance(formula, str) else formula
        value = self.value
        match formula:
            case "text", (text,):
                return text
            case "len", (run,):
                return len(self._values[run])
            case "prod", (run,):
                return math.prod(self._values[run])
            case "is None", (name,):
                return self._args[name] is None
            case "stride", (name, axis):
                if (given := self._args[name]) is None:
                    raise LookupError(name)
                steps = [math.prod(given.shape[at + 1 :]) for at in range(len(given.shape))]
                return (given.strides or steps)[axis]
            case "if", (first, second, condition):
                return value(first if value(condition) else second)
            case "and", (first, second):
                return value(first) and value(second)
            case "or", (first, second):
                return value(first) or value(second)
        found = self._operators[formula.sign](*map(value, formula.operands))
        # A comparison chooses, so the compiled graph holds only while its answer stays the same.
        return bool(found) if formula.sign[0] in "=!<>" else found

    def learn(self, tensors: Sequence[tuple[TensorContract, Sequence[Any]]]) -> None:
        """Bind names to the extents that stand in their place, until nothing more follows."""
        before = -1
        while before != (before := len(self._values)):
            for contract, extents in tensors:
                try:
                    shapes = self._group(contract).shapes
                except LookupError:
                    continue
                if len(shapes := tuple(s for s in shapes if has_rank(s, len(extents)))) == 1:
                    self._learn_shape(shapes[0], extents)

    def allocation(self, contract: TensorContract) -> tuple[int, list[Any]]:
        """Return the index and the extents of the shape that `Prototype` would choose."""
        chosen: tuple[set[str], Shape, list[Any]] | None = None
        for shape in self._group(contract).shapes:
            named = {name for axis in shape for name in names(axis)}
            if chosen is None or named > chosen[0]:
                try:
                    chosen = named, shape, [each for axis in shape for each in self._extents(axis)]
                except LookupError:
                    continue
        if chosen is None:
            raise LookupError(contract.text)
        return contract.shapes.index(chosen[1]), chosen[2]

    def _extents(self, axis: Formula | Run | None) -> Sequence[Any]:
        if isinstance(axis, Run):
            return tuple(self._values[axis.name or "_"])
        return [self.value("_" if axis is None else axis)]

    def _group(self, contract: TensorContract) -> Group:
        return next(g for g in contract.groups if g.condition is None or self.value(g.condition))

    def _learn_shape(self, shape: Shape, extents: Sequence[Any]) -> None:
        lengths = [
            1
            if not isinstance(axis, Run)
            else len(self._values[axis.name])
            if axis.name in self._values
            else -1
            for axis in shape
        ]
        if lengths.count(-1) > 1:
            return
        spare, at = len(extents) - sum(lengths) - 1, 0
        for axis, length in zip(shape, lengths, strict=True):
            taken = extents[at : (at := at + (spare if length < 0 else length))]
            if isinstance(axis, Run):
                self._values.update({axis.name: taken} if axis.name and length < 0 else {})
            elif axis is not None and taken:
                self._solve(axis, taken[0])

    def _solve(self, formula: Formula, extent: Any) -> None:
        if isinstance(formula, str):
            self._values.setdefault(formula, extent)
        if not isinstance(formula, Operation) or formula.sign not in ("+", "-", "*"):
            return
        for side in (0, 1):
            try:
                other = self.value(formula.operands[1 - side])
            except LookupError:
                continue
            if formula.sign == "*" and isinstance(other, int) and other == 0:
                return
            if formula.sign == "-":
                inverse = other - extent if side else extent + other
            else:
                inverse = extent - other if formula.sign == "+" else extent // other
            if not self._values.keys() >= set(names(formula.operands[side])):
                self._solve(formula.operands[side], inverse)
