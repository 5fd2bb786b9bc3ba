// The marker in a call of a generated constructor.
#ifndef TVM_FFI_RUNTIME_DATACLASS_MARKERS_H_
#define TVM_FFI_RUNTIME_DATACLASS_MARKERS_H_

#include <tvm/ffi/impl/value.h>

namespace tvm::ffi::runtime {

// Separates the positional arguments from the named ones.
inline TVMFFIObject* KeywordMarker() {
  static TVMFFIObject marker{impl::kSoleOwner, kTVMFFIObject, 0, nullptr};
  return &marker;
}

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_DATACLASS_MARKERS_H_
