"""Plain `load_module` gives a kernel the services."""

import ctypes
import os
import threading
from pathlib import Path

import pytest
from support import native, process

import tvm_ffi

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def library():
    return native.build(HERE / "kernel.c")


@pytest.fixture(scope="module")
def kernel(library):
    return tvm_ffi.load_module(library)


def in_new_process(library, source, threads="", before="", openmp=""):
    opening = (
        f"import os, sys, time, tvm_ffi\n{before}\nkernel = tvm_ffi.load_module(sys.argv[1])\n"
    )
    env = {"TVM_NUM_THREADS": threads, "OMP_NUM_THREADS": openmp}
    return process.python("-c", opening + source, library, env=env).stdout


@pytest.mark.threads
def test_tasks_run_on_threads_of_their_own(kernel):
    seen = {}
    kernel.for_each(lambda task: seen.update({task: threading.get_ident()}), 4)
    assert sorted(seen) == [0, 1, 2, 3]
    assert len(set(seen.values())) == 4


@pytest.mark.threads
def test_an_exception_in_a_worker_reaches_the_caller(kernel):
    def divide(task):
        1 / (task - 2)

    with pytest.raises(ZeroDivisionError):
        kernel.for_each(divide, 3)


def test_run_once_and_the_system_library(kernel):
    kernel.publish()
    assert [kernel.runs(), kernel.runs(), tvm_ffi.system_lib().backend_test_runs()] == [1, 1, 1]


def test_functions_come_from_the_global_table(library):
    source = """
try:
    kernel.call_hook()
except RuntimeError as error:
    print("backend_test_hook" in str(error))
tvm_ffi.register_global_func("backend_test_hook", lambda: 1)
print(kernel.call_hook())
"""
    assert in_new_process(library, source).split() == ["True", "1"]


def test_imports_come_before_the_global_table(library):
    source = f"""
tvm_ffi.register_global_func("backend_test_hook", lambda: 1)
kernel.import_module(tvm_ffi.load_module({str(native.build(HERE / "imported.c"))!r}))
print(kernel.call_hook())
"""
    assert in_new_process(library, source) == "2\n"


def test_the_services_stay_out_of_the_global_scope(kernel):
    assert kernel.threads() >= 1
    assert not hasattr(ctypes.CDLL(None), "TVMBackendParallelLaunch")


def test_a_registered_service_wins(library):
    before = """
import ctypes
launch = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.POINTER(ctypes.c_int))(
    lambda task, count: count.__setitem__(0, 77) or 0
)
ctypes.CDLL(None).TVMFFIEnvModRegisterContextSymbol(b"__TVMBackendParallelLaunch", launch)
"""
    assert in_new_process(library, "print(kernel.threads())", before=before) == "77\n"


@pytest.mark.parametrize(("setting", "expected"), [("3", 3), (" 5\r", 5), ("", None), ("0", None)])
def test_the_number_of_threads(library, setting, expected):
    count = int(in_new_process(library, "print(kernel.threads())", setting))
    assert count == (expected or len(os.sched_getaffinity(0)))


@pytest.mark.parametrize(
    ("own", "openmp", "expected"), [("", "5", 5), ("0", "7,2", 7), ("3", "5", 3), ("", "x", None)]
)
def test_the_setting_of_openmp_comes_second(library, own, openmp, expected):
    count = int(in_new_process(library, "print(kernel.threads())", own, openmp=openmp))
    assert count == (expected or len(os.sched_getaffinity(0)))


@pytest.mark.parametrize("setting", ["many", "2.5", "-1", "1025", "9" * 30])
def test_a_bad_number_of_threads_is_named(library, setting):
    source = "try:\n    kernel.threads()\nexcept ValueError as error:\n    print(error)"
    assert in_new_process(library, source, setting) == (
        f"TVM_NUM_THREADS must be a whole number from 0 to 1024, not `{setting}`\n"
    )


def test_the_pool_follows_the_affinity(library):
    before = "cpu = {max(os.sched_getaffinity(0))}; os.sched_setaffinity(0, cpu)"
    assert in_new_process(library, "print(kernel.threads())", before=before) == "1\n"
    source = (
        "kernel.for_each(lambda task: os.write(1, b'%d' % (os.sched_getaffinity(0) == cpu)), 3)"
    )
    assert in_new_process(library, source, "3", before) == "111"


def test_idle_workers_sleep(library):
    source = """
from pathlib import Path
def states():
    lines = (path.read_text() for path in Path("/proc/self/task").glob("*/stat"))
    return "".join(line.split()[2] for line in lines if "(tvm-ffi-worker)" in line)
kernel.threads()
deadline = time.monotonic() + 60
while states() != "SS" and time.monotonic() < deadline:
    time.sleep(0.01)
print(states(), kernel.threads())
"""
    assert in_new_process(library, source, "3") == "SS 3\n"
