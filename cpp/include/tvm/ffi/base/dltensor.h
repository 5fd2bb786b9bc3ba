// The layout and the address of a DLTensor.
#ifndef TVM_FFI_BASE_DLTENSOR_H_
#define TVM_FFI_BASE_DLTENSOR_H_

#include <tvm/ffi/base_detail.h>

namespace tvm::ffi {

// Whether `data` is an address that can be offset, rather than an opaque handle.
inline bool IsDirectAddressDevice(const DLDevice& device) {
  DLDeviceType type = device.device_type;
  return type <= kDLCUDAHost || type == kDLCUDAManaged || type == kDLROCM || type == kDLROCMHost ||
         type == kDLOneAPI;
}

// Row-major, ignoring axes of extent 1. A tensor without elements counts as contiguous.
inline bool IsContiguous(const DLTensor& tensor) {
  bool row_major = true;
  uint64_t expected = 1;
  for (int32_t axis = tensor.ndim; tensor.strides != nullptr && axis-- > 0;) {
    if (tensor.shape[axis] == 0) return true;
    row_major &= tensor.shape[axis] == 1 || static_cast<uint64_t>(tensor.strides[axis]) == expected;
    expected *= tensor.shape[axis];
  }
  return row_major;
}

inline bool IsAligned(const DLTensor& tensor, size_t alignment) {
  uintptr_t base =
      IsDirectAddressDevice(tensor.device) ? reinterpret_cast<uintptr_t>(tensor.data) : 0;
  return (base + tensor.byte_offset) % alignment == 0;
}

}  // namespace tvm::ffi

#endif  // TVM_FFI_BASE_DLTENSOR_H_
