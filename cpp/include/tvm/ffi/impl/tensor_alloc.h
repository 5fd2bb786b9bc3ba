// New tensors: from the caller's framework, or where the call has none, from the C library.
#ifndef TVM_FFI_IMPL_TENSOR_ALLOC_H_
#define TVM_FFI_IMPL_TENSOR_ALLOC_H_

#include <tvm/ffi/base/error.h>
#include <tvm/ffi/extra/c_env_api.h>

#include <cstdlib>

namespace tvm::ffi::impl {

inline constexpr size_t kTensorAlignment = 64;

// The bytes that a contiguous tensor needs. -1 if an extent is negative, or if its strides or its
// size in bits would not fit 64 bits.
inline int64_t BytesOfTensor(const DLTensor& like) {
  int64_t bits = like.dtype.bits * like.dtype.lanes;
  bool empty = false;
  for (int32_t axis = 0; axis < like.ndim; ++axis) {
    int64_t extent = like.shape[axis];
    empty |= extent == 0;
    if (extent < 0 || __builtin_mul_overflow(bits, extent == 0 ? 1 : extent, &bits)) return -1;
  }
  return empty ? 0 : bits / 8 + (bits % 8 != 0);
}

// A contiguous tensor with its description, in one block.
TVM_FFI_LOCAL inline DLManagedTensorVersioned* LendCpuMemory(const DLTensor& like,
                                                             size_t alignment = kTensorAlignment) {
  int64_t bytes = like.ndim < 0 ? -1 : BytesOfTensor(like);
  if (bytes < 0) Throw("ValueError", {"The shape of a new tensor is negative or too large"});
  size_t head = sizeof(DLManagedTensorVersioned) + 2 * sizeof(int64_t) * like.ndim;
  auto* block = static_cast<char*>(Allocate(head + alignment + bytes));
  auto* loan = new (block) DLManagedTensorVersioned{{DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
                                                    nullptr,
                                                    [](auto* self) { std::free(self); },
                                                    0,
                                                    like};
  DLTensor& tensor = loan->dl_tensor;
  tensor.data = block + head + -reinterpret_cast<uintptr_t>(block + head) % alignment;
  tensor.byte_offset = 0;
  tensor.shape = reinterpret_cast<int64_t*>(loan + 1);
  tensor.strides = tensor.shape + like.ndim;
  for (int64_t axis = like.ndim, step = 1; axis-- > 0; step *= like.shape[axis]) {
    tensor.shape[axis] = like.shape[axis];
    tensor.strides[axis] = step;
  }
  return loan;
}

// The caller owns the result.
TVM_FFI_LOCAL inline TVMFFIObject* NewCpuTensor(const DLTensor& like,
                                                size_t alignment = kTensorAlignment) {
  DLManagedTensorVersioned* loan = LendCpuMemory(like, alignment);
  void* tensor = nullptr;
  int status = TVMFFITensorFromDLPackVersioned(loan, 0, 0, &tensor);
  if (status != 0) loan->deleter(loan);
  return CheckStatus(status), static_cast<TVMFFIObject*>(tensor);
}

// Whether a tensor on this device is left to NewCpuTensor.
inline bool LacksCpuAllocator(DLDevice device) {
  return device.device_type == kDLCPU && TVMFFIEnvGetDLPackManagedTensorAllocator() == nullptr;
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_TENSOR_ALLOC_H_
