// The children of a value, in forms that stay safe when a callback changes their container.
#ifndef TVM_FFI_RUNTIME_STRUCTURAL_CONTENTS_H_
#define TVM_FFI_RUNTIME_STRUCTURAL_CONTENTS_H_

#include <tvm/ffi/impl/sequence.h>
#include <tvm/ffi/impl/table.h>

#include <vector>

namespace tvm::ffi::impl {

inline bool IsSequenceType(int32_t index) { return IsSequence(MakeValue(index)); }

inline bool IsMappingType(int32_t index) { return IsMapping(MakeValue(index)); }

inline AnyView ViewOf(const TVMFFIAny& value) { return AnyView::CopyFromTVMFFIAny(value); }

inline AnyView ViewOf(const TVMFFIObject* object) { return ViewOf(ObjectValue(object)); }

inline std::vector<std::pair<Any, Any>> CopyEntries(const TVMFFIObject* mapping) {
  const Table& table = TableOf(mapping);
  std::vector<std::pair<Any, Any>> entries;
  entries.reserve(table.size);
  for (uint64_t at = table.begin(); at != kNoPosition; at = table.next(at)) {
    entries.emplace_back(ViewOf(table.at(at).key), ViewOf(table.at(at).value));
  }
  return entries;
}

inline std::optional<Any> FindMapped(const TVMFFIObject* mapping, const Any& key) {
  const Table& table = TableOf(mapping);
  uint64_t at = Find(table, key.raw());
  if (at == kNoPosition) return std::nullopt;
  return Any(ViewOf(table.at(at).value));
}

// The fields of a type's ancestors and then its own, as a range. A loop over it takes less stack
// than a callback would.
class AllFields {
 public:
  explicit AllFields(const TVMFFITypeInfo& type) : type_(&type) { NextOwner(); }

  AllFields begin() const { return *this; }
  std::nullptr_t end() const { return nullptr; }
  bool operator!=(std::nullptr_t) const { return left_ != 0; }
  const TVMFFIFieldInfo& operator*() const { return *field_; }
  void operator++() {
    ++field_;
    if (--left_ == 0) NextOwner();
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

  const TVMFFITypeInfo* type_;
  const TVMFFIFieldInfo* field_ = nullptr;
  int32_t left_ = 0;
  int32_t depth_ = 0;
};

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_RUNTIME_STRUCTURAL_CONTENTS_H_
