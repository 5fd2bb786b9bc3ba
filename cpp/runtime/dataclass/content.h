// What containers count as the same content, as Python's own do: 1 is 1.0, and a List an Array.
#ifndef TVM_FFI_RUNTIME_DATACLASS_CONTENT_H_
#define TVM_FFI_RUNTIME_DATACLASS_CONTENT_H_

#include <tvm/ffi/big_int.h>
#include <tvm/ffi/container/shape.h>

#include <cmath>

#include "members/contents.h"

namespace tvm::ffi::runtime {

// The one type that stands for both sequences, or both mappings.
inline int32_t ContentType(int32_t type) {
  return type == kTVMFFIList ? kTVMFFIArray : type == kTVMFFIDict ? kTVMFFIMap : type;
}

// Turns a whole number of any type into an integer, and a Shape into an Array.
inline void ReduceToContent(Any& value) {
  const TVMFFIAny& raw = value.raw();
  if (raw.type_index == kTVMFFIBool) {
    value = raw.v_int64;
  } else if (raw.type_index == kTVMFFIFloat) {
    if (std::isfinite(raw.v_float64) && std::trunc(raw.v_float64) == raw.v_float64) {
      value = BigInt(raw.v_float64);
    }
  } else if (raw.type_index == kTVMFFIShape) {
    const auto& shape = CellOf<TVMFFIShapeCell>(raw);
    value = Array<int64_t>(shape.data, shape.data + shape.size);
  }
}

int64_t ContentHash(const Any& value);

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_DATACLASS_CONTENT_H_
