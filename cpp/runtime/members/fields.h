// Walks, reads and writes the fields of an object whose type is known only at run time.
#ifndef TVM_FFI_RUNTIME_MEMBERS_FIELDS_H_
#define TVM_FFI_RUNTIME_MEMBERS_FIELDS_H_

#include <tvm/ffi/reflection/accessor.h>

#include <vector>

#include "core/type_table.h"

namespace tvm::ffi::runtime {

// The fields of a type's ancestors and then its own, as a range. A loop over it takes less stack
// than a callback would.
class AllFields {
 public:
  AllFields() = default;
  explicit AllFields(const TVMFFITypeInfo& type) : type_(&type) { NextOwner(); }

  AllFields begin() const { return *this; }
  std::nullptr_t end() const { return nullptr; }
  bool operator!=(std::nullptr_t) const { return left_ != 0; }
  const TVMFFIFieldInfo& operator*() const { return *field_; }
  void operator++() {
    ++field_;
    if (--left_ == 0) NextOwner();
  }

  // Takes the next field that has none of the flags in `skipped`. Null at the end.
  const TVMFFIFieldInfo* Take(int64_t skipped = 0) {
    while (left_ != 0) {
      const TVMFFIFieldInfo* field = field_;
      ++*this;
      if ((field->flags & skipped) == 0) return field;
    }
    return nullptr;
  }

  std::vector<TVMFFIFieldInfo> Copy() const {
    std::vector<TVMFFIFieldInfo> fields;
    for (const TVMFFIFieldInfo& field : *this) fields.push_back(field);
    return fields;
  }

 private:
  void NextOwner() {
    while (left_ == 0 && depth_ < type_->type_depth) {
      ++depth_;
      const TVMFFITypeInfo* owner =
          depth_ < type_->type_depth ? type_->type_ancestors[depth_] : type_;
      // The count is published after the storage.
      left_ = __atomic_load_n(&owner->num_fields, __ATOMIC_ACQUIRE);
      field_ = __atomic_load_n(&owner->fields, __ATOMIC_ACQUIRE);
    }
  }

  const TVMFFITypeInfo* type_ = nullptr;
  const TVMFFIFieldInfo* field_ = nullptr;
  int32_t left_ = 0;
  int32_t depth_ = 0;
};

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
