cmake_minimum_required(VERSION 3.18)
project(my_kernels LANGUAGES CXX)

option(MY_KERNELS_CUDA "Also build the kernels for CUDA" OFF)

find_package(Python REQUIRED COMPONENTS Interpreter)
execute_process(COMMAND "${Python_EXECUTABLE}" -m tvm_ffi.config --cmakedir
                OUTPUT_VARIABLE tvm_ffi_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(tvm_ffi CONFIG REQUIRED)

add_library(my_kernels SHARED src/kernels.cc src/cache.cc src/paged.cc src/quantize.cc)
tvm_ffi_configure_target(my_kernels)
tvm_ffi_generate_stubs(my_kernels OUT python LIB_DIR my_kernels/lib)
tvm_ffi_install(my_kernels DESTINATION my_kernels/lib)

if(MY_KERNELS_CUDA)
  enable_language(CUDA)
  add_library(my_kernels_cuda SHARED src/kernels.cu)
  tvm_ffi_configure_target(my_kernels_cuda)
  tvm_ffi_install(my_kernels_cuda DESTINATION my_kernels/lib)
endif()
