// The marker in a call of a generated constructor.
#ifndef TVM_FFI_RUNTIME_REFLECTION_MARKERS_H_
#define TVM_FFI_RUNTIME_REFLECTION_MARKERS_H_

#include <tvm/ffi/impl/value.h>

namespace tvm::ffi::dataclass {

// Separates the positional arguments from the named ones.
inline TVMFFIObject* KeywordMarker() {
  static TVMFFIObject marker{impl::kSoleOwner, kTVMFFIObject, 0, nullptr};
  return &marker;
}

}  // namespace tvm::ffi::dataclass

#endif  // TVM_FFI_RUNTIME_REFLECTION_MARKERS_H_
