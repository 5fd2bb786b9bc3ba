// The host code that all four examples share. It is plain C++: nvcc never sees it.
#pragma once

#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/extra/cuda/cubin_launcher.h>
#include <tvm/ffi/extra/cuda/device_guard.h>
#include <tvm/ffi/function.h>

namespace ffi = tvm::ffi;
namespace refl = tvm::ffi::reflection;

inline float* Floats(const ffi::TensorView& tensor) {
  TVM_FFI_CHECK(tensor.device().device_type == kDLCUDA, ValueError) << "expected a CUDA tensor";
  TVM_FFI_CHECK(tensor.dtype() == (DLDataType{kDLFloat, 32, 1}), TypeError) << "expected float32";
  TVM_FFI_CHECK(tensor.IsContiguous(), ValueError) << "expected a contiguous tensor";
  return reinterpret_cast<float*>(static_cast<char*>(tensor.data_ptr()) + tensor.byte_offset());
}

struct Geometry {
  unsigned int items_per_block = 256;
  unsigned int threads = 256;
  unsigned int shared_bytes = 0;
};

// Launches `kernel(x, y, n, extra...)` on the tensors' device and the caller's current stream.
template <typename... Extra>
void Launch(const ffi::CubinKernel& kernel, ffi::TensorView x, ffi::TensorView y, Geometry geometry,
            Extra... extra) {
  float* input = Floats(x);
  float* output = Floats(y);
  int64_t n = x.numel();
  int device = x.device().device_id;
  TVM_FFI_CHECK(y.numel() == n, ValueError) << "x and y differ in size";
  TVM_FFI_CHECK(y.device().device_id == device, ValueError) << "x and y differ in device";
  if (n == 0) return;  // CUDA refuses an empty grid.

  ffi::CUDADeviceGuard guard(device);
  auto stream = static_cast<ffi::cuda_api::StreamHandle>(TVMFFIEnvGetStream(kDLCUDA, device));
  void* args[] = {&input, &output, &n, &extra...};
  ffi::dim3 grid(static_cast<unsigned int>((n - 1) / geometry.items_per_block + 1));
  TVM_FFI_CHECK_CUBIN_LAUNCHER_CUDA_ERROR(
      kernel.Launch(args, grid, ffi::dim3(geometry.threads), stream, geometry.shared_bytes));
}
