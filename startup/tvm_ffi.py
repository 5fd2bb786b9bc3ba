"""Leads to the real package where no `.pth` file has run, as after `pip install --target`."""

import os
import sys
from importlib import import_module

from _tvm_ffi_typed.finder import Finder

Finder(os.path.join(os.path.dirname(os.path.abspath(__file__)), "tvm_ffi_typed")).install()

if __name__ == "__main__":
    import runpy

    runpy.run_module("tvm_ffi", run_name="__main__")
else:
    # An import yields whatever stands in `sys.modules` when it ends.
    del sys.modules[__name__]
    import_module(__name__)
