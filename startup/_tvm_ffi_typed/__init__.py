"""Puts our `tvm_ffi` ahead of Apache's. Every start of Python runs this, so it stays small."""

import os
import site
import sys


def activate() -> None:
    """Move our folder on `sys.path` to after PYTHONPATH, but before all installed packages."""
    home = os.path.dirname(__path__[0])
    with open(f"{home}/tvm_ffi_typed.pth", "rb") as listing:
        folder = os.path.join(home, os.fsdecode(listing.readline().rstrip()))

    wanted = os.environ.get("TVM_FFI_RUNTIME") or "typed"
    if wanted != "typed" or not os.path.isfile(f"{folder}/tvm_ffi/__init__.py"):
        from _tvm_ffi_typed.finder import Finder

        return Finder(folder).install()

    installed = {home, site.USER_SITE, *site.getsitepackages()}
    first = next((at for at, entry in enumerate(sys.path) if entry in installed), len(sys.path))
    if folder not in sys.path[:first]:
        sys.path[first:] = [folder, *(entry for entry in sys.path[first:] if entry != folder)]
