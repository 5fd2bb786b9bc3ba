// The allocator of calls whose tensors lend none, which serves prebuilt kernels too.
#include <tvm/ffi/impl/tensor_alloc.h>

#include "conversion/cuda.h"

namespace tvm::ffi::python {
namespace {

int Allocate(DLTensor* like, DLManagedTensorVersioned** made, void* context,
             void (*report)(void*, const char*, const char*)) {
  try {
    DLDeviceType type = like->device.device_type;
    if (type == kDLCPU) return *made = impl::LendCpuMemory(*like), 0;
    if (type == kDLCUDA || type == kDLCUDAManaged) return *made = cuda::Allocate(*like), 0;
    report(context, "RuntimeError",
           "TVMFFIEnvTensorAlloc: allocator is nullptr for this device. Pass a tensor of a library "
           "that lends its allocator, such as torch, or set one with "
           "TVMFFIEnvSetDLPackManagedTensorAllocator");
  } catch (const Error& error) {
    report(context, error.kind().c_str(), error.what());
  } catch (const std::bad_alloc&) {
    report(context, "MemoryError", "Out of memory");
  }
  return -1;
}

}  // namespace

void BindAllocator(nb::module_&) {
  if (TVMFFIEnvGetDLPackManagedTensorAllocator() != nullptr) return;
  TVMFFIEnvSetDLPackManagedTensorAllocator(Allocate, 1, nullptr);
  // That also set this thread's own, which would hide a later default.
  TVMFFIEnvSetDLPackManagedTensorAllocator(nullptr, 0, nullptr);
}

}  // namespace tvm::ffi::python
