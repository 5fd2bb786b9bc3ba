// Host code for a kernel that was compiled ahead of time, so the library needs no Python.
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/ffi/extra/cuda/cubin_launcher.h>
#include <tvm/ffi/extra/cuda/device_guard.h>
#include <tvm/ffi/tvm_ffi.h>

namespace ffi = tvm::ffi;
namespace refl = tvm::ffi::reflection;

TVM_FFI_EMBED_CUBIN(kernels);

static void AddOne(ffi::TensorView x, ffi::TensorView y) {
  static auto kernel = TVM_FFI_EMBED_CUBIN_GET_KERNEL(kernels, "add_one");
  long long n = x.size(0);
  if (n == 0) return;
  int device = x.device().device_id;
  ffi::CUDADeviceGuard guard(device);
  auto stream = static_cast<cudaStream_t>(TVMFFIEnvGetStream(kDLCUDA, device));
  float *from = x.data<float>(), *to = y.data<float>();
  void* args[] = {&from, &to, &n};
  TVM_FFI_CHECK_CUBIN_LAUNCHER_CUDA_ERROR(
      kernel.Launch(args, ffi::dim3((n + 255) / 256), ffi::dim3(256), stream));
}

TVM_FFI_DLL_EXPORT_TYPED_FUNC(add_one, AddOne, "Set y to x + 1.",
                              refl::arg("x", "float32[n] @cuda"),
                              refl::arg("y", "out float32[n] alias=x"));
