"""Checks, as `tvm_ffi` is imported, that this copy is wanted and whole.

The start-up hook and the diagnosis tell our package from Apache's by the name of this file.
"""

import os
import sys


class Loading:
    """Surrounds the package's first imports. `path` is its `__path__`."""

    def __init__(self, path: list[str]) -> None:
        self._path, self._folder = path, path[0]

    def __enter__(self) -> None:
        wanted = os.environ.get("TVM_FFI_RUNTIME") or "typed"
        if wanted != "typed":
            raise ImportError(
                f"TVM_FFI_RUNTIME is {wanted!r}, but Python found tvm-ffi-typed in {self._folder}. "
                "The variable takes 'apache' or 'typed'. It must be set before Python starts, "
                "and tvm-ffi-typed must be installed."
            )
        # Python started in a checkout finds its folder, while the build is in the installed one.
        if not os.path.isdir(f"{self._folder}/lib"):
            installed = (os.path.join(entry, "tvm_ffi_typed", "tvm_ffi") for entry in sys.path)
            self._path += [folder for folder in installed if os.path.isdir(f"{folder}/lib")][:1]

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # Only Python's own loader sets `name`. What `core` refuses has its remedy already.
        if not (isinstance(error, SyntaxError) or (isinstance(error, ImportError) and error.name)):
            return
        if os.path.exists(f"{self._folder}/../CMakeLists.txt"):
            raise ImportError(
                f"tvm_ffi in {self._folder} has no compiled module that fits it and this Python "
                f"({error}). Build it with `pip install .` in the project's folder."
            ) from error
        raise ImportError(
            f"tvm-ffi-typed in {self._folder} is damaged, or was built for another Python "
            f"({error}). Install it again with `pip install --force-reinstall`."
        ) from error
