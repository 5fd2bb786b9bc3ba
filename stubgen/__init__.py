"""The stub generator: `python -m tvm_ffi.stub.gen`, and `tvm-ffi-stubgen` for in-place blocks."""
