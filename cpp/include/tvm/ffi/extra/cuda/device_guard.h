// Switches the thread's CUDA device for a scope.
#ifndef TVM_FFI_EXTRA_CUDA_DEVICE_GUARD_H_
#define TVM_FFI_EXTRA_CUDA_DEVICE_GUARD_H_

#include <tvm/ffi/extra/cuda/base.h>
#include <tvm/ffi/extra/cuda/internal/driver.h>

namespace tvm::ffi {
// Keeps our inline code apart from that of a library built with other headers.
inline namespace cuda_guard_2 {

/// Makes a device current, and restores the previous one when it goes out of scope.
class CUDADeviceGuard {
 public:
  explicit CUDADeviceGuard(int device_index) {
    TVM_FFI_CHECK_CUDA_ERROR(cudaGetDevice(&previous_));
    switched_ = device_index != previous_;
    if (!switched_) return;
    TVM_FFI_IMPL_CU(cuCtxGetCurrent, &context_);
    TVM_FFI_CHECK_CUDA_ERROR(cudaSetDevice(device_index));
  }

  CUDADeviceGuard(const CUDADeviceGuard&) = delete;
  CUDADeviceGuard& operator=(const CUDADeviceGuard&) = delete;

  /// Never throws: it may run while a CUDA error is already on its way to the caller.
  ~CUDADeviceGuard() {
    if (!switched_) return;
    if (impl::CudaDeviceIsUnused(previous_)) {
      // Setting that device would create its context, which takes memory there.
      TVM_FFI_IMPL_CU(cuCtxSetCurrent, context_);
    } else {
      static_cast<void>(cudaSetDevice(previous_));
    }
  }

 private:
  int previous_ = 0;
  bool switched_;
  CUcontext context_ = nullptr;  // stays null on a thread that has not used a GPU
};

}  // namespace cuda_guard_2
}  // namespace tvm::ffi

#endif  // TVM_FFI_EXTRA_CUDA_DEVICE_GUARD_H_
