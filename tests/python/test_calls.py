"""What a call does with the GIL, with the objects that it borrows, and with errors."""

import gc
import signal
import sys
import weakref

import pytest
from support import process

import tvm_ffi

TEXT = "a text on the heap"


def test_gil_is_released_unless_marked(named):
    assert (named.holds_gil(), named.keeps_gil(), named.module.keeps_gil()) == (0, 1, 1)
    function = tvm_ffi.get_global_func("named.holds_gil")
    function.release_gil = False
    assert (function(), function.release_gil, named.holds_gil.release_gil) == (1, False, True)


def test_gil_can_be_kept_by_default(named_path):
    source = """
        import sys, tvm_ffi
        tvm_ffi.load_module(sys.argv[1])
        print(tvm_ffi.get_global_func("named.holds_gil")())
    """
    done = process.script(source, named_path, env={"TVM_FFI_RELEASE_GIL_BY_DEFAULT": "0"})
    assert done.stdout == "1\n"


@pytest.mark.parametrize("count", [0, 16, 17, 32, 33, 70_000])
def test_any_number_of_arguments(named, count):
    numbers = named.Range(0)
    for value in (1, TEXT, numbers, lambda: None, [1]):
        assert named.count(*[value] * count) == count
    assert tvm_ffi.convert(lambda *args: len(args))(*[numbers] * count) == count
    numbers.__init__(5)
    assert numbers.start == 5


def test_strings_that_a_call_keeps_are_not_reused(named):
    texts = ["x" * size + str(size) for size in range(300)] + ["é" * 9, "nul \0 inside"]
    kept = [named.label(0, text) for text in texts for _ in range(2)]
    assert [item[1] for item in kept[::2]] == texts == [named.echo(text) for text in texts]


def test_callbacks_that_a_call_keeps_are_not_reused(named):
    kept = [named.echo(lambda number=number: number) for number in range(3)]
    assert [function() for function in kept] == [0, 1, 2]


def test_object_stays_in_place_while_a_call_uses_it(named):
    numbers = named.Range(1)
    with pytest.raises(RuntimeError, match="while a call is using it"):
        named.during(numbers, lambda: numbers.__init__(2))
    assert named.during(numbers, lambda: named.echo(numbers._move())).same_as(numbers)
    assert numbers.start == 1


def test_method_refuses_none_for_its_object(named):
    with pytest.raises(TypeError, match="needs an object"):
        named.Range.count(None)


def test_signal_reaches_the_caller(named):
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            named.interrupt()
    finally:
        signal.signal(signal.SIGINT, earlier)


def test_native_cause_is_the_original_exception(named):
    cause = OSError("inner")

    def fail():
        raise cause

    with pytest.raises(ValueError, match="outer") as caught:
        named.fail_because(fail)
    assert caught.value.__cause__ is cause


def test_errors_keep_no_caller_alive(named):
    class Local:
        pass

    def run():
        local = Local()
        with pytest.raises(TypeError):
            named.keyword("a", "b")
        return weakref.ref(local)

    alive = run()
    gc.collect()
    assert alive() is None


def test_cycle_through_a_field_is_collected(named):
    class Owner:
        def __init__(self):
            self.job = named.Job("a", action=lambda: self)

    alive = weakref.ref(Owner())
    gc.collect()
    assert alive() is None


def test_callbacks_after_the_interpreter_is_gone(named_path):
    source = """
        import sys, tvm_ffi
        tvm_ffi.load_module(sys.argv[1])
        tvm_ffi.get_global_func("named.call_at_exit")(print)
    """
    done = process.script(source, named_path)
    assert (done.stdout, done.stderr) == ("The Python interpreter has shut down\n", "")


def test_import_loads_nothing_heavy():
    source = """
        import sys
        before = set(sys.modules)
        import tvm_ffi
        heavy = {"numpy", "torch", "typing", "inspect", "json", "ctypes", "dataclasses", "re"}
        print(heavy & sys.modules.keys() - before, getattr(sys, "_is_gil_enabled", bool)())
    """
    gil = getattr(sys, "_is_gil_enabled", bool)()
    assert process.script(source).stdout == f"set() {gil}\n"
