"""Calls in both directions, the global table, and errors."""

import json
import threading
import traceback
import weakref

import pytest

import tvm_ffi


@pytest.fixture
def name():
    yield "behaviour.temporary"
    tvm_ffi.remove_global_func("behaviour.temporary")


def test_callbacks(lib):
    assert lib.apply(lambda *args: args, 1, "a", None) == (1, "a", None)
    assert lib.apply(lambda *args: sum(args), *range(100)) == 4950
    assert lib.apply(lib.adder(2), 3) == 5
    assert lib.apply(lambda: lambda: "inner")() == "inner"


def test_callback_from_a_native_thread(lib):
    assert lib.apply_on_thread(threading.get_ident) != threading.get_ident()


def test_function_keeps_its_callable_alive_and_then_releases_it():
    def callback():
        return 1

    function, alive = tvm_ffi.convert(callback), weakref.ref(callback)
    del callback
    assert function() == 1
    del function
    assert alive() is None


def test_release_gil_and_attributes_can_be_assigned(lib):
    function = lib.adder(1)
    assert function.release_gil
    function.release_gil, function.note = False, "mine"
    assert (function(1), function.release_gil, function.note) == (2, False, "mine")


def test_function_subclass_as_cute_dsl_writes_it(lib):
    class Compiled:
        def __init__(self, name):
            self.name = name

    class Kernel(tvm_ffi.Function, Compiled):
        def __init__(self, name):
            Compiled.__init__(self, name)
            assert self.__chandle__() == 0
            self.__move_handle_from__(lib.adder(1))

        def __call__(self, *args):
            return self.name, tvm_ffi.Function.__call__(self, *args)

    assert Kernel("kernel")(2) == ("kernel", 3)
    assert lib.apply(Kernel("kernel"), 2) == 3


def test_wrong_number_of_arguments(lib):
    with pytest.raises(TypeError, match=r"^Mismatched number of arguments"):
        lib.as_int(1, 2)


def test_global_table(lib, name):
    assert tvm_ffi.get_global_func(name, allow_missing=True) is None
    with pytest.raises(ValueError, match=r"^Cannot find global function"):
        tvm_ffi.get_global_func(name)

    @tvm_ffi.register_global_func(name)
    def first():
        return 1

    assert isinstance(first, tvm_ffi.Function) and lib.call_global(name) == 1
    assert name in tvm_ffi.registry.list_global_func_names()
    with pytest.raises(RuntimeError, match=r"^Global Function `.*` is already registered"):
        tvm_ffi.register_global_func(name, lambda: 2)
    tvm_ffi.register_global_func(name, f=lambda: 3, override=True)
    assert (lib.call_global(name), first()) == (3, 1)


def test_metadata(lib):
    schema = json.loads(tvm_ffi.get_global_func_metadata(f"{lib.prefix}.as_ints")["type_schema"])
    ints = {"type": "ffi.Array", "args": [{"type": "int"}]}
    assert schema == {"type": "ffi.Function", "named_args": {"return": [ints], "params": [ints]}}


@pytest.mark.parametrize(
    "kind",
    [
        RuntimeError,
        ValueError,
        TypeError,
        AttributeError,
        KeyError,
        IndexError,
        AssertionError,
        MemoryError,
    ],
)
def test_error_kinds_cross_in_both_directions(lib, kind):
    def fail():
        lib.fail(kind.__name__, "né")

    with pytest.raises(kind) as caught:
        lib.apply(fail)
    assert caught.type is kind and "né" in str(caught.value)
    assert lib.describe_failure(fail)[0] == kind.__name__


def test_unknown_errors_are_runtime_errors(lib):
    with pytest.raises(RuntimeError, match=r"^why$"):
        lib.fail("UnheardOfError", "why")
    with pytest.raises(RuntimeError, match="from the standard library"):
        lib.fail_natively()


def test_registered_error(lib):
    @tvm_ffi.register_error
    class BehaviourError(Exception):
        pass

    def fail():
        raise BehaviourError("from Python")

    with pytest.raises(BehaviourError, match=r"^from C\+\+$"):
        lib.fail("BehaviourError", "from C++")
    assert lib.describe_failure(fail) == ["BehaviourError", "from Python"]


def test_traceback_has_native_frames(lib):
    with pytest.raises(ValueError, match="wanted a vector") as caught:
        lib.module.add_one(pytest.importorskip("numpy").zeros((1, 1), "float32"))
    frames = traceback.extract_tb(caught.value.__traceback__)
    assert frames[-1].filename.endswith("library.cc") and "AddOne" in frames[-1].name


def test_error_as_a_value(lib):
    error = lib.echo(ValueError("why"))
    assert isinstance(error, tvm_ffi.core.Error)
    assert (error.kind, error.message, type(error.py_error())) == ("ValueError", "why", ValueError)


def test_native_symbols_of_the_runtime(lib):
    assert lib.same_structure([lib.Box("a", 1)], [lib.Box("a", 1)])
    assert not lib.same_structure(lib.Box("a", 1), lib.Box("a", 2))
    assert lib.reformat_json('{ "a": [1, 2.0, null] }') == '{"a":[1,2.0,null]}'
    with pytest.raises(ValueError):
        lib.reformat_json("[1,")
