include(CMakePackageConfigHelpers)

# Projects ask for the version of the ABI that they were written for.
write_basic_package_version_file(
  tvm_ffi-config-version.cmake VERSION 0.1.16 COMPATIBILITY AnyNewerVersion)

set(package share/cmake/tvm_ffi)
install(FILES tvm_ffi-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/tvm_ffi-config-version.cmake
        DESTINATION ${package})
install(FILES EmbedCubin.cmake Library.cmake Stubs.cmake DESTINATION ${package}/Utils)
