"""Methods, fields and constructors do the same inside `torch.compile` as outside it."""

from pathlib import Path

import pytest
from support import native

import tvm_ffi
from tvm_ffi.dataclasses import py_class

torch = pytest.importorskip("torch")
pytestmark = [pytest.mark.tooling, pytest.mark.filterwarnings("ignore::UserWarning")]


@py_class("compiled.Base", eq=True)
class Base(tvm_ffi.Object):
    a: int
    b: int = 2


@py_class("compiled.Written")
class Written(Base):
    def __init__(self, a):
        super().__init__(a + 1)


def write_then_read(number, base):
    base.a += 1
    return base.a + tvm_ffi.Array([base])[0].a


def write_through_an_alias(number, base):
    tvm_ffi.Array([base])[0].a = 9
    return base.a


def keep_a_bound_method(number, base):
    minus = number.minus
    return minus(type(number)(base.a))


USES = {
    "method": lambda number, base: number.minus(type(number)(3)),
    "default": lambda number, base: number.minus(),
    "keyword": lambda number, base: number.minus(other=type(number)(base.a)),
    "unbound": lambda number, base: type(number).minus(number, number),
    "overloads": lambda number, base: number.size(2) + number.size("abc"),
    "static": lambda number, base: number.twice(base.a),
    "comparison": lambda number, base: (number == type(number)(10)) + (base == Base(base.a)),
    "fields": lambda number, base: number.value + base.a,
    "constructors": lambda number, base: Base(5, b=base.a).b + Written(base.a).a,
    **{f.__name__: f for f in (write_then_read, write_through_an_alias, keep_a_bound_method)},
}


@pytest.fixture(scope="module")
def number():
    tvm_ffi.load_module(native.build(Path(__file__).with_name("number.cc")))
    return tvm_ffi.register_object("compiled.Number")(type("Number", (tvm_ffi.Object,), {}))(10)


@pytest.mark.parametrize("name", USES)
def test_the_same_as_eagerly(number, name):
    use = USES[name]
    torch.compiler.reset()
    compiled = torch.compile(lambda x, *both: (x + 1) * use(*both), backend="eager")
    inside, outside = Base(1), Base(1)
    for inside.a in (4, 7):
        outside.a = inside.a
        assert compiled(torch.zeros(1), number, inside).item() == use(number, outside)
        assert inside == outside
