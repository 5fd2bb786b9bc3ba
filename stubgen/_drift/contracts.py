"""Judges whether a function's new tensor contract takes every call that its old one took.

Each variable of the new contract is matched with what stood in its place in the old one. A change
that this cannot prove harmless counts as breaking.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod

from tvm_ffi._reflection.contract import Declared, Size, TensorContract, Term, parse

from .surface import Argument

_LAYOUTS = ["contiguous", "last_contiguous", "strided"]


def changes(old: Sequence[Argument], new: Sequence[Argument]) -> Iterator[tuple[str, bool]]:
    """Yield what changed for each parameter, and whether that is breaking."""
    pairs = list(zip(old, new, strict=False))
    changed = [(before, after) for before, after in pairs if before.contract != after.contract]
    if not changed:
        return
    try:
        integers = {a.name: (Term(1, (b.name,)),) for b, a in pairs if not a.contract}
        kept = _Match(integers).takes(list(zip(_parsed(old), _parsed(new), strict=False)))
    except ValueError:  # A stub that was edited by hand.
        kept = False
    for before, after in changed:
        texts = f"was {before.contract or 'absent'}, is {after.contract or 'absent'}"
        yield f"contract of {after.name} {texts}", not kept


def _parsed(arguments: Sequence[Argument]) -> list[TensorContract | None]:
    return parse("", [Declared(item.name, item.contract, not item.contract) for item in arguments])


def _normal(size: Size) -> Size:
    factors: Counter[tuple[str, ...]] = Counter()
    for term in size:
        factors[tuple(sorted(term.names))] += term.factor
    return tuple(Term(factor, names) for names, factor in sorted(factors.items()) if factor)


def _names(size: Size) -> list[str]:
    return [name for term in size for name in term.names]


def _substituted(size: Size, values: Mapping[str, Size]) -> Size:
    return tuple(
        Term(term.factor * prod(part.factor for part in parts), tuple(_names(parts)))
        for term in size
        for parts in product(*(values[name] for name in term.names))
    )


def _is_no_stricter(old: TensorContract, new: TensorContract) -> bool:
    return (
        (new.mode == "read" or old.mode != "read")
        and (not new.dtypes or (bool(old.dtypes) and set(old.dtypes) <= set(new.dtypes)))
        and (new.leading or not old.leading)
        and (len(new.sizes) <= len(old.sizes) if new.leading else len(new.sizes) == len(old.sizes))
        and _LAYOUTS.index(new.layout) >= _LAYOUTS.index(old.layout)
        and new.alignment <= old.alignment
        and new.device in (None, old.device)
    )


class _Match:
    """The values of the new contract's variables, in terms of the old contract."""

    def __init__(self, integers: Mapping[str, Size]) -> None:
        self._sizes = dict(integers)
        self._others: dict[str, object] = {}

    def takes(self, tensors: list[tuple[TensorContract | None, TensorContract | None]]) -> bool:
        axes: list[tuple[Size, Size]] = []
        for index, (old, new) in enumerate(tensors):
            if new is None:
                continue
            if old is None or not _is_no_stricter(old, new):
                return False
            # Each `_` is an extent of its own.
            sizes = [size or (Term(1, (f"{index}.{at}",)),) for at, size in enumerate(old.sizes)]
            split = len(sizes) - len(new.sizes)
            dtype = old.dtypes if len(old.dtypes) == 1 else old.dtype_variable or index
            if new.dtype_variable and not self._agrees(new.dtype_variable, dtype):
                return False
            leading = old.leading, list(map(_normal, sizes[:split]))
            if new.leading and not self._agrees("...", leading):
                return False
            axes += [pair for pair in zip(sizes[split:], new.sizes, strict=True) if pair[1]]
        for old_size, new_size in axes:
            if len(new_size) == len(_names(new_size)) == new_size[0].factor == 1:
                self._sizes.setdefault(new_size[0].names[0], old_size)
        return all(self._same_extent(*pair) for pair in axes)

    def _agrees(self, variable: str, value: object) -> bool:
        return self._others.setdefault(variable, value) == value

    def _same_extent(self, old: Size, new: Size) -> bool:
        # A name that never stands alone may only have been renamed.
        for name, earlier in zip(_names(new), _names(old), strict=False):
            self._sizes.setdefault(name, (Term(1, (earlier,)),))
        if not self._sizes.keys() >= set(_names(new)):
            return False
        return _normal(_substituted(new, self._sizes)) == _normal(old)
