"""Call C++ from Python through the TVM FFI ABI, with stubs that tell the truth.

Importing this package is meant to be quick, so its own modules import `typing`, `inspect`, `json`
and `ctypes` only when they need them, and the names in `_LAZY` load on first use.
"""

from __future__ import annotations

import os as _os
from importlib import import_module as _import_module

from tvm_ffi import _install

with _install.Loading(__path__):
    # First, since it completes `core`.
    from tvm_ffi import _handover as _handover

    # isort: split
    from tvm_ffi import _compat as _compat
    from tvm_ffi import container as container
    from tvm_ffi import core as core
    from tvm_ffi import error as error
    from tvm_ffi import module as module
    from tvm_ffi import registry as registry
    from tvm_ffi import stream as stream
    from tvm_ffi._conversion.convert import convert, convert_func
    from tvm_ffi._values.device import DLDeviceType, device
    from tvm_ffi._values.dtype import dtype
    from tvm_ffi._values.object import Object, ObjectConvertible
    from tvm_ffi._values.shape import Shape
    from tvm_ffi.container import Array, Dict, List, Map
    from tvm_ffi.core import CAny as CAny
    from tvm_ffi.core import CContainerBase as CContainerBase
    from tvm_ffi.core import Device, Function, Tensor, from_dlpack
    from tvm_ffi.error import register_error
    from tvm_ffi.module import Module, load_module, system_lib
    from tvm_ffi.registry import (
        get_global_func,
        get_global_func_metadata,
        init_ffi_api,
        register_global_func,
        register_object,
        remove_global_func,
    )
    from tvm_ffi.stream import StreamContext, get_raw_stream, use_raw_stream, use_torch_stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ctypes

    from tvm_ffi import access_path, cpp, dataclasses, serialization, structural
    from tvm_ffi import cuda as cuda
    from tvm_ffi import jax as jax
    from tvm_ffi import libinfo as libinfo
    from tvm_ffi import torch as torch
    from tvm_ffi import utils as utils
    from tvm_ffi._contracts import with_contract
    from tvm_ffi.dataclasses.py_class import method
    from tvm_ffi.structural import (
        DefRegionKind,
        InplaceMode,
        StructuralKey,
        StructuralMutator,
        StructuralVisitor,
        VisitInterrupt,
        WalkOrder,
        WalkResult,
        get_first_structural_mismatch,
        structural_equal,
        structural_hash,
        structural_map,
        structural_mutate,
        structural_visit,
        structural_walk,
    )

    LIB: ctypes.CDLL

# Clients parse this as the version of the ABI. The distribution has a version of its own.
__version__ = "0.1.16"
__version_tuple__ = (0, 1, 16)

bool = dtype("bool")
int8 = dtype("int8")
int16 = dtype("int16")
int32 = dtype("int32")
int64 = dtype("int64")
uint8 = dtype("uint8")
uint16 = dtype("uint16")
uint32 = dtype("uint32")
uint64 = dtype("uint64")
float16 = dtype("float16")
float32 = dtype("float32")
float64 = dtype("float64")
bfloat16 = dtype("bfloat16")
bcomplex32 = dtype("bcomplex32")
float8_e3m4 = dtype("float8_e3m4")
float8_e4m3 = dtype("float8_e4m3")
float8_e4m3b11fnuz = dtype("float8_e4m3b11fnuz")
float8_e4m3fn = dtype("float8_e4m3fn")
float8_e4m3fnuz = dtype("float8_e4m3fnuz")
float8_e5m2 = dtype("float8_e5m2")
float8_e5m2fnuz = dtype("float8_e5m2fnuz")
float8_e8m0fnu = dtype("float8_e8m0fnu")
float6_e2m3fn = dtype("float6_e2m3fn")
float6_e3m2fn = dtype("float6_e3m2fn")
float4_e2m1fn = dtype("float4_e2m1fn")
float4_e2m1fnx2 = dtype("float4_e2m1fnx2")

__all__ = [
    "LIB", "Array", "DLDeviceType", "DefRegionKind", "Device", "Dict", "Function", "InplaceMode",
    "List", "Map", "Module", "Object", "ObjectConvertible", "Shape", "StreamContext",
    "StructuralKey", "StructuralMutator", "StructuralVisitor", "Tensor", "VisitInterrupt",
    "WalkOrder", "WalkResult", "__version__", "__version_tuple__", "access_path", "convert",
    "convert_func", "cpp", "dataclasses", "device", "dtype", "from_dlpack",
    "get_first_structural_mismatch", "get_global_func", "get_global_func_metadata",
    "get_raw_stream", "init_ffi_api", "load_module", "method", "register_error",
    "register_global_func", "register_object", "remove_global_func", "serialization", "structural",
    "structural_equal", "structural_hash", "structural_map", "structural_mutate",
    "structural_visit", "structural_walk", "system_lib", "use_raw_stream", "use_torch_stream",
    "with_contract",
]  # fmt: skip

_LAZY_MODULES = (
    "_convert",
    "_dtype",
    "_ffi_api",
    "_optional_torch_c_dlpack",
    "_tensor",
    "access_path",
    "cpp",
    "cuda",
    "dataclasses",
    "jax",
    "libinfo",
    "serialization",
    "structural",
    "torch",
    "utils",
)
_LAZY = {*_LAZY_MODULES, *__all__} - globals().keys()


def _load(name: str) -> object:
    if name in _LAZY_MODULES:
        return _import_module(f"tvm_ffi.{name}")
    if name == "LIB":
        path = _import_module("tvm_ffi.libinfo").find_libtvm_ffi()
        return _import_module("ctypes").CDLL(path, _os.RTLD_GLOBAL)
    home = {"method": "dataclasses.py_class", "with_contract": "_contracts"}.get(name, "structural")
    return getattr(_import_module(f"tvm_ffi.{home}"), name)


# Hidden from type checkers, which would otherwise accept any name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'tvm_ffi' has no attribute {name!r}")
        return globals().setdefault(name, _load(name))

    def __dir__() -> list[str]:
        return sorted(globals().keys() | _LAZY)
