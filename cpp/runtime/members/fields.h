// Walks, reads and writes the fields of an object whose type is known only at run time.
#ifndef TVM_FFI_RUNTIME_MEMBERS_FIELDS_H_
#define TVM_FFI_RUNTIME_MEMBERS_FIELDS_H_

#include <tvm/ffi/reflection/accessor.h>

#include <vector>

#include "core/type_table.h"

namespace tvm::ffi::runtime {

using impl::AllFields;

inline std::vector<TVMFFIFieldInfo> CopyFields(const TVMFFITypeInfo& type) {
  std::vector<TVMFFIFieldInfo> fields;
  for (const TVMFFIFieldInfo& field : AllFields(type)) fields.push_back(field);
  return fields;
}

inline void* AddressOf(TVMFFIObject* object, const TVMFFIFieldInfo& field) {
  return reinterpret_cast<char*>(object) + field.offset;
}

TVM_FFI_INLINE Any ReadField(TVMFFIObject* object, const TVMFFIFieldInfo& field) {
  Any value;
  impl::CheckStatus(field.getter(AddressOf(object, field), value.slot()));
  return value;
}

// Returns the setter's status.
inline int WriteField(TVMFFIObject* object, const TVMFFIFieldInfo& field, const TVMFFIAny& value) {
  return reflection::CallFieldSetter(&field, AddressOf(object, field), &value);
}

// A field may have any storage, so only its getter can read it, unless its type has said more.
inline bool CanBorrow(const TVMFFITypeInfo& type, const TVMFFIFieldInfo& field) {
  uint64_t word = static_cast<uint64_t>(field.offset) / sizeof(void*);
  return word < 64 &&
         (static_cast<const TypeEntry&>(type).value_words.load(std::memory_order_relaxed) >> word &
          1);
}

// Touches no reference count, so foreign code can invalidate the result.
inline TVMFFIAny BorrowField(TVMFFIObject* object, const TVMFFIFieldInfo& field) {
  if (field.size == sizeof(TVMFFIAny)) return *static_cast<TVMFFIAny*>(AddressOf(object, field));
  return impl::ObjectValue(*static_cast<TVMFFIObject**>(AddressOf(object, field)));
}

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_MEMBERS_FIELDS_H_
