"""Importing us changes nothing about the process, and exit and fork stay clean."""

import pytest
from support import process
from support.behaviour import library_path

LOAD = """
        import sys, tvm_ffi
        tvm_ffi.load_module(sys.argv[1])
        tvm_ffi.init_ffi_api("ours", __name__)
"""


def run(source, **options):
    return process.script(LOAD + source, library_path("ours"), **options)


def test_import_installs_no_signal_handler():
    source = """
        import ctypes, faulthandler, signal

        def handlers():
            for number in sorted(signal.valid_signals()):
                action = (ctypes.c_size_t * 32)()
                ctypes.CDLL(None).sigaction(number, None, action)
                yield action[0]

        faulthandler.enable()
        before = list(handlers())
        import tvm_ffi
        assert any(before) and list(handlers()) == before
    """
    process.script(source)


@pytest.mark.threads
@pytest.mark.parametrize(
    "work",
    [
        "apply(time.sleep, 0.001)",
        "apply(lambda: apply(lambda: [object()]))",
        "describe_failure(lambda: time.sleep(0.001) / 0)",
        "tvm_ffi.structural_map([[1]], (int, lambda value: time.sleep(0.001)))",
        "apply_on_thread(lambda: time.sleep(0.001))",
        "tvm_ffi.Array([type('Slow', (), {'__del__': lambda self: time.sleep(0.001)})()])",
    ],
)
def test_exit_with_daemon_threads_in_callbacks(work):
    source = f"""
        import threading, time
        started = threading.Barrier(4)

        def loop():
            {work}
            started.wait()
            while True:
                {work}

        class Lingering:
            def __del__(self, sleep=time.sleep):
                sleep(0.05)

        for _ in range(3):
            threading.Thread(target=loop, daemon=True).start()
        started.wait()
        time.sleep(0.01)
        # Keeps the interpreter in its finalisation while the threads wake up.
        sys.modules["lingering"] = Lingering()
    """
    assert run(source).stderr == ""


def test_exit_with_python_objects_still_held_natively():
    source = """
        import atexit
        tvm_ffi.register_global_func("exit.callback", lambda: 1)
        cycle = tvm_ffi.List([object(), lambda: 1, ValueError()])
        cycle.append(cycle)
        atexit.register(lambda: print(call_global("exit.callback")))
    """
    done = run(source)
    assert (done.stdout, done.stderr) == ("1\n", "")


def test_fork_while_other_threads_use_the_runtime():
    source = """
        import os, signal, threading, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        done, items = threading.Event(), tvm_ffi.List(range(20000))

        def work():
            tvm_ffi.register_global_func("fork.callback", lambda: 1, override=True)
            assert call_global("fork.callback") == 1
            items[0] = tvm_ffi.structural_hash(items) % 2
            assert describe_failure(lambda: as_int("x"))[0] == "TypeError"
            assert tvm_ffi.system_lib().kind == tvm_ffi.load_module(sys.argv[1]).kind

        def loop():
            while not done.is_set():
                work()

        work()
        for _ in range(2):
            threading.Thread(target=loop).start()
        try:
            for _ in range(40):
                if (child := os.fork()) == 0:
                    signal.alarm(60)
                    work()
                    os._exit(0)
                assert os.waitpid(child, 0)[1] == 0
        finally:
            done.set()
    """
    run(source)
