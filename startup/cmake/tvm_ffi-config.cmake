# With site-packages as a prefix, as under scikit-build-core, find_package looks here before it
# looks into Apache's tvm_ffi/share.
set(tvm_ffi_DIR "${CMAKE_CURRENT_LIST_DIR}/tvm_ffi/share/cmake/tvm_ffi")
include("${tvm_ffi_DIR}/tvm_ffi-config.cmake")
