"""The CUDA device guard, against a driver that only keeps track of contexts."""

import subprocess
from pathlib import Path

import pytest
from support import cuda, native

pytestmark = pytest.mark.tooling

HERE = Path(__file__).parent


def test_it_creates_no_context_on_a_device_that_was_never_used():
    cuda.need_toolkit()
    driver = native.build(HERE / "fake_cuda.c", flags=["-Wl,-soname,libcuda.so.1"])
    if not (link := driver.with_name("libcuda.so.1")).exists():
        link.symlink_to(driver)
    flags = [*cuda.INCLUDE, driver, f"-Wl,-rpath,{driver.parent}"]
    program = native.build(HERE / "guarded.cc", program=True, flags=flags)
    shown = subprocess.run([program], capture_output=True, text=True, check=True).stdout
    assert shown.split() == ["1:0", "0:0", "1:1", "0:1"]
