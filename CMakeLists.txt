cmake_minimum_required(VERSION 3.20)
project(tvm_ffi_typed LANGUAGES C CXX)

option(TVM_FFI_BUILD_PYTHON "Build the Python module tvm_ffi.core" ON)
set(TVM_FFI_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN")
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

# Backtraces name files relative to the project, wherever it was built.
add_compile_options(-Wall -Wextra "-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=")
if(TVM_FFI_SANITIZE)
  add_compile_options(-fsanitize=${TVM_FFI_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${TVM_FFI_SANITIZE})
endif()

find_package(Threads REQUIRED)

add_library(tvm_ffi_header INTERFACE)
target_include_directories(tvm_ffi_header INTERFACE cpp/include)
install(DIRECTORY cpp/include/ DESTINATION include)

add_subdirectory(cpp/runtime)
add_subdirectory(cpp/backend)
add_subdirectory(cpp/testing)
add_subdirectory(cpp/cmake)
if(TVM_FFI_BUILD_PYTHON)
  # A folder for each interpreter, so that several can share one build of the libraries.
  add_subdirectory(cpp/python cpp/python/${SKBUILD_SOABI})
endif()
if(SKBUILD)
  add_subdirectory(startup)
  include(cpp/licenses.cmake)
endif()
