"""`py_class`: names that come later, other processes, and overriding."""

import copy
import importlib
import pickle
import sys
import textwrap

import pytest
from support.process import python, script

import tvm_ffi
from tvm_ffi import Object, core, testing
from tvm_ffi.dataclasses import c_class, field, fields, init_property, py_class

HEAD = """
from __future__ import annotations
from typing import TYPE_CHECKING
from tvm_ffi import Object
from tvm_ffi.dataclasses import py_class
"""


def define(name, module, **annotations):
    body = {"__annotations__": annotations, "__module__": module}
    return py_class(type(Object)(name, (Object,), body))


def is_complete(cls):
    return core.type_record(cls.__tvm_ffi_type_info__.type_key).size > 0


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def write(name, source):
        (tmp_path / f"{name}.py").write_text(HEAD + textwrap.dedent(source))
        importlib.invalidate_caches()

    return write


def all_wait_for_the_last(module, count):
    return [define(f"C{at}", module, it="Last | None") for at in range(count)]


def each_waits_for_the_next(module, count):
    names = [*(f"C{at}" for at in range(count)), "Last"]
    return [define(names[at], module, it=names[at + 1]) for at in range(count)]


def one_waits_for_all(module, count):
    first = define("First", module, **{f"f{at}": f"C{at}" for at in range(count)})
    return [first, *(define(f"C{at}", module) for at in range(count))]


@pytest.mark.parametrize(
    "shape", [all_wait_for_the_last, each_waits_for_the_next, one_waits_for_all]
)
def test_the_work_of_defining_classes_is_linear(shape):
    def calls(count):
        module, events = f"{shape.__name__}{count}", []
        sys.setprofile(lambda *_: events.append(None))
        try:
            classes = [*shape(module, count), define("Last", module)]
        finally:
            sys.setprofile(None)
        assert all(map(is_complete, classes))
        return len(events)

    assert calls(200) < 11 * calls(20)


def test_an_alias_that_comes_later_completes_a_class_without_its_use(write):
    source = """
        @py_class
        class Sum(Object):
            left: Operand
        Operand = Sum | int
        @py_class
        class Unrelated(Object): ...
    """
    write("later_alias", source)
    assert is_complete(importlib.import_module("later_alias").Sum)


def test_an_import_for_type_checkers_chooses_among_classes_of_one_name(write):
    for name in ("twin_a", "twin_b"):
        write(name, "@py_class\nclass Twin(Object): ...")
    source = """
        if TYPE_CHECKING:
            import twin_b as b
            from twin_a import Twin
            from not_installed import Unused
        @py_class
        class User(Object):
            first: Twin
            second: b.Twin
    """
    write("twin_user", source)
    a, user, b = map(importlib.import_module, ("twin_a", "twin_user", "twin_b"))
    assert [each.type for each in fields(user.User)] == [a.Twin, b.Twin]


def test_a_class_may_name_its_subclass_in_another_module(write):
    base = """
        if TYPE_CHECKING:
            from heir_home import Heir
        @py_class
        class Elder(Object):
            heir: Heir | None
    """
    write("elder_home", base)
    write("heir_home", "from elder_home import Elder\n@py_class\nclass Heir(Elder): age: int")
    assert importlib.import_module("elder_home").Elder(None).heir is None
    assert is_complete(sys.modules["heir_home"].Heir)


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once")
def test_a_lazy_annotation_may_name_a_later_class():
    source = """
        from typing import ClassVar
        from tvm_ffi import Object, method
        from tvm_ffi.dataclasses import Enum, fields, init_property, py_class
        @py_class
        class Owner(Object):
            pets: list[Pet]
            best: Pet | None = None
            @init_property
            def first(self) -> Pet: return self.pets[0]
            @method
            def adopt(self, pet: Pet, kind: Kind) -> Owner: ...
        @py_class
        class Pet(Object):
            owner: Owner | None = None
        class Kind(Enum, type_key="lazy.Kind"):
            cat: ClassVar[Kind]
        assert Owner([Pet()]).first.owner is None and Kind.cat in list(Kind)
        assert [each.type for each in fields(Owner)] == [list[Pet], Pet | None, Pet]
    """
    script(source)


