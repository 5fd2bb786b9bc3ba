// Exposes the launcher to the tests. It is built once for each of the two CUDA APIs.
#include <tvm/ffi/container/shape.h>
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/extra/cuda/cubin_launcher.h>
#include <tvm/ffi/extra/cuda/device_guard.h>
#include <tvm/ffi/function.h>

#include <algorithm>
#include <string>

namespace {

namespace ffi = tvm::ffi;
namespace api = tvm::ffi::cuda_api;
using ffi::Shape;
using ffi::TensorView;

constexpr char kSetToSeven[] = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry set_to_seven(.param .u64 x, .param .u64 y, .param .u64 n) {
  .reg .u64 %address;
  ld.param.u64 %address, [y];
  st.f32 [%address], 7.0;
  ret;
})";
TVM_FFI_EMBED_CUBIN_FROM_BYTES(seven, kSetToSeven);

constexpr unsigned char kHalfAHeader[] = {0x7f, 'E', 'L', 'F', 2, 1};
TVM_FFI_EMBED_CUBIN_FROM_BYTES(broken, kHalfAHeader);

ffi::dim3 Dimensions(const Shape& shape) {
  if (shape.size() == 1) return ffi::dim3(shape[0]);
  return shape.size() == 2 ? ffi::dim3(shape[0], shape[1])
                           : ffi::dim3(shape[0], shape[1], shape[2]);
}

void* Address(TensorView tensor) {
  return static_cast<char*>(tensor.data_ptr()) + tensor.byte_offset();
}

void* StreamOf(TensorView tensor) { return TVMFFIEnvGetStream(kDLCUDA, tensor.device().device_id); }

// A cluster of 0 takes Launch, and any other LaunchEx.
ffi::Function Wrap(const ffi::CubinKernel& kernel) {
  return ffi::Function::FromTyped(
      [kernel](TensorView x, TensorView y, Shape grid, Shape block, uint32_t shared, int cluster) {
        ffi::CUDADeviceGuard guard(x.device().device_id);
        void* input = Address(x);
        void* output = Address(y);
        int64_t n = x.numel();
        void* args[] = {&input, &output, &n};
        auto stream = static_cast<api::StreamHandle>(StreamOf(x));
        if (cluster == 0) {
          TVM_FFI_CHECK_CUBIN_LAUNCHER_CUDA_ERROR(
              kernel.Launch(args, Dimensions(grid), Dimensions(block), stream, shared));
          return;
        }
        api::LaunchConfig config;
        api::LaunchAttrType attribute;
        api::ConstructLaunchConfig(kernel.GetHandle(), stream, shared, Dimensions(grid),
                                   Dimensions(block), cluster, config, attribute);
        TVM_FFI_CHECK_CUBIN_LAUNCHER_CUDA_ERROR(kernel.LaunchEx(args, config));
      });
}

// Each of these lets go of the module and the image before the first launch.
ffi::Function Kernel(ffi::Bytes image, ffi::String name) {
  return Wrap(ffi::CubinModule(image)[name.c_str()]);
}

ffi::Function KernelWithSharedMemory(ffi::Bytes image, ffi::String name, int64_t bytes) {
  return Wrap(ffi::CubinModule(image).GetKernelWithMaxDynamicSharedMemory(name.c_str(), bytes));
}

ffi::Function KernelFromPointer(ffi::Bytes image, ffi::String name) {
  std::string copy(image.data(), image.size());
  ffi::CubinModule module(copy.c_str());
  std::fill(copy.begin(), copy.end(), '\xff');
  return Wrap(module[name.c_str()]);
}

ffi::Function Seven() { return Wrap(TVM_FFI_EMBED_CUBIN_GET_KERNEL(seven, "set_to_seven")); }

void Broken() { TVM_FFI_EMBED_CUBIN_GET_KERNEL(broken, "any"); }

int SharedMemoryLimit(int device) {
  int bytes = 0;
  auto limit = static_cast<api::DeviceAttrType>(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  TVM_FFI_CHECK_CUBIN_LAUNCHER_CUDA_ERROR(
      api::GetDeviceAttribute(&bytes, limit, api::GetDeviceHandle(device)));
  return bytes;
}

int DeviceUnderGuard(int device) {
  ffi::CUDADeviceGuard guard(device);
  TVM_FFI_CHECK_CUDA_ERROR(cudaGetDevice(&device));
  return device;
}

int64_t StreamSeen(TensorView tensor) { return reinterpret_cast<int64_t>(StreamOf(tensor)); }

int64_t StreamAfter(TensorView tensor, ffi::Function callback) {
  callback();
  return StreamSeen(tensor);
}

ffi::Tensor EmptyLike(TensorView tensor) {
  return ffi::Tensor::FromEnvAlloc(TVMFFIEnvTensorAlloc, tensor.shape(), tensor.dtype(),
                                   tensor.device());
}

}  // namespace

TVM_FFI_DLL_EXPORT_TYPED_FUNC(kernel, Kernel);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(kernel_with_shared_memory, KernelWithSharedMemory);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(kernel_from_pointer, KernelFromPointer);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(seven, Seven);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(broken, Broken);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(shared_memory_limit, SharedMemoryLimit);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(device_under_guard, DeviceUnderGuard);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(stream_seen, StreamSeen);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(stream_after, StreamAfter);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(empty_like, EmptyLike);
