// `cuda_api` over the CUDA driver API. Include unified_api.h, which chooses.
#ifndef TVM_FFI_EXTRA_CUDA_INTERNAL_DRIVER_API_H_
#define TVM_FFI_EXTRA_CUDA_INTERNAL_DRIVER_API_H_

#include <tvm/ffi/extra/cuda/base.h>
#include <tvm/ffi/extra/cuda/internal/driver.h>

#include <cstdint>

namespace tvm::ffi {
inline namespace cuda_driver {
namespace cuda_api {

using DeviceAttrType = CUdevice_attribute;
using DeviceHandle = CUdevice;
using KernelHandle = CUkernel;
using LaunchAttrType = CUlaunchAttribute;
using LaunchConfig = CUlaunchConfig;
using LibraryHandle = CUlibrary;
using ResultType = CUresult;
using StreamHandle = CUstream;

inline constexpr ResultType kSuccess = CUDA_SUCCESS;

inline void GetErrorString(ResultType status, const char** name, const char** text) {
  impl::DescribeCudaError(status, name, text);
}

inline ResultType GetDeviceCount(int* count) {
  if (CUresult status = impl::InitCudaDriver()) return status;
  return TVM_FFI_IMPL_CU(cuDeviceGetCount, count);
}

/// Throws RuntimeError if there is no such device.
inline DeviceHandle GetDeviceHandle(int device_id) {
  TVM_FFI_CHECK_CUDA_ERROR(impl::InitCudaDriver());
  CUdevice device = 0;
  TVM_FFI_CHECK_CUDA_ERROR(TVM_FFI_IMPL_CU(cuDeviceGet, &device, device_id));
  return device;
}

inline ResultType GetDeviceAttribute(int* value, DeviceAttrType attribute, DeviceHandle device) {
  if (CUresult status = impl::InitCudaDriver()) return status;
  return TVM_FFI_IMPL_CU(cuDeviceGetAttribute, value, attribute, device);
}

inline ResultType LoadLibrary(LibraryHandle* library, const void* image) {
  if (CUresult status = impl::InitCudaDriver()) return status;
  return TVM_FFI_IMPL_CU(cuLibraryLoadData, library, image, nullptr, nullptr, 0, nullptr, nullptr,
                         0);
}

inline ResultType UnloadLibrary(LibraryHandle library) {
  return TVM_FFI_IMPL_CU(cuLibraryUnload, library);
}

inline ResultType GetKernel(KernelHandle* kernel, LibraryHandle library, const char* name) {
  return TVM_FFI_IMPL_CU(cuLibraryGetKernel, kernel, library, name);
}

/// The static shared memory of a kernel on a device, in bytes.
inline ResultType GetKernelSharedMem(KernelHandle kernel, int& bytes, DeviceHandle device) {
  return TVM_FFI_IMPL_CU(cuKernelGetAttribute, &bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel,
                         device);
}

inline ResultType SetKernelMaxDynamicSharedMem(KernelHandle kernel, int bytes,
                                               DeviceHandle device) {
  return TVM_FFI_IMPL_CU(cuKernelSetAttribute, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                         bytes, kernel, device);
}

inline ResultType LaunchKernel(KernelHandle kernel, void** args, dim3 grid, dim3 block,
                               StreamHandle stream, uint32_t dyn_smem_bytes = 0) {
  return impl::InCudaContext([&] {
    return TVM_FFI_IMPL_CU(cuLaunchKernel, reinterpret_cast<CUfunction>(kernel), grid.x, grid.y,
                           grid.z, block.x, block.y, block.z, dyn_smem_bytes, stream, args,
                           nullptr);
  });
}

inline ResultType LaunchKernelEx(KernelHandle kernel, void** args, const LaunchConfig& config) {
  return impl::InCudaContext([&] {
    return TVM_FFI_IMPL_CU(cuLaunchKernelEx, &config, reinterpret_cast<CUfunction>(kernel), args,
                           nullptr);
  });
}

/// Fills `config`. For clusters of more than one block along x it points to `attribute`, which
/// must then live until the launch.
inline ResultType ConstructLaunchConfig(KernelHandle, StreamHandle stream, uint32_t dyn_smem_bytes,
                                        dim3 grid, dim3 block, int cluster_dim,
                                        LaunchConfig& config, LaunchAttrType& attribute) {
  config = {grid.x, grid.y, grid.z, block.x, block.y, block.z, dyn_smem_bytes, stream, nullptr, 0};
  if (cluster_dim > 1) {
    attribute.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attribute.value.clusterDim = {static_cast<unsigned int>(cluster_dim), 1, 1};
    config.attrs = &attribute;
    config.numAttrs = 1;
  }
  return kSuccess;
}

}  // namespace cuda_api
}  // namespace cuda_driver
}  // namespace tvm::ffi

#endif  // TVM_FFI_EXTRA_CUDA_INTERNAL_DRIVER_API_H_
