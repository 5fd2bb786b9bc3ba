"""Native code may enter Python at any moment, and no exception is lost on the way."""

import contextlib
import ctypes
import functools
import importlib
import os
import resource
import signal
import sys
from pathlib import Path
from unittest import mock

import pytest
from support import native, process
from support.behaviour import library
from support.isolation import isolated

import tvm_ffi

SOURCE = Path(__file__).with_name("entering.c")


def entering():
    return tvm_ffi.load_module(native.build(SOURCE))


def fail():
    raise ValueError("no")


class FailsWhenFreed:
    def __del__(self):
        with contextlib.suppress(ValueError):
            library("ours").fail("ValueError", "the second error")


@isolated
def test_destructor_calls_python_while_an_exception_unwinds():
    ran = []
    for callback in (lambda: ran.append(1), lambda: (ran.append(2), fail())):
        with pytest.raises(ZeroDivisionError):
            print(entering().guard(callback), 1 / 0)
    assert ran == [1, 2]


@isolated
def test_finaliser_does_not_replace_the_error_of_a_call():
    lib = entering()
    lib.keep(FailsWhenFreed())
    with pytest.raises(KeyError, match="the first error"):
        lib.fail_and_release_kept()

    class Temporary:
        def __tvm_ffi_value__(self):
            return lib.guard(fail)

    with pytest.raises(TypeError, match="Mismatched"):
        library("ours").as_int(Temporary())


def test_entering_after_the_interpreter_has_ended():
    source = """
        import sys, tvm_ffi
        lib = tvm_ffi.load_module(sys.argv[1])
        lib.keep(print)
        lib.call_kept_at_exit()
    """
    done = process.script(source, native.build(SOURCE))
    assert (done.stdout, done.stderr) == ("0 -1\n", "")


@pytest.mark.threads
@pytest.mark.parametrize(
    "work",
    [
        "Subclass()",
        "tvm_ffi.Array(pause() for _ in 'a')",
        "tvm_ffi.convert([[Slow()]])",
        "tvm_ffi.List([1])[Slow()]",
        "tvm_ffi.Dict({1: 2}).get(Slow())",
        "tvm_ffi.core.Error('Pausing', '', '').py_error()",
        "tvm_ffi.convert(Pausing())",
        "tvm_ffi.convert(lambda: Freed())()",
    ],
)
def test_exit_while_daemon_threads_run_python_under_native_frames(work):
    source = f"""
        import sys, threading, time, tvm_ffi
        def pause(*ignored, sleep=time.sleep):
            return sleep(0.002) or 0
        class Slow:
            __tvm_ffi_value__ = __index__ = pause
        class Freed:
            __del__ = pause
        class Subclass(tvm_ffi.Array):
            def __init__(self):
                tvm_ffi.Array([Slow()])
        @tvm_ffi.register_error
        class Pausing(Exception):
            def __init__(self, *ignored):
                pause()
            def __str__(self):
                return str(pause())
        class Lingering:
            def __del__(self, sleep=time.sleep):
                sleep(0.05)

        def loop():
            {work}
            started.wait()
            while True:
                {work}

        started = threading.Barrier(4)
        for _ in range(3):
            threading.Thread(target=loop, daemon=True).start()
        started.wait()
        time.sleep(0.01)
        sys.modules["lingering"] = Lingering()
    """
    # This allocator ends the process if it is used without the GIL.
    checked = {"PYTHONMALLOC": "debug"}
    assert process.script(source, env=checked).stderr == ""


@pytest.mark.parametrize("raised", ["KeyboardInterrupt", "TimeoutError"])
@isolated
def test_what_a_signal_handler_raises_is_never_lost(raised):
    interruption, fired, call = eval(raised), [], tvm_ffi.convert(fail)

    def handler(*ignored):
        fired.append(True)
        raise interruption

    def spin(seconds):
        fired.clear()
        signal.setitimer(signal.ITIMER_REAL, seconds)
        while not fired:
            try:  # noqa: SIM105
                call()
            except ValueError:
                pass

    with pytest.raises(ValueError):
        call()
    signal.signal(signal.SIGALRM, handler)
    for step in range(100):
        with pytest.raises(interruption):
            spin(0.001 + step * 1e-5)


