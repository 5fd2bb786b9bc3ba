// What all CUDA host code needs: the error check and launch dimensions.
#ifndef TVM_FFI_EXTRA_CUDA_BASE_H_
#define TVM_FFI_EXTRA_CUDA_BASE_H_

#include <cuda_runtime.h>
#include <tvm/ffi/error.h>

namespace tvm::ffi {

/// The extent of a grid or a block.
struct dim3 {
  unsigned int x = 1;
  unsigned int y = 1;
  unsigned int z = 1;

  constexpr dim3() = default;
  constexpr explicit dim3(unsigned int width) : x(width) {}
  constexpr dim3(unsigned int width, unsigned int height, unsigned int depth = 1)
      : x(width), y(height), z(depth) {}
};

namespace impl {

inline constexpr char kNoCudaDriver[] = "no NVIDIA driver was found (libcuda.so.1)";

struct CudaCallSite {
  const char* file;
  int line;
  const char* function;
};

[[noreturn, gnu::cold]] inline void ThrowCudaError(CudaCallSite site, const char* api, int code,
                                                   const char* name, const char* text) {
  Thrower<TVM_FFI_ALWAYS_LOG_BEFORE_THROW != 0>{} &
      Message("RuntimeError", TVMFFIBacktrace(site.file, site.line, site.function, 0)).stream()
          << "CUDA " << api << " Error: " << name << " (" << code << "): " << text;
}

inline void CheckCuda(CudaCallSite site, cudaError_t status) {
  if (status == cudaSuccess) return;
  // Or else the next framework to look, such as torch, would report it again as its own.
  static_cast<void>(cudaGetLastError());
  // The runtime words a missing driver as an old one. A missing one has version 0.
  int driver = -1;
  if (status == cudaErrorInsufficientDriver) static_cast<void>(cudaDriverGetVersion(&driver));
  ThrowCudaError(site, "Runtime", status, cudaGetErrorName(status),
                 driver == 0 ? kNoCudaDriver : cudaGetErrorString(status));
}

}  // namespace impl
}  // namespace tvm::ffi

/// Throws RuntimeError, with the error's name and text, unless a runtime API call succeeded.
#define TVM_FFI_CHECK_CUDA_ERROR(...) \
  ::tvm::ffi::impl::CheckCuda({__FILE__, __LINE__, TVM_FFI_FUNC_SIG}, (__VA_ARGS__))

#endif  // TVM_FFI_EXTRA_CUDA_BASE_H_
