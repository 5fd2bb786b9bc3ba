cmake_minimum_required(VERSION 3.18)
project(add_one LANGUAGES CXX)

find_package(Python REQUIRED COMPONENTS Interpreter)
execute_process(COMMAND "${Python_EXECUTABLE}" -m tvm_ffi.config --cmakedir
                OUTPUT_VARIABLE tvm_ffi_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(tvm_ffi CONFIG REQUIRED)

add_library(add_one SHARED add_one.cc)
tvm_ffi_configure_target(add_one)
# Writes the package `add_one` beside the library.
tvm_ffi_generate_stubs(add_one OUT "${PROJECT_BINARY_DIR}")

add_executable(main main.cc)
target_link_libraries(main PRIVATE tvm_ffi::shared)
