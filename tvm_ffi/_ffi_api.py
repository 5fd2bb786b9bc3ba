"""The runtime's own global functions, `ffi.*`. The stub beside this file is generated."""

from .registry import init_ffi_api

init_ffi_api("ffi", __name__)
