add_library(tvm_ffi_testing SHARED functions.cc objects.cc constructors.cc schemas.cc)
target_link_libraries(tvm_ffi_testing PRIVATE tvm_ffi tvm_ffi_header)
# Nothing here needs to be fast, and optimising it would take a good part of the whole build.
target_compile_options(tvm_ffi_testing PRIVATE -O0)
set_target_properties(tvm_ffi_testing PROPERTIES UNITY_BUILD ON)
install(TARGETS tvm_ffi_testing DESTINATION lib)
