"""Functions and classes for testing code that uses the FFI. Importing this loads their library."""

from ._ffi_api import *  # noqa: F403
from ._locking import run_with_gpu_lock as run_with_gpu_lock
from .testing import *  # noqa: F403
