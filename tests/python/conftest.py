import sys
import types
from pathlib import Path

import pytest
from support import native

import tvm_ffi


@pytest.fixture(scope="session")
def named_path():
    return native.build(Path(__file__).with_name("named.cc"), flags=["-ldl"])


@pytest.fixture(scope="session")
def named(named_path):
    """A Python module with the functions and classes of `named.cc`, and the library as `module`."""
    api = sys.modules["named_api"] = types.ModuleType("named_api")
    api.module = tvm_ffi.load_module(named_path)
    tvm_ffi.init_ffi_api("named", api.__name__)

    @tvm_ffi.register_object("named.Range")
    class Range(tvm_ffi.Object):
        pass

    @tvm_ffi.register_object("named.Job")
    class Job(tvm_ffi.Object):
        pass

    api.Range, api.Job = Range, Job
    return api