@isolated
def test_interrupt_while_a_large_value_is_converted():
    # These hooks run no Python code, at which the signal would be noticed anyway.
    class Interrupting:
        __tvm_ffi_value__ = staticmethod(functools.partial(ctypes.PyDLL(None).kill, os.getpid(), 2))

    reached = []

    class Later:
        __tvm_ffi_value__ = staticmethod(functools.partial(reached.append, True))

    signal.signal(signal.SIGINT, signal.default_int_handler)
    library("ours").echo([Later()])
    with pytest.raises(KeyboardInterrupt):
        library("ours").echo([Interrupting(), [], Later()])
    assert len(reached) == 1


def test_interrupt_while_an_error_is_translated():
    class Interrupted(Exception):
        def __str__(self):
            raise KeyboardInterrupt

    def raising():
        raise Interrupted

    class NeverMade(Exception):
        def __init__(self, message):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        library("ours").apply(raising)
    tvm_ffi.register_error("RobustnessNeverMade", NeverMade)
    with pytest.raises(KeyboardInterrupt):
        library("ours").fail("RobustnessNeverMade", "")


@isolated
def test_interrupt_outlasts_the_clean_up_and_the_error_of_a_library():
    cleaned = []
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        entering().interrupted(lambda: cleaned.append(True))
    assert cleaned == [True]


@pytest.mark.skipif("san" in os.environ.get("LD_PRELOAD", ""), reason="sanitizers replace malloc")
@isolated
def test_running_out_of_memory():
    lib, text, items = library("ours"), "x" * 2**27, [None] * 2**23
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + 2**26, resource.RLIM_INFINITY))
    for operation in (
        lambda: lib.echo(text),
        lambda: lib.echo(items),
        lambda: lib.echo({1: [text]}),
        lambda: lib.apply(lambda: text),
        lambda: lib.Box(text, 1),
        lambda: tvm_ffi.List(items),
        lambda: tvm_ffi.List().append(text),
    ):
        with pytest.raises(MemoryError):
            operation()
    assert lib.echo([1]) == [1]


def assert_still_works():
    assert tvm_ffi.convert([2**80, "a longer string"]) == [2**80, "a longer string"]
    assert tvm_ffi.core.type_record("ffi.Array").index == tvm_ffi.core.TypeIndex.ARRAY
    assert tvm_ffi.convert(lambda x: x)(x=tvm_ffi.int8) == "int8"
    with pytest.raises(ValueError, match="no"):
        tvm_ffi.convert(fail)()


@pytest.mark.parametrize("kept", ["", "tvm_ffi.core"])
@isolated
def test_second_import_is_refused_and_harms_nothing(kept):
    with mock.patch.dict(sys.modules):
        for name in [name for name in sys.modules if name.startswith("tvm_ffi") and name != kept]:
            del sys.modules[name]
        with pytest.raises(ImportError, match="only once"):
            importlib.import_module("tvm_ffi")
    assert_still_works()
    assert importlib.reload(tvm_ffi) is tvm_ffi
    assert_still_works()


@pytest.mark.parametrize("before", ["", "import tvm_ffi"])
def test_subinterpreter_is_refused_and_harms_nothing(before):
    source = f"""
        {before}
        import sys
        try:
            import _interpreters as interpreters
            other = interpreters.create("legacy")
        except ImportError:
            import _xxsubinterpreters as interpreters
            other = interpreters.create(isolated=False)
        interpreters.run_string(other, f'''if True:
            import sys
            sys.path[:] = {{sys.path!r}}
            try:
                import tvm_ffi
            except ImportError as error:
                print(error, flush=True)
        ''')
        interpreters.destroy(other)
        import tvm_ffi
        print(tvm_ffi.convert(lambda x: x)(x=2**80) == 2**80, tvm_ffi.core.type_record(64).key)
    """
    refusal, result = process.script(source).stdout.splitlines()
    assert "subinterpreter" in refusal
    assert result == "True ffi.Object"


@isolated
def test_conversions_survive_the_reuse_of_version_tags():
    """Python 3.10 hands the tags out again after this call. Later versions only empty the cache."""
    echo = library("ours").echo
    clear = getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache
    for base, value in [(str, "text"), (int, 7), (float, 1.5), (bytes, b"a")] * 3:
        values = [type("Fresh", (base,), {})(value) for _ in range(300)]
        clear()
        assert [echo(item) for item in values] == [value] * len(values)
