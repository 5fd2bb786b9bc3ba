// Switches the thread's CUDA device for a scope.
#ifndef TVM_FFI_EXTRA_CUDA_DEVICE_GUARD_H_
#define TVM_FFI_EXTRA_CUDA_DEVICE_GUARD_H_

#include <tvm/ffi/extra/cuda/base.h>

namespace tvm::ffi {
// Keeps our inline code apart from that of a library built with Apache's headers.
inline namespace cuda_guard {

/// Makes a device current, and restores the previous one when it goes out of scope.
class CUDADeviceGuard {
 public:
  explicit CUDADeviceGuard(int device_index) {
    TVM_FFI_CHECK_CUDA_ERROR(cudaGetDevice(&previous_));
    switched_ = device_index != previous_;
    if (switched_) TVM_FFI_CHECK_CUDA_ERROR(cudaSetDevice(device_index));
  }

  CUDADeviceGuard(const CUDADeviceGuard&) = delete;
  CUDADeviceGuard& operator=(const CUDADeviceGuard&) = delete;

  /// Never throws: it may run while a CUDA error is already on its way to the caller.
  ~CUDADeviceGuard() {
    if (switched_) static_cast<void>(cudaSetDevice(previous_));
  }

 private:
  int previous_ = 0;
  bool switched_;
};

}  // namespace cuda_guard
}  // namespace tvm::ffi

#endif  // TVM_FFI_EXTRA_CUDA_DEVICE_GUARD_H_
