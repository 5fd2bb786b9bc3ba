# Fails when the committed stubs differ from what the C++ code registers.
name: Stubs
on: [push, pull_request]

jobs:
  drift:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # Set this repository variable to a wheel or a git+ URL of tvm-ffi-typed.
      - run: pip install scikit-build-core "$SOURCE"
        env:
          SOURCE: ${{ vars.TVM_FFI_TYPED }}
      - name: Check the stubs
        run: pip wheel . --no-deps --no-build-isolation --config-settings=cmake.define.TVM_FFI_CHECK_STUBS=ON
