"""Keeps parallel test processes from using the GPU at the same time."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

_R = TypeVar("_R")


def run_with_gpu_lock(func: Callable[..., _R], /, *args: Any, **kwargs: Any) -> _R:
    """Return `func(*args, **kwargs)`, called while no other process of this user is in here."""
    from ..utils import FileLock

    folder = Path(os.environ.get("TVM_FFI_TEST_LOCK_DIR") or tempfile.gettempdir())
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(str(folder / f"tvm-ffi-gpu-{os.getuid()}.lock")):
        return func(*args, **kwargs)
