"""Says when the runtime looks for cycles of `py_class` objects."""

from __future__ import annotations

import functools
import gc
import sys

from .._values.builtins import ffi


def _when_due() -> None:
    if gc.isenabled():
        ffi._CollectCycles("start", {"generation": 2})


@functools.cache
def watch() -> None:
    """Search with each full collection, and as native objects grow, which Python does not count."""
    ffi._WatchCycles(_when_due, "t" not in sys.abiflags)
    # A callback that ran Python code would swallow a Ctrl-C. Only the first call of this one does.
    ffi._CollectCycles("start", {"generation": 0})
    gc.callbacks.append(ffi._CollectCycles)
