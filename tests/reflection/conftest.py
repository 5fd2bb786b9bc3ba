from pathlib import Path

import pytest
from support import native

import tvm_ffi


@pytest.fixture(scope="session")
def library():
    return tvm_ffi.load_module(native.build(Path(__file__).with_name("library.cc")))
