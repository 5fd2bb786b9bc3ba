"""Reads C++ and CUDA sources without a compiler, for what they register and export."""

from importlib.util import find_spec

from .._errors import StubError

if not (find_spec("tree_sitter") and find_spec("tree_sitter_cpp")):
    raise StubError("--sources needs tree-sitter: pip install 'tvm-ffi-typed[sources]'")
