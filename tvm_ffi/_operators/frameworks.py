"""Loads the part of a package that needs a framework."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any


def load(module: str, *needed: str) -> Any:
    """Import it by name, or type checkers would read the framework for all who import `tvm_ffi`."""
    extra = module.partition(".")[0]
    for name in needed:
        if find_spec(name) is None:
            remedy = f"pip install 'tvm-ffi-typed[{extra}]'"
            raise ModuleNotFoundError(f"tvm_ffi.{extra} needs {name}: {remedy}", name=name)
    return import_module(f"tvm_ffi.{module}")