def test_a_bare_name_that_two_modules_define_is_refused():
    define("Rival", "north"), define("Rival", "south")
    with pytest.raises(TypeError, match="import it from one of north, south"):
        define("Undecided", "west", it="Rival")(None)


def test_unpickling_completes_a_class(write, tmp_path):
    write("leaf_home", "@py_class\nclass Leaf(Object): ...")
    source = """
        if TYPE_CHECKING:
            from leaf_home import Leaf
        @py_class
        class Tree(Object):
            leaf: Leaf | None
    """
    write("tree_home", source)
    stored = pickle.dumps(importlib.import_module("tree_home").Tree(None))
    script(f"import pickle; assert pickle.loads({stored!r}).leaf is None", path=[tmp_path])


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_classes_and_functions_of_the_main_script_reach_a_worker(write, tmp_path, method):
    source = """
        import multiprocessing, sys, tvm_ffi
        from concurrent.futures import ProcessPoolExecutor
        @py_class
        class Part(Object):
            count: int
            spares: list[Part]
        @tvm_ffi.register_global_func("main.nest")
        def nest(part):
            return Part(part.count + 1, [part])
        if __name__ == "__main__":
            with ProcessPoolExecutor(1, multiprocessing.get_context(sys.argv[1])) as pool:
                part = pool.submit(nest, Part(3, [])).result(120)
            assert type(part) is Part and (part.count, part.spares[0].count) == (4, 3)
    """
    write("main", source)
    python(tmp_path / "main.py", method)


def test_a_global_function_is_pickled_with_the_module_that_loads_it():
    echo = tvm_ffi.get_global_func("testing.echo")
    assert pickle.loads(pickle.dumps(testing.echo(echo))).same_as(echo)
    script(f"import pickle; assert pickle.loads({pickle.dumps(echo)!r})(1) == 1")


def test_no_other_function_is_pickled():
    with pytest.raises(TypeError, match="only a global function"):
        pickle.dumps(tvm_ffi.convert(len))


def test_a_subclass_overrides_an_init_property():
    @py_class
    class Base(Object):
        side: int

        @init_property
        def size(self) -> int:
            return self.side

    @py_class
    class Cube(Base):
        @init_property
        def size(self) -> int:
            return self.side**3

    assert (Base(2).size, Cube(2).size, Base.size.fget(Cube(2))) == (2, 8, 8)
    assert [each.name for each in fields(Cube)] == ["side", "size"]


def test_frozen_objects_that_are_equal_hash_alike():
    @py_class(frozen=True, eq=True)
    class Point(Object):
        x: int

    assert len({Point(1), Point(1), Point(2)}) == 2


@pytest.mark.parametrize("decorator", [py_class, c_class])
def test_the_default_converter_is_declared_to_type_checkers(decorator):
    converter = decorator.__dataclass_transform__["kwargs"]["converter"]
    assert converter is field().converter and converter(decorator) is decorator


@py_class("python_classes.Plain")
class PlainBase(tvm_ffi.Object):
    x: int = 1


class WithSlot(PlainBase):
    __slots__ = ("extra", "unset")


class WithDict(PlainBase):
    __slots__ = ("__dict__",)


@pytest.mark.parametrize("cls", [WithSlot, WithDict])
@pytest.mark.parametrize(
    "twin_of", [copy.copy, copy.deepcopy, lambda o: pickle.loads(pickle.dumps(o))]
)
def test_a_subclass_keeps_its_class_and_attributes(cls, twin_of):
    original = cls(2)
    original.extra = [3]
    twin = twin_of(original)
    assert (type(twin), twin.x, twin.extra, hasattr(twin, "unset")) == (cls, 2, [3], False)
