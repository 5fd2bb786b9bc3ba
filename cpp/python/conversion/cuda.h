// The little that calls need of the CUDA driver, which is loaded at its first use. None of it needs
// the GIL, and a failure throws an `Error`.
#ifndef TVM_FFI_PYTHON_CONVERSION_CUDA_H_
#define TVM_FFI_PYTHON_CONVERSION_CUDA_H_

#include "interpreter/api.h"

namespace tvm::ffi::python::cuda {

void* Find(const char* function);
void Require(const char* function, int status);

// The arguments must have the sizes of the function's parameters.
template <typename... Arguments>
void Call(const char* function, Arguments... arguments) {
  Require(function, reinterpret_cast<int (*)(Arguments...)>(Find(function))(arguments...));
}

// Makes a device's primary context, which the frameworks use, current for a scope.
struct OnDevice {
  explicit OnDevice(int index);
  OnDevice(const OnDevice&) = delete;
  ~OnDevice();
};

// Makes the later work of `second` wait for the present work of `first`.
void Order(DLDevice device, void* first, void* second);

DLDevice DeviceOf(uintptr_t address);

// A contiguous tensor in CUDA or managed memory.
DLManagedTensorVersioned* Allocate(const DLTensor& like);

}  // namespace tvm::ffi::python::cuda

#endif  // TVM_FFI_PYTHON_CONVERSION_CUDA_H_
