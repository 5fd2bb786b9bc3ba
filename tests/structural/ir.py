"""A small IR with every structural kind, and seeded random values made of it."""

import random
from typing import Any

import tvm_ffi
from tvm_ffi import Dict, List, Object, Shape, device, dtype
from tvm_ffi.dataclasses import Enum, IntEnum, auto, entry, field, py_class


@py_class("ir.Var", structural_eq="var")
class Var(Object):
    name: str = field(structural_eq="ignore")
    type: Any = None


@py_class("ir.Pair", structural_eq="tree")
class Pair(Object):
    a: Any
    b: Any


@py_class("ir.Tagged", structural_eq="tree")
class Tagged(Pair):
    count: int = 0
    weight: float = 0.0
    flag: bool = False
    note: Any = field(default=None, structural_eq="ignore")


@py_class("ir.Call", structural_eq="dag")
class Call(Object):
    args: Any


@py_class("ir.Constant", structural_eq="const-tree")
class Constant(Object):
    value: Any


@py_class("ir.Lambda", structural_eq="tree")
class Lambda(Object):
    params: Any = field(structural_eq="def-pattern")
    body: Any


@py_class("ir.Let", structural_eq="tree")
class Let(Object):
    var: Any = field(structural_eq="def-simple")
    body: Any


@py_class("ir.Hooked", structural_eq="tree")
class Hooked(Object):
    """Its hooks bind `params`, which its fields alone would not, and ignore `note`."""

    params: Any
    body: Any
    note: Any = None

    def __s_equal__(self, other, equal):
        return equal(self.params, other.params, 2, "bound") and equal(
            self.body, other.body, False, "body"
        )

    def __s_hash__(self, seed, mix):
        return mix(self.body, mix(self.params, seed, 2), False)


@py_class("ir.Scripted", structural_eq="tree")
class Scripted(Object):
    """Its hooks are whatever function it holds."""

    hook: Any

    def __s_equal__(self, other, equal):
        return self.hook(equal)

    def __s_hash__(self, seed, mix):
        return self.hook(mix)


class Colour(Enum, type_key="ir.Colour"):
    red = auto()
    green = auto()


class Level(IntEnum, type_key="ir.Level"):
    low = entry(value=10)
    high = entry(value=20)


def scalars():
    numbers = [0, 1, -1, 2**63 - 1, 2**70, -(2**64), 0.1, -0.0, 1e300, float("nan"), float("inf")]
    texts = ["", "a", "a longer text", 'é/"\\\n\x7f😀', b"", b"\xff\0", b"more than seven bytes"]
    others = [dtype("float32x4"), device("cuda", 1), Shape([]), Shape([2, 3])]
    return [None, True, False, Colour.red, Colour.green, Level.high, *numbers, *texts, *others]


class Generator:
    """Builds the same value for the same seed. Choice number `twist` is made differently."""

    def __init__(self, seed, twist, leaves):
        self.leaves = leaves
        self.random, self.twist, self.choices = random.Random(seed), twist, 0
        self.variables = [Var("free"), Var("other", 1)]
        self.made = []

    def pick(self, options):
        self.choices += 1
        index = self.random.randrange(2**30) + (self.choices == self.twist)
        return options[index % len(options)]

    def values(self, depth):
        return [self.value(depth) for _ in range(self.pick(range(4)))]

    def define(self):
        self.variables.append(Var(f"v{self.choices}", self.pick([None, 2, self.variables[-1]])))
        return self.variables[-1]

    def entries(self, depth):
        keys = ["k", "a longer key", 1, 2**70, b"k", 0.5, *self.variables[-3:]]
        return {self.pick(keys): self.value(depth) for _ in range(self.pick([0, 1, 2, 3]))}

    def leaf(self):
        leaf = self.pick(self.pick([self.leaves, self.leaves, self.variables, self.made or [7]]))
        # Whether two uses of one Python Shape are one native object is the binding's choice.
        return Shape(tuple(leaf)) if isinstance(leaf, Shape) else leaf

    def value(self, depth=4):
        if depth == 0:
            return self.leaf()
        depth -= 1
        make = self.pick(
            [
                self.leaf,
                lambda: tvm_ffi.Array(self.values(depth)),
                lambda: List(self.values(depth)),
                lambda: tvm_ffi.Map(self.entries(depth)),
                lambda: Dict(self.entries(depth)),
                lambda: Pair(self.value(depth), self.value(depth)),
                lambda: Tagged(self.value(depth), 1, self.pick([-5, 5]), 0.5, True, self.leaf()),
                lambda: Call(self.values(depth)),
                lambda: Constant(self.value(depth)),
                lambda: Lambda([self.define(), self.define()], self.values(depth)),
                lambda: Let(self.define(), self.values(depth)),
                lambda: Hooked([self.define()], self.values(depth), self.leaf()),
            ]
        )
        value = make()
        # The rest is met once, which the algorithms treat apart.
        if self.pick([True, False, False]):
            self.made.append(value)
        return value


def random_value(seed, twist=None, leaves=None):
    generator = Generator(seed, twist, leaves or scalars())
    return tvm_ffi.Array([generator.value(), generator.value(2)])
