include("${CMAKE_CURRENT_LIST_DIR}/tvm_ffi/share/cmake/tvm_ffi/tvm_ffi-config-version.cmake")

# The search then goes on to Apache's package.
if("$ENV{TVM_FFI_RUNTIME}" STREQUAL "apache")
  set(PACKAGE_VERSION_UNSUITABLE TRUE)
endif()
