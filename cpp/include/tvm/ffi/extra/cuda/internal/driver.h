// Calls the CUDA driver without linking to it, so that a library of kernels can be built, loaded
// and given stubs on a machine that has no driver.
#ifndef TVM_FFI_EXTRA_CUDA_INTERNAL_DRIVER_H_
#define TVM_FFI_EXTRA_CUDA_INTERNAL_DRIVER_H_

#include <cuda.h>
#include <dlfcn.h>
#include <tvm/ffi/extra/cuda/base.h>

namespace tvm::ffi::impl {

inline void* CudaDriver() {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  return library;
}

template <typename Signature>
Signature* FindInCudaDriver(const char* name) {
  return CudaDriver() ? reinterpret_cast<Signature*>(dlsym(CudaDriver(), name)) : nullptr;
}

// Two levels, because cuda.h renames some functions by macro, as for per-thread default streams.
#define TVM_FFI_IMPL_CU(function, ...) TVM_FFI_IMPL_CU_EXPANDED(function, __VA_ARGS__)
#define TVM_FFI_IMPL_CU_EXPANDED(function, ...)                                                   \
  [&] {                                                                                           \
    static auto* const found = ::tvm::ffi::impl::FindInCudaDriver<decltype(function)>(#function); \
    return found ? found(__VA_ARGS__) : ::tvm::ffi::impl::MissingFromCudaDriver();                \
  }()

inline CUresult MissingFromCudaDriver() {
  return CudaDriver() ? CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER : CUDA_ERROR_NO_DEVICE;
}

/// Every other driver call needs this first.
inline CUresult InitCudaDriver() {
  static const CUresult status = TVM_FFI_IMPL_CU(cuInit, 0);
  return status;
}

/// Does for a thread with no context what the runtime API does: binds the primary context of
/// device 0. Returns whether it did.
inline bool BindDefaultCudaContext() {
  CUcontext current = nullptr;
  if (TVM_FFI_IMPL_CU(cuCtxGetCurrent, &current) != CUDA_SUCCESS || current) return false;
  static const CUcontext primary = [] {
    CUdevice device = 0;
    CUcontext context = nullptr;
    if (TVM_FFI_IMPL_CU(cuDeviceGet, &device, 0) == CUDA_SUCCESS) {
      TVM_FFI_IMPL_CU(cuDevicePrimaryCtxRetain, &context, device);
    }
    return context;
  }();
  return primary && TVM_FFI_IMPL_CU(cuCtxSetCurrent, primary) == CUDA_SUCCESS;
}

/// Whether nothing in the process has made the runtime API's context on this device.
inline bool CudaDeviceIsUnused(int index) {
  CUdevice device = 0;
  unsigned int flags = 0;
  int active = 0;
  return TVM_FFI_IMPL_CU(cuDeviceGet, &device, index) == CUDA_SUCCESS &&
         TVM_FFI_IMPL_CU(cuDevicePrimaryCtxGetState, device, &flags, &active) == CUDA_SUCCESS &&
         !active;
}

/// Runs a launch, and once more if it failed only for want of a context.
template <typename Launch>
CUresult InCudaContext(Launch launch) {
  CUresult status = launch();
  return status != CUDA_SUCCESS && BindDefaultCudaContext() ? launch() : status;
}

inline void DescribeCudaError(CUresult status, const char** name, const char** text) {
  if (!CudaDriver() && status == CUDA_ERROR_NO_DEVICE) {
    *name = "CUDA_ERROR_NO_DEVICE";
    *text = kNoCudaDriver;
    return;
  }
  if (TVM_FFI_IMPL_CU(cuGetErrorName, status, name) != CUDA_SUCCESS) *name = "unknown";
  if (TVM_FFI_IMPL_CU(cuGetErrorString, status, text) != CUDA_SUCCESS) *text = "unknown error";
}

inline void CheckCuda(CudaCallSite site, CUresult status) {
  if (status == CUDA_SUCCESS) return;
  const char* name = nullptr;
  const char* text = nullptr;
  DescribeCudaError(status, &name, &text);
  ThrowCudaError(site, "Driver", status, name, text);
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_EXTRA_CUDA_INTERNAL_DRIVER_H_
