// `cuda_api`: one spelling for the calls of the launcher, over either the runtime API or the
// driver API. TVM_FFI_CUBIN_LAUNCHER_USE_DRIVER_API chooses, for each translation unit.
#ifndef TVM_FFI_EXTRA_CUDA_INTERNAL_UNIFIED_API_H_
#define TVM_FFI_EXTRA_CUDA_INTERNAL_UNIFIED_API_H_

#include <tvm/ffi/extra/cuda/base.h>
#include <tvm/ffi/extra/cuda/internal/driver.h>

#include <cstdint>

// The runtime API can load libraries from CUDA 12.8 on, the driver API from 12.0.
#ifndef TVM_FFI_CUBIN_LAUNCHER_USE_DRIVER_API
#if CUDART_VERSION < 12080
#define TVM_FFI_CUBIN_LAUNCHER_USE_DRIVER_API 1
#else
#define TVM_FFI_CUBIN_LAUNCHER_USE_DRIVER_API 0
#endif
#endif

// Each choice has its own inline namespace, so one library may hold both.
#if TVM_FFI_CUBIN_LAUNCHER_USE_DRIVER_API
#define TVM_FFI_IMPL_CUDA_FLAVOR cuda_driver
#include <tvm/ffi/extra/cuda/internal/driver_api.h>
#elif CUDART_VERSION >= 12080
#define TVM_FFI_IMPL_CUDA_FLAVOR cuda_runtime
#include <tvm/ffi/extra/cuda/internal/runtime_api.h>
#else
#error "Before CUDA 12.8, TVM_FFI_CUBIN_LAUNCHER_USE_DRIVER_API must be 1"
#endif

/// Throws RuntimeError unless a call of the launcher, the runtime API or the driver API succeeded.
#define TVM_FFI_CHECK_CUBIN_LAUNCHER_CUDA_ERROR(...) TVM_FFI_CHECK_CUDA_ERROR(__VA_ARGS__)

#endif  // TVM_FFI_EXTRA_CUDA_INTERNAL_UNIFIED_API_H_
