"""The fixture libraries of the behavioural suite, which other suites use too."""

import functools
import os
import struct
import sys
import types

from support import native
from support.external import ROOT
from support.runtime import ON_PEER

FOLDER = ROOT / "tests" / "behaviour"


def library_path(headers):
    """Return the library built with the headers `"ours"` or `"peer"`, which is its prefix too."""
    if headers == "ours" and ON_PEER:
        return os.environ["TVM_FFI_TEST_LIBRARY"]
    flags = [f'-DPREFIX="{headers}"', "-DTVM_FFI_DLL_EXPORT_INCLUDE_METADATA=1"]
    return native.build(FOLDER / "library.cc", peer=headers == "peer", flags=flags)


@functools.cache
def library(headers):
    """Load that library and return a Python module with its functions and classes."""
    import tvm_ffi

    lib = sys.modules[f"{headers}_library"] = types.ModuleType(f"{headers}_library")
    lib.prefix, lib.module = headers, tvm_ffi.load_module(library_path(headers))
    tvm_ffi.init_ffi_api(headers, lib.__name__)
    for name, parent in [("Figure", None), ("Box", "Figure"), ("Counter", None)]:
        base = getattr(lib, parent) if parent else tvm_ffi.Object
        cls = type(base)(name, (base,), {"__module__": lib.__name__})
        setattr(lib, name, tvm_ffi.register_object(f"{headers}.{name}")(cls))
    return lib


def blob(*modules):
    """Encode modules, each given as its kind, its payload and the positions that it imports."""

    def integers(values):
        return struct.pack(f"<{len(values) + 1}Q", len(values), *values)

    def text(data):
        return struct.pack("<Q", len(data)) + data

    starts, imports, records = [0], [], b""
    for kind, payload, imported in modules:
        imports += imported
        starts.append(len(imports))
        records += text(kind) + (b"" if kind == b"_lib" else text(payload))
    return text(integers(starts) + integers(imports) + records)


def library_with_blob(folder, data):
    """Write a library that embeds `data` into the folder, and return its path."""
    image = native.build(FOLDER / "packed.c", peer=ON_PEER).read_bytes()
    start = image.index(b"PLACEHOLDER")
    path = folder / "packed.so"
    path.write_bytes(image[:start] + data + image[start + len(data) :])
    return path
