"""Loads the fixture library and binds its functions. The stub beside this file is generated."""

from .. import libinfo
from ..registry import init_ffi_api

LIB = libinfo.load_lib_module("tvm-ffi-typed", "tvm_ffi_testing")
init_ffi_api("testing", __name__)
