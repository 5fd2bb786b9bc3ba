"""Random contracts agree with a model that has Python evaluate them, with memory and without.

The first tensor settles every name, so the model need not solve for any.
"""

import ast
import functools
import math
import random
from collections import Counter

import pytest

import tvm_ffi

torch = pytest.importorskip("torch")

ATOMS = ["n", "d", "k", "flag", "0", "1", "2", "3", "prod(rows)", "len(rows)", "stride(x, 0)"]
TESTS = ["mode == 'a'", "mode not in ('b', 'c')", "bias is None", "flag"]
FORMS = [
    *(f"{{}} {sign} {{}}" for sign in ("+", "+", "-", "*", "//", "%")),
    *(f"{name}({{}}, {{}})" for name in ("min", "max", "cdiv", "round_up")),
    "({})",
    "(-{} + 9)",
    "{} * 4611686018427387904 // 4611686018427387904",
]


def formula(rng, depth, atoms=ATOMS):
    if depth == 0 or rng.random() < 0.4:
        return rng.choice(atoms)
    if rng.random() < 0.1:
        first, second = (formula(rng, depth - 1, atoms) for _ in range(2))
        return f"({first} if {condition(rng, depth - 1)} else {second})"
    return rng.choice(FORMS).format(*(formula(rng, depth - 1, atoms) for _ in range(2)))


def condition(rng, depth):
    a, b, c = (formula(rng, depth, ATOMS[:-1]) for _ in range(3))
    simple = [f"{a} {sign} {b}" for sign in ("==", "!=", "<", "<=", ">", ">=")]
    text = rng.choice([*simple, f"{a} <= {b} < {c}", f"{a} in ({b}, {c})", *TESTS])
    if depth and rng.random() < 0.6:
        return f"{rng.choice(['', 'not '])}{text} {rng.choice(['and', 'or', 'or'])} " + condition(
            rng, depth - 1
        )
    return text


def shapes(rng, choices):
    """Return the groups: each a condition or None, and the axes of its shapes."""

    def shape():
        axes = [formula(rng, 2) for _ in range(rng.randrange(3))]
        axes.insert(rng.randint(0, len(axes)), "*rows") if rng.random() < 0.3 else None
        return axes

    tests = [condition(rng, 1) for _ in range(rng.choice([0, 0, 1, 2]))]
    return [(test, [shape() for _ in range(rng.randint(1, choices))]) for test in [*tests, None]]


def text(groups):
    return " ".join(
        " | ".join(f"[{', '.join(axes)}]" for axes in each) + (f" if {test} else" if test else "")
        for test, each in groups
    )


def fitting(number):
    if not -(2**63) <= number < 2**63:
        raise OverflowError
    return number


class Checked(ast.NodeTransformer):
    def visit_BinOp(self, node):
        return ast.Call(ast.Name("fitting", ast.Load()), [self.generic_visit(node)], [])


@functools.cache
def compiled(source):
    tree = Checked().visit(ast.parse(source, mode="eval"))
    return compile(ast.fix_missing_locations(tree), "", "eval")


FUNCTIONS = {
    "fitting": fitting,
    "prod": math.prod,
    "cdiv": lambda a, b: -(-a // b),
    "round_up": lambda a, b: -(-a // b) * b,
    "stride": lambda tensor, axis: tensor.stride(axis),
}


def allowed(groups, names):
    """Yield the shapes that apply. It raises an `ArithmeticError` as the checker would meet it."""
    for test, each in groups:
        if test is None or eval(compiled(test), FUNCTIONS, names):
            for axes in each:
                yield eval(compiled(f"[{', '.join(axes)}]"), FUNCTIONS, names)
            return


def expected(rules, names, y):
    test, y_groups, out_groups = rules
    try:
        if y not in list(allowed(y_groups, names)) or not eval(compiled(test), FUNCTIONS, names):
            return None
        out = next(allowed(out_groups, names))
    except ArithmeticError:
        return "doubtful"  # A shape that fits, or a misfit, may come before the bad formula.
    return None if any(extent < 0 for extent in out) else out


def outcome(function, *args):
    try:
        return list(function(*args).shape)
    except ValueError:
        return None


def symbolic(operator, x, y, bias, *rest):
    from torch._subclasses import FakeTensorMode
    from torch.fx.experimental.symbolic_shapes import ShapeEnv

    with FakeTensorMode(shape_env=ShapeEnv(duck_shape=False)) as mode:
        x, y = (mode.from_tensor(each, static_shapes=False) for each in (x, y))
        bias = bias if bias is None else mode.from_tensor(bias)
        return list(map(int, operator(x, y, bias, *rest).shape))


def test_the_checker_agrees_with_the_model():
    rng, outcomes = random.Random(26), Counter()
    while outcomes["contracts"] < 150:
        rules = condition(rng, 2), shapes(rng, 3), shapes(rng, 1)
        parameters = {
            "x": "float32[n, *rows, d]",
            "y": f"float32{text(rules[1])}",
            "bias": "optional float32[d]",
            "k": int,
            "flag": bool,
            "mode": str,
            "to": tvm_ffi.dtype,
            "out": f"out to{text(rules[2])}",
        }
        try:
            kernel = tvm_ffi.with_contract(lambda *_: None, rules[0], **parameters)
        except ValueError as error:
            assert any(why in str(error) for why in ("zero", "64 bits", "negative", "at most"))
            continue
        operator = tvm_ffi.torch.op(kernel)
        outcomes["contracts"] += 1
        for attempt in range(15):
            x = torch.empty(rng.choices(range(2, 5), k=rng.randint(2, 4)))
            bias = rng.choice([None, torch.empty(x.shape[-1])])
            rest = rng.randrange(4), rng.random() < 0.5, rng.choice("abc"), torch.int8
            names = dict(zip(["k", "flag", "mode"], rest, strict=False))
            names |= {"x": x, "n": len(x), "rows": x.shape[1:-1], "d": x.shape[-1], "bias": bias}
            try:
                y = [max(0, int(each)) for each in rng.choice(list(allowed(rules[1], names)))]
            except ArithmeticError:
                y = [1]
            y = [extent + (rng.random() < 0.05) for extent in y]
            tensors = x, torch.empty(y), bias
            case = rules[0], parameters, x.shape, y, bias is None, rest
            due, real = expected(rules, names, y), outcome(kernel, *tensors, *rest)
            assert due in (real, "doubtful"), case
            meta = [each if each is None else each.to("meta") for each in tensors]
            assert outcome(operator, *meta, *rest) == real, case
            if real is not None and attempt < 2:
                assert symbolic(operator, *tensors, *rest) == real, case
                outcomes["symbolic"] += 1
            outcomes["doubtful" if due == "doubtful" else real is None] += 1
    assert min(outcomes.values()) > 60, outcomes
