// The type table, for indices and keys that come from a caller and may be wrong.
#ifndef TVM_FFI_RUNTIME_REFLECTION_TYPE_LOOKUP_H_
#define TVM_FFI_RUNTIME_REFLECTION_TYPE_LOOKUP_H_

#include "core/type_table.h"

namespace tvm::ffi::dataclass {

// Negative for an unknown key.
inline int32_t FindType(std::string_view key) {
  TVMFFIByteArray span = impl::Span(key);
  return TVMFFITypeGetOrAllocIndex(&span, -1, 0, 0, 0, -2);
}

inline const TVMFFITypeInfo* RequireObjectType(int32_t index) {
  const TVMFFITypeInfo* type = &runtime::RequireType(index);
  if (!impl::Derives(index, kTVMFFIObject)) {
    impl::Throw("TypeError", {"`", impl::View(type->type_key), "` is not an object type"});
  }
  return type;
}

}  // namespace tvm::ffi::dataclass

#endif  // TVM_FFI_RUNTIME_REFLECTION_TYPE_LOOKUP_H_
