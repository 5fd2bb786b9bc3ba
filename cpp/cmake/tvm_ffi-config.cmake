# The package for find_package(tvm_ffi CONFIG). It defines the targets tvm_ffi::header and
# tvm_ffi::shared, and the functions in Utils.

cmake_policy(PUSH)
cmake_policy(VERSION 3.18...3.31)

set(TVM_FFI_CXX_STANDARD 20 CACHE STRING "The least C++ standard for users of tvm_ffi: 17 or 20")

get_filename_component(tvm_ffi_INCLUDE_DIR "${CMAKE_CURRENT_LIST_DIR}/../../../include" ABSOLUTE)
get_filename_component(tvm_ffi_LIB_FILES "${tvm_ffi_INCLUDE_DIR}/../lib/libtvm_ffi.so" ABSOLUTE)
set(tvm_ffi_DLPACK_INCLUDE_DIR "${tvm_ffi_INCLUDE_DIR}")

if(NOT TARGET tvm_ffi::header)
  add_library(tvm_ffi::header INTERFACE IMPORTED)
  add_library(tvm_ffi::shared SHARED IMPORTED)
  set_target_properties(tvm_ffi::shared PROPERTIES IMPORTED_LOCATION "${tvm_ffi_LIB_FILES}")
  set_target_properties(
    tvm_ffi::header tvm_ffi::shared
    PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${tvm_ffi_INCLUDE_DIR}"
               INTERFACE_COMPILE_FEATURES "cxx_std_${TVM_FFI_CXX_STANDARD}")
  # Raising one target of a C++17 project mixes two standards. GCC supports that, but its
  # link-time optimiser warns of types such as std::variant, which -Werror would make fatal.
  if(NOT TVM_FFI_CXX_STANDARD EQUAL 17)
    set(_tvm_ffi_raised "$<STREQUAL:$<TARGET_PROPERTY:CXX_STANDARD>,17>")
    set_property(
      TARGET tvm_ffi::header tvm_ffi::shared
      PROPERTY INTERFACE_LINK_OPTIONS
               "$<$<AND:$<LINK_LANG_AND_ID:CXX,GNU>,${_tvm_ffi_raised}>:-Wno-error=odr>")
  endif()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/Utils/Stubs.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/Utils/Library.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/Utils/EmbedCubin.cmake")

cmake_policy(POP)
