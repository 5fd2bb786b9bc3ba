// `cuda_api` over the CUDA runtime API. Include unified_api.h, which chooses.
#ifndef TVM_FFI_EXTRA_CUDA_INTERNAL_RUNTIME_API_H_
#define TVM_FFI_EXTRA_CUDA_INTERNAL_RUNTIME_API_H_

#include <tvm/ffi/extra/cuda/base.h>
#include <tvm/ffi/extra/cuda/internal/driver.h>

#include <cstdint>

namespace tvm::ffi {
inline namespace cuda_runtime {
namespace cuda_api {

using DeviceAttrType = cudaDeviceAttr;
using DeviceHandle = int;
using KernelHandle = cudaKernel_t;
using LaunchAttrType = cudaLaunchAttribute;
using LaunchConfig = cudaLaunchConfig_t;
using LibraryHandle = cudaLibrary_t;
using ResultType = cudaError_t;
using StreamHandle = cudaStream_t;

inline constexpr ResultType kSuccess = cudaSuccess;

inline void GetErrorString(ResultType status, const char** name, const char** text) {
  *name = cudaGetErrorName(status);
  *text = cudaGetErrorString(status);
}

inline ResultType GetDeviceCount(int* count) { return cudaGetDeviceCount(count); }

inline DeviceHandle GetDeviceHandle(int device_id) { return device_id; }

inline ResultType GetDeviceAttribute(int* value, DeviceAttrType attribute, DeviceHandle device) {
  return cudaDeviceGetAttribute(value, attribute, device);
}

inline ResultType LoadLibrary(LibraryHandle* library, const void* image) {
  return cudaLibraryLoadData(library, image, nullptr, nullptr, 0, nullptr, nullptr, 0);
}

inline ResultType UnloadLibrary(LibraryHandle library) { return cudaLibraryUnload(library); }

inline ResultType GetKernel(KernelHandle* kernel, LibraryHandle library, const char* name) {
  return cudaLibraryGetKernel(kernel, library, name);
}

/// The static shared memory of a kernel on a device, in bytes.
inline ResultType GetKernelSharedMem(KernelHandle kernel, int& bytes, DeviceHandle device) {
  // cudaFuncGetAttributes answers only for the current device, and switching creates a context.
  // The two APIs share their kernel handles and the numbers of these errors.
  CUdevice handle = 0;
  CUresult status = TVM_FFI_IMPL_CU(cuDeviceGet, &handle, device);
  if (status == CUDA_SUCCESS) {
    status = TVM_FFI_IMPL_CU(cuKernelGetAttribute, &bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                             kernel, handle);
  }
  return static_cast<ResultType>(status);
}

inline ResultType SetKernelMaxDynamicSharedMem(KernelHandle kernel, int bytes,
                                               DeviceHandle device) {
  return cudaKernelSetAttributeForDevice(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes,
                                         device);
}

inline ResultType LaunchKernel(KernelHandle kernel, void** args, dim3 grid, dim3 block,
                               StreamHandle stream, uint32_t dyn_smem_bytes = 0) {
  return cudaLaunchKernel(static_cast<const void*>(kernel), ::dim3(grid.x, grid.y, grid.z),
                          ::dim3(block.x, block.y, block.z), args, dyn_smem_bytes, stream);
}

inline ResultType LaunchKernelEx(KernelHandle kernel, void** args, const LaunchConfig& config) {
  return cudaLaunchKernelExC(&config, kernel, args);
}

/// Fills `config`. For clusters of more than one block along x it points to `attribute`, which
/// must then live until the launch.
inline ResultType ConstructLaunchConfig(KernelHandle, StreamHandle stream, uint32_t dyn_smem_bytes,
                                        dim3 grid, dim3 block, int cluster_dim,
                                        LaunchConfig& config, LaunchAttrType& attribute) {
  config = {};
  config.gridDim = ::dim3(grid.x, grid.y, grid.z);
  config.blockDim = ::dim3(block.x, block.y, block.z);
  config.dynamicSmemBytes = dyn_smem_bytes;
  config.stream = stream;
  if (cluster_dim > 1) {
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {static_cast<unsigned int>(cluster_dim), 1, 1};
    config.attrs = &attribute;
    config.numAttrs = 1;
  }
  return kSuccess;
}

}  // namespace cuda_api
}  // namespace cuda_runtime
}  // namespace tvm::ffi

#endif  // TVM_FFI_EXTRA_CUDA_INTERNAL_RUNTIME_API_H_
