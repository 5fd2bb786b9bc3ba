# Both hooks run in the project's own environment, where its libraries have been built.
- id: tvm-ffi-stubs
  name: Check the generated TVM FFI stubs
  description: Fails if the stubs set up in pyproject.toml differ from the built libraries.
  entry: python -m tvm_ffi.stub.gen --check
  language: system
  pass_filenames: false
  always_run: true
- id: tvm-ffi-stub-blocks
  name: Check the in-place TVM FFI stub blocks
  description: The same for tvm-ffi-stubgen blocks. Give the paths and --dlls in `args`.
  entry: python -m tvm_ffi.stub.cli --check
  language: system
  pass_filenames: false
  always_run: true
