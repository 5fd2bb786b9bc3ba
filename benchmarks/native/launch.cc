// Launches a Triton-compiled `add_one`. It compiles against both our headers and the peer's.
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/extra/cuda/cubin_launcher.h>
#include <tvm/ffi/extra/cuda/device_guard.h>
#include <tvm/ffi/function.h>

#include <optional>

namespace ffi = tvm::ffi;

namespace {

std::optional<ffi::CubinModule> module;
std::optional<ffi::CubinKernel> kernel;
unsigned int block_items;
unsigned int block_threads;

void Load(const ffi::Bytes& image, int items, int threads) {
  module.emplace(image);
  kernel.emplace(module->GetKernel("add_one"));
  block_items = items;
  block_threads = threads;
}

void AddOneRepeatedly(ffi::TensorView x, ffi::TensorView y, int count) {
  int device = x.device().device_id;
  ffi::CUDADeviceGuard guard(device);
  auto stream = static_cast<ffi::cuda_api::StreamHandle>(TVMFFIEnvGetStream(kDLCUDA, device));
  void* input = x.data_ptr();
  void* output = y.data_ptr();
  auto n = static_cast<int32_t>(x.numel());
  void* no_scratch = nullptr;
  void* args[] = {&input, &output, &n, &no_scratch, &no_scratch};
  ffi::dim3 grid((n + block_items - 1) / block_items);
  for (int i = 0; i < count; ++i) {
    TVM_FFI_CHECK_CUBIN_LAUNCHER_CUDA_ERROR(
        kernel->Launch(args, grid, ffi::dim3(block_threads), stream));
  }
}

void AddOne(ffi::TensorView x, ffi::TensorView y) { AddOneRepeatedly(x, y, 1); }

}  // namespace

TVM_FFI_DLL_EXPORT_TYPED_FUNC(load, Load);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(add_one, AddOne);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(add_one_repeatedly, AddOneRepeatedly);
