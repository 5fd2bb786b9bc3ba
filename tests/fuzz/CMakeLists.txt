# The libFuzzer targets, which `run.py` builds with clang. Each holds its own copy of the runtime.
cmake_minimum_required(VERSION 3.20)
project(tvm_ffi_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(cpp ${PROJECT_SOURCE_DIR}/../../cpp)
include_directories(${cpp}/include ${cpp}/runtime)
add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined
                    -fno-sanitize-recover=all -fno-sanitize=function)
add_link_options(-fsanitize=fuzzer,address,undefined)

file(GLOB sources CONFIGURE_DEPENDS ${cpp}/runtime/*/*.cc)
add_library(runtime OBJECT ${sources})

foreach(target json graph dtype device blob contract)
  add_executable(${target} ${target}.cc)
  target_link_libraries(${target} PRIVATE runtime ${CMAKE_DL_LIBS})
endforeach()
