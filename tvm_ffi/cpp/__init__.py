"""Compiles C, C++ and GPU sources into modules at run time."""

from . import fatbin, nvrtc
from .dtype import to_cpp_dtype
from .extension import build, build_inline, load, load_inline

__all__ = ["build", "build_inline", "fatbin", "load", "load_inline", "nvrtc", "to_cpp_dtype"]
