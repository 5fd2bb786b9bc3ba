"""Finds `tvm_ffi` where the order of `sys.path` cannot, or says at its import what is wrong."""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder


class Finder:
    """Follows TVM_FFI_RUNTIME. `folder` holds our `tvm_ffi`."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def install(self) -> None:
        """Come before every other finder. Some Pythons run a `.pth` file twice."""
        sys.meta_path[:] = [self, *(f for f in sys.meta_path if not isinstance(f, Finder))]

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name == "tvm_ffi.__main__":
            # Our diagnosis describes either runtime.
            return PathFinder.find_spec(name, [f"{self._folder}/tvm_ffi"])
        if name != "tvm_ffi":
            return None
        wanted = os.environ.get("TVM_FFI_RUNTIME") or "typed"
        if wanted == "typed":
            return self._ours()
        if wanted == "apache":
            return _apaches()
        raise ImportError(
            f"TVM_FFI_RUNTIME is {wanted!r}, which names no runtime. "
            "Set it to 'apache' for apache-tvm-ffi, or to 'typed' or nothing for tvm-ffi-typed."
        )

    def _ours(self) -> ModuleSpec:
        if spec := _package_in(self._folder):
            return spec
        raise ImportError(
            f"tvm-ffi-typed is damaged: {self._folder}/tvm_ffi/__init__.py is missing. "
            "Install it again with `pip install --force-reinstall`."
        )


def _apaches() -> ModuleSpec:
    for folder in sys.path:
        # Ours may stand anywhere on the path, as a checkout does.
        is_ours = os.path.exists(os.path.join(folder, "tvm_ffi", "_install.py"))
        if not is_ours and (spec := _package_in(folder)):
            return spec
    raise ImportError(
        "TVM_FFI_RUNTIME is 'apache', but apache-tvm-ffi is not installed, or is damaged. "
        "Run `pip install --force-reinstall apache-tvm-ffi`, or unset the variable."
    )


def _package_in(folder: str) -> ModuleSpec | None:
    """Neither `tvm_ffi.py` nor a folder that an uninstall left behind is the package."""
    spec = PathFinder.find_spec("tvm_ffi", [folder])
    return spec if spec and spec.origin and spec.submodule_search_locations else None
