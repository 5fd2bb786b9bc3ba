// The one walk over a type's fields, which another thread may still be adding to.
#ifndef TVM_FFI_REFLECTION_IMPL_ALL_FIELDS_H_
#define TVM_FFI_REFLECTION_IMPL_ALL_FIELDS_H_

#include <tvm/ffi/c_api.h>

#include <cstddef>

namespace tvm::ffi::impl {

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

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_REFLECTION_IMPL_ALL_FIELDS_H_
