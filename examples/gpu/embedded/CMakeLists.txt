# cmake -S . -B build -Dtvm_ffi_ROOT="$(python -m tvm_ffi.config --cmakedir)"
# cmake --build build && python run.py
cmake_minimum_required(VERSION 3.20)

# Machine code for two GPUs, and PTX for later ones.
set(CMAKE_CUDA_ARCHITECTURES 80-real 90 CACHE STRING "The GPUs to compile for")
project(add_one LANGUAGES CXX CUDA)

find_package(CUDAToolkit REQUIRED)
find_package(tvm_ffi CONFIG REQUIRED)

add_tvm_ffi_fatbin(kernels CUDA kernel.cu)

add_library(add_one SHARED add_one.cc)
target_link_libraries(add_one PRIVATE tvm_ffi::shared CUDA::cudart)
tvm_ffi_embed_bin_into(add_one SYMBOL kernels BIN kernels)
tvm_ffi_generate_stubs(add_one OUT .)
