"""The backend services, through their C interface."""

import os
import subprocess
from pathlib import Path

import pytest
from support import native

HERE = Path(__file__).parent


def run(source, threads):
    program = native.build(HERE / source, program=True, flags=["-ltvm_ffi_backend"])
    environment = {**os.environ, "TVM_NUM_THREADS": str(threads)}
    done = subprocess.run([program], env=environment, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.threads
@pytest.mark.parametrize("threads", [1, 2, 5])
def test_launches_barriers_and_run_once(threads):
    run("parallel.cc", threads)


@pytest.mark.threads
def test_workspaces():
    run("workspace.cc", 1)


# Not marked `threads`: ThreadSanitizer does not let the child of a threaded process start threads.
def test_use_after_fork():
    run("forking.cc", 3)


def test_only_the_services_are_exported():
    library = native.package() / "lib" / "libtvm_ffi_backend.so"
    listing = subprocess.check_output(["nm", "-Dj", "--defined-only", library], text=True)
    assert sorted(name.removeprefix("TVMBackend") for name in listing.split()) == [
        "AllocWorkspace",
        "FreeWorkspace",
        "GetFuncFromEnv",
        "ParallelBarrier",
        "ParallelLaunch",
        "RegisterSystemLibSymbol",
        "RunOnce",
    ]
