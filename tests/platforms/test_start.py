"""The interpreter starts and imports the package in silence, and keeps its choice of a GIL."""

import sysconfig

from support import process


def test_there_is_no_warning():
    source = "import sys, tvm_ffi; print(getattr(sys, '_is_gil_enabled', lambda: True)())"
    done = process.python("-W", "error", "-X", "dev", "-c", source)
    assert done.stderr == ""
    assert done.stdout == f"{not sysconfig.get_config_var('Py_GIL_DISABLED')}\n"
