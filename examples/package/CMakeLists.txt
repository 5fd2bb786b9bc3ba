cmake_minimum_required(VERSION 3.18)
project(my_extension LANGUAGES CXX)

find_package(Python REQUIRED COMPONENTS Interpreter)
execute_process(COMMAND "${Python_EXECUTABLE}" -m tvm_ffi.config --cmakedir
                OUTPUT_VARIABLE tvm_ffi_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(tvm_ffi CONFIG REQUIRED)

add_library(my_extension SHARED src/extension.cc)
tvm_ffi_configure_target(my_extension)
tvm_ffi_generate_stubs(my_extension OUT python LIB_DIR my_extension/lib)
tvm_ffi_install(my_extension DESTINATION my_extension/lib)
