"""Finds the installed runtime, headers and CMake package, and the libraries of other packages."""

# `import tvm_ffi` goes through this module, so anything slow to import is imported where used.
from __future__ import annotations

import os
import sys

from ._values.compilers import run_while_tracing

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ctypes
    from collections.abc import Callable, Iterable, Iterator
    from pathlib import Path

    from .module import Module

# Clients ask for the runtime's own libraries under the name of Apache's distribution.
_OWN_NAMES = ("tvm-ffi-typed", "apache-tvm-ffi", "tvm-ffi")


def find_libtvm_ffi() -> str:
    """Return the path of the runtime library, `libtvm_ffi.so`."""
    return _installed("lib/libtvm_ffi.so")


def find_windows_implib() -> str:
    """Return the path that the runtime's import library has on Windows. Linux has no such file."""
    return os.path.join(os.path.dirname(find_libtvm_ffi()), "tvm_ffi.lib")


def find_source_path() -> str:
    """Return the folder that holds the installed `include`, `lib` and `share` folders."""
    return os.path.dirname(os.path.dirname(find_libtvm_ffi()))


def find_cmake_path() -> str:
    """Return the folder of the CMake package, the value for `tvm_ffi_ROOT`."""
    return _installed("share/cmake/tvm_ffi")


def find_include_path() -> str:
    """Return the folder from which `<tvm/ffi/...>` is included."""
    return _installed("include")


def find_dlpack_include_path() -> str:
    """Return the folder from which `<dlpack/dlpack.h>` is included."""
    return find_include_path()


def find_python_helper_include_path() -> str:
    """Return the include folder. The binding keeps its own helper headers private."""
    return find_include_path()


def find_cython_lib() -> str:
    """Return the path of the compiled Python module, `tvm_ffi.core`."""
    from . import core

    return os.path.realpath(core.__file__)


def include_paths() -> list[str]:
    """Return every include folder that an extension needs."""
    return [find_include_path()]


def load_lib_ctypes(
    package: str,
    target_name: str,
    mode: str,
    extra_lib_paths: Iterable[str | os.PathLike[str]] | None = None,
) -> ctypes.CDLL:
    """Find `lib<target_name>.so` as `load_lib_module` does, and open it with ctypes.

    `mode` is "RTLD_LOCAL" or "RTLD_GLOBAL".
    """
    import ctypes

    path = _find_library_by_basename(package, target_name, extra_lib_paths)
    return ctypes.CDLL(str(path), getattr(ctypes, mode))


@run_while_tracing
def load_lib_module(
    package: str,
    target_name: str,
    keep_module_alive: bool = True,
    extra_lib_paths: Iterable[str | os.PathLike[str]] | None = None,
) -> Module:
    """Find `lib<target_name>.so` and load it as a module.

    The search covers, in order: the files of the distribution named `package`, `extra_lib_paths`,
    the import package of that name and its `lib` folder, the runtime's own `lib` folder,
    `LD_LIBRARY_PATH` and `PATH`. If that fails, a RuntimeError lists the folders.
    """
    from .module import load_module

    path = _find_library_by_basename(package, target_name, extra_lib_paths)
    return load_module(path, keep_module_alive)


def _installed(relative: str) -> str:
    # An editable install, or a checkout that shadows an install, spreads the package over folders.
    folders = list(sys.modules["tvm_ffi"].__path__)
    for folder in folders:
        if os.path.exists(path := os.path.join(folder, relative)):
            return os.path.realpath(path)
    raise RuntimeError(
        f"Cannot find {relative} in {' or '.join(folders)}. "
        "In a checkout, build it with `pip install .`; otherwise reinstall tvm-ffi-typed."
    )


def _find_library_by_basename(
    package: str,
    target_name: str,
    extra_lib_paths: Iterable[str | os.PathLike[str]] | None = None,
    *,
    use_fallback_build_path: bool = True,
    use_env_path: bool = True,
) -> Path:
    from pathlib import Path

    if isinstance(extra_lib_paths, (str, os.PathLike)):
        raise TypeError(f"extra_lib_paths must be a list of folders, not {extra_lib_paths!r}")
    file_name = f"lib{target_name}.so"
    own_folder = os.path.dirname(find_libtvm_ffi())

    def folders() -> Iterator[str | os.PathLike[str]]:
        if package.lower().replace("_", "-") in _OWN_NAMES:
            yield own_folder
        else:
            yield from _recorded_folders(package, file_name)
        yield from extra_lib_paths or ()
        yield from _package_folders(package)
        if use_fallback_build_path:
            yield own_folder
        if use_env_path:
            for variable in ("LD_LIBRARY_PATH", "PATH"):
                yield from filter(None, os.environ.get(variable, "").split(os.pathsep))

    searched: dict[str, None] = {}
    for folder in folders():
        if os.path.isfile(path := Path(folder, file_name)):
            return path.resolve()
        searched[f"\n  {os.fspath(folder)}"] = None
    raise RuntimeError(
        f"Cannot find library {file_name} in any of these folders:{''.join(searched)}"
    )


def _recorded_folders(package: str, file_name: str) -> list[str]:
    from importlib import metadata

    try:
        files = metadata.files(package) or []
    except metadata.PackageNotFoundError:
        return []
    return [os.path.dirname(file.locate()) for file in files if file.name == file_name]


def _package_folders(package: str) -> list[str]:
    from importlib.util import find_spec

    name = package.replace("-", "_")
    # Looking up a dotted name would import its parents.
    spec = find_spec(name) if name.isidentifier() else None
    roots = (spec and spec.submodule_search_locations) or []
    return [folder for root in roots for folder in (root, os.path.join(root, "lib"))]


def _resolve_and_validate(paths: Iterable[Path], cond: Callable[[Path], bool | Path]) -> str | None:
    """Return the first resolved path that `cond` accepts, or the path that it gives instead."""
    for path in paths:
        try:
            resolved = path.resolve()
            verdict = cond(resolved)
        except OSError:
            continue
        if verdict:
            return str(resolved if verdict is True else verdict)
    return None
