// One level of a walk over a value. The walks keep these on the heap, so depth costs no stack.
#ifndef TVM_FFI_RUNTIME_MEMBERS_CHILDREN_H_
#define TVM_FFI_RUNTIME_MEMBERS_CHILDREN_H_

#include "members/contents.h"
#include "members/fields.h"

namespace tvm::ffi::runtime {

// Whether a walk can come to this object twice. One reference is the walk's own, and one is that
// of the parent, so most objects need no entry in a table.
inline bool IsShared(const Any& object) { return impl::StrongCount(object.raw().v_obj) > 2; }

// Yields a sequence's elements, a mapping's keys and values in turn, or another object's fields.
class Children {
 public:
  explicit Children(Any parent, int64_t skipped_fields = 0)
      : parent_(std::move(parent)), skipped_(skipped_fields) {
    if (IsMappingType(type())) {
      entries_ = CopyEntries(object());
    } else if (!IsSequenceType(type())) {
      fields_ = AllFields(*TVMFFIGetTypeInfo(type()));
    }
  }

  // Yields `entries` in place of those of the mapping `parent`.
  Children(Any parent, Entries entries)
      : parent_(std::move(parent)), entries_(std::move(entries)) {}

  bool Next(Any* child) {
    if (IsSequenceType(type())) {
      const TVMFFISeqCell& cell = impl::SeqCell(object());
      if (static_cast<int64_t>(count_) >= cell.size) return false;
      *child = ViewOf(impl::Items(cell)[count_]);
    } else if (IsMappingType(type())) {
      if (count_ / 2 == entries_.size()) return false;
      auto& [key, value] = entries_[count_ / 2];
      *child = std::move(count_ % 2 == 0 ? key : value);
    } else {
      if ((field_ = fields_.Take(skipped_)) == nullptr) return false;
      *child = ReadField(object(), *field_);
    }
    ++count_;
    return true;
  }

  const Any& parent() const { return parent_; }
  int32_t type() const { return parent_.type_index(); }
  TVMFFIObject* object() const { return parent_.raw().v_obj; }
  // How many children have been yielded.
  size_t count() const { return count_; }
  // The field that held the last child; null in a container.
  const TVMFFIFieldInfo* field() const { return field_; }

 private:
  Any parent_;
  int64_t skipped_ = 0;
  size_t count_ = 0;
  AllFields fields_;
  const TVMFFIFieldInfo* field_ = nullptr;
  Entries entries_;
};

// Whether the fields of this type say nothing of what its objects hold, as with a Function.
inline bool IsOpaque(int32_t type_index) {
  if (type_index == kTVMFFIObject || type_index == kTVMFFIModule) return true;
  const TVMFFITypeInfo* type = TVMFFIGetTypeInfo(type_index);
  if (AllFields(*type).Take() != nullptr) return false;
  return type->metadata == nullptr || type->metadata->total_size > int{sizeof(TVMFFIObject)};
}

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_MEMBERS_CHILDREN_H_
