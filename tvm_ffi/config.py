"""The `tvm-ffi-config` command: prints the paths and flags that a build needs."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Callable, Sequence

from . import libinfo


def _library_folder() -> str:
    return os.path.dirname(libinfo.find_libtvm_ffi())


def _flag(option: str, path: str) -> str:
    # Escaped as pkg-config does it, so that a Makefile recipe or `eval` reads one word.
    return option + re.sub(r"""[\s"'`$&|;<>()\\*?#]""", r"\\\g<0>", path)


def _include_flags() -> str:
    return " ".join(_flag("-I", path) for path in libinfo.include_paths())


_QUERIES: dict[str, tuple[Callable[[], str], str]] = {
    "includedir": (libinfo.find_include_path, "the folder of the headers"),
    "dlpack-includedir": (libinfo.find_dlpack_include_path, "the folder of dlpack/dlpack.h"),
    "cmakedir": (libinfo.find_cmake_path, "the folder of the CMake package"),
    "sourcedir": (libinfo.find_source_path, "the folder above include, lib and share"),
    "libfiles": (libinfo.find_libtvm_ffi, "the path of the runtime library"),
    "libdir": (_library_folder, "the folder of the runtime library"),
    "cython-lib-path": (libinfo.find_cython_lib, "the path of the compiled Python module"),
    "cxxflags": (lambda: f"{_include_flags()} -std=c++20", "flags for a C++ compiler"),
    "cflags": (_include_flags, "flags for a C compiler"),
    "libs": (lambda: "-ltvm_ffi", "the libraries to link"),
    "ldflags": (lambda: _flag("-L", _library_folder()), "flags for the linker"),
}


def main(argv: Sequence[str] | None = None) -> None:
    """Print one line for each option given, in the order of `--help`."""
    parser = argparse.ArgumentParser(
        prog="tvm-ffi-config", description="Print the paths and flags for building with tvm_ffi."
    )
    for name, (_, description) in _QUERIES.items():
        parser.add_argument(f"--{name}", dest=name, action="store_true", help=description)
    chosen = [name for name, given in vars(parser.parse_args(argv)).items() if given]
    if not chosen:
        parser.print_help()
    for name in chosen:
        print(_QUERIES[name][0]())


# The entry point of the command, under the name that Apache's copy of it calls.
__main__ = main

if __name__ == "__main__":
    main()
