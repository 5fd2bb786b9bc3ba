"""The checker agrees with a model that tries every value of every variable."""

import itertools
import random
from collections import Counter
from typing import NamedTuple

import numpy as np

SIZES = ["n", "n", "d", "d", "k", "_", "0", "2", "2*d", "n+1", "n-1", "n*d", "n+k", "2*n+d"]
DTYPES = {
    "int8": ["int8"],
    "int8|float32": ["int8", "float32"],
    "T": ["int8", "float32", "bool"],
    "U=float32|bool": ["float32", "bool"],
}


class Rule(NamedTuple):
    optional: bool
    mode: str
    dtype: str
    leading: bool
    sizes: list
    layout: str

    def text(self):
        axes = ", ".join(["..."] * self.leading + self.sizes)
        return f"{'optional ' * self.optional}{self.mode} {self.dtype}[{axes}] {self.layout}"


def new_rule(rng):
    return Rule(
        rng.random() < 0.15,
        rng.choice(["", "", "", "mut", "out"]),
        rng.choice(list(DTYPES)),
        rng.random() < 0.3,
        rng.choices(SIZES, k=rng.randrange(3)),
        rng.choice(["", "strided", "last_contiguous"]),
    )


def new_argument(rng, rule, values, dtypes, leading):
    """A tensor that keeps its rule under these values, but for an occasional fault."""
    if (rule.optional or rule.mode == "out") and rng.random() < 0.5:
        return None
    shape = leading * rule.leading + [max(0, eval(size, {"_": 3}, values)) for size in rule.sizes]
    fault = rng.randrange(30)
    if fault == 0:
        shape.insert(0, 1)
    if fault in (1, 2) and shape:
        shape[rng.randrange(len(shape))] += 1
    array = np.zeros(shape, rng.choice(DTYPES["T"]) if fault == 3 else dtypes[rule.dtype])
    if fault in (4, 5) and shape:
        axis = rng.randrange(len(shape))
        array = array.repeat(2, axis)[(slice(None),) * axis + (slice(None, None, 2),)]
    array.flags.writeable = fault != 6
    return array


def faults(tensors, k):
    """The kinds of error that are due. `tensors` pairs each rule with its array."""
    found = set()
    for rule, array in tensors:
        same = {other.dtype for each, other in tensors if each.dtype == rule.dtype}
        if array.dtype not in DTYPES[rule.dtype] or (rule.dtype[0].isupper() and len(same) > 1):
            found.add(TypeError)
        rows = (
            array.size == 0 or array.shape[-1:] in ((), (1,)) or array.strides[-1] == array.itemsize
        )
        layouts = {"": array.flags.c_contiguous, "last_contiguous": rows, "strided": True}
        if not layouts[rule.layout] or (rule.mode and not array.flags.writeable):
            found.add(ValueError)
    return found if any(solutions(tensors, k)) else found | {ValueError}


def solutions(tensors, k):
    splits = [array.ndim - len(rule.sizes) for rule, array in tensors]
    pairs = list(zip(tensors, splits, strict=True))
    if any(split < 0 if rule.leading else split != 0 for (rule, _), split in pairs):
        return
    if len({array.shape[:split] for (rule, array), split in pairs if rule.leading}) > 1:
        return
    equations = [
        f"{size} == {extent}"
        for (rule, array), split in pairs
        for size, extent in zip(rule.sizes, array.shape[split:], strict=True)
        if size != "_"
    ]
    holds = eval(f"lambda n, d, k: {' and '.join([*equations, 'True'])}")
    yield from ((n, d) for n, d in itertools.product(range(14), repeat=2) if holds(n, d, k))


def test_the_checker_agrees_with_the_model(declare):
    rng, outcomes = random.Random(15), Counter()
    for _ in range(1200):
        rules = [new_rule(rng) for _ in range(rng.randint(1, 4))]
        texts = {f"x{i}": rule.text() for i, rule in enumerate(rules)}
        try:
            f = declare(k=int, **texts)
        except ValueError as error:
            assert "settle" in str(error), error
            continue
        for _ in range(6):
            values = {name: rng.randrange(4) for name in "ndk"}
            dtypes = {text: rng.choice(names) for text, names in DTYPES.items()}
            leading = [rng.randrange(3) for _ in range(rng.randrange(3))]
            args = [new_argument(rng, rule, values, dtypes, leading) for rule in rules]
            outcomes[run(f, rules, args, values["k"], texts)] += 1
    assert min(outcomes[each] for each in ("taken", "allocated", TypeError, ValueError)) > 50


def run(f, rules, args, k, texts):
    case = texts, k, [a if a is None else (a.dtype, a.shape, a.strides) for a in args]
    due = faults([pair for pair in zip(rules, args, strict=True) if pair[1] is not None], k)
    try:
        returned = f(k, *args)
    except (TypeError, ValueError) as error:
        lacking = any(why in str(error) for why in ("cannot be allocated", "must be given"))
        left_out = any(r.mode == "out" and a is None for r, a in zip(rules, args, strict=True))
        assert type(error) in due or (lacking and left_out) or "does not settle `" in str(error), (
            error,
            case,
        )
        return type(error)
    assert not due, case

    results = iter(returned if isinstance(returned, tuple) else [returned])
    after = [
        np.from_dlpack(next(results)) if rule.mode == "out" and not rule.optional else given
        for rule, given in zip(rules, args, strict=True)
    ]
    assert not faults([pair for pair in zip(rules, after, strict=True) if pair[1] is not None], k)
    allocated = any(a is None and b is not None for a, b in zip(args, after, strict=True))
    return "allocated" if allocated else "taken"
