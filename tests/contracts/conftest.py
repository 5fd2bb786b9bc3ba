import functools
from pathlib import Path

import pytest
from support import native

import tvm_ffi


@pytest.fixture(scope="session")
def library_path():
    return native.build(Path(__file__).with_name("library.cc"))


@pytest.fixture(scope="session")
def lib(library_path):
    return tvm_ffi.load_module(library_path)


@pytest.fixture(scope="session")
def classes(lib):
    """The Python classes of the library's types, by their short names."""
    return {
        name: tvm_ffi.register_object(f"contracts.{name}")(type(name, (tvm_ffi.Object,), {}))
        for name in ("Offset", "Picker")
    }


@pytest.fixture(scope="session")
def declare():
    """Give a contract to a function `f` that does nothing."""

    def f(*args):
        pass

    f.__qualname__ = f.__name__
    return functools.partial(tvm_ffi.with_contract, f)
