"""Bound classes behave as Python classes do, whatever shortcuts they take."""

import abc
import copy
import pickle

import pytest

import tvm_ffi
from tvm_ffi import core


def test_subclass_with_a_mixin_and_a_metaclass(named):
    calls = []

    class Meta(type(tvm_ffi.Object)):
        def __call__(cls, *args):
            calls.append(args)
            return super().__call__(*args)

    class Mixin:
        pass

    class Mixed(Mixin, named.Range, metaclass=Meta):
        pass

    numbers = Mixed(2)
    numbers.note = "kept"
    assert (calls, numbers.start, numbers.note) == ([(2,)], 2, "kept")


def test_abstract_subclass_cannot_be_built(named):
    class Abstract(named.Range):
        @abc.abstractmethod
        def missing(self): ...

    with pytest.raises(TypeError, match="abstract"):
        Abstract(1)


def test_members_replaced_after_binding_take_effect(named, monkeypatch):
    init, finalised = named.Range.__init__, []
    monkeypatch.setattr(named.Range, "__init__", lambda self, stop: init(self, 0, stop))
    monkeypatch.setattr(named.Range, "__del__", lambda self: finalised.append(self.stop), False)
    for stop in (3, 4):
        named.Range(stop=stop)
    assert finalised == [3, 4]


def test_subclass_of_function_overrides_its_call(named):
    class Twice(tvm_ffi.Function):
        def __init__(self, function):
            self.__move_handle_from__(function)

        def __call__(self, value):
            return 2 * super().__call__(value)

    assert Twice(tvm_ffi.get_global_func("named.echo"))(4) == 8


def test_type_without_a_class_gets_a_stand_in(named):
    chore = named.chore()
    chore.title = "sweep"
    assert type(chore).__name__ == "Chore" and isinstance(chore, named.Job)
    for twin in (pickle.loads(pickle.dumps(chore)), copy.deepcopy(chore), copy.copy(chore)):
        assert (type(twin), twin.title) == (type(chore), "sweep") and not twin.same_as(chore)


def test_copy_of_an_object_is_shallow(named):
    job = named.Job("a", action=len)
    twin = copy.copy(job)
    twin.title = "b"
    assert job.title == "a" and twin.action.same_as(job.action)


def test_records(named):
    record = core.type_record("named.Job")
    assert core.type_record(record.index).key == "named.Job" in core.list_type_keys()
    assert core.type_record("named.Chore").parent_key == "named.Job"
    assert [field.name for field in record.fields] == ["retries", "title", "urgent", "action"]
    assert record.fields[0].default == 3 and record.fields[1].default is core.MISSING
    assert core.type_attr("named.Job", "__ffi_init__")("a").title == "a"
    assert core.type_attr("named.Job", "no such column") is None
    function = core.global_func_record("named.label")
    assert function.doc == "Label a number." and function.function(number=1)[0] == 1
    assert function.name in core.list_global_func_names()
    for absent in ("named.absent", -1, 100, 10**6, 2**70):
        with pytest.raises(KeyError):
            core.type_record(absent)
    with pytest.raises(KeyError):
        core.global_func_record("named.absent")


def test_type_info(named):
    info = named.Range.__tvm_ffi_type_info__
    assert (info.type_cls, info.parent_type_info.type_key) == (named.Range, "ffi.Object")
    start = info.fields[0]
    assert (start.name, start.doc, start.frozen) == ("start", "The first number.", True)
    numbers = named.Range(1)
    with pytest.raises(AttributeError):
        numbers.start = 2
    named.Range.start.set(numbers, 2)
    assert start.getter(numbers) == 2


def test_code_is_shared_by_copies(named):
    for duplicate in (copy.copy, copy.deepcopy):
        assert duplicate(named.label) is named.label
        assert duplicate(named.module).label(1)[0] == 1
