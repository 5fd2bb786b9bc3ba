// One level of a walk over a value. The walks keep these on the heap, so depth costs no stack.
#ifndef TVM_FFI_RUNTIME_REFLECTION_CHILDREN_H_
#define TVM_FFI_RUNTIME_REFLECTION_CHILDREN_H_

#include <tvm/ffi/impl/sequence.h>
#include <tvm/ffi/impl/table.h>

#include "members.h"

namespace tvm::ffi::dataclass {

inline bool IsSequence(int32_t type) { return type == kTVMFFIArray || type == kTVMFFIList; }
inline bool IsMapping(int32_t type) { return type == kTVMFFIMap || type == kTVMFFIDict; }

// What follows the header of a built-in object.
template <typename Cell>
const Cell& CellOf(const TVMFFIAny& value) {
  return *reinterpret_cast<const Cell*>(value.v_obj + 1);
}

// Whether a walk can come to this object twice. One reference is the walk's own, and one is that
// of the parent, so most objects need no entry in a table.
inline bool IsShared(const Any& object) { return impl::StrongCount(object.raw().v_obj) > 2; }

inline size_t MappingSize(const TVMFFIAny& mapping) { return impl::TableOf(mapping.v_obj).size; }

// Keys and values in turn. A copy, since a hook may change a Dict during the walk.
inline std::vector<Any> ItemsOf(const TVMFFIAny& mapping) {
  const impl::Table& table = impl::TableOf(mapping.v_obj);
  std::vector<Any> items;
  items.reserve(2 * table.size);
  for (uint64_t at = table.begin(); at != impl::kNoPosition; at = table.next(at)) {
    items.emplace_back(AnyView::CopyFromTVMFFIAny(table.at(at).key));
    items.emplace_back(AnyView::CopyFromTVMFFIAny(table.at(at).value));
  }
  return items;
}

// An empty Array, List, Map or Dict that keeps its address while `count` children are added.
inline Any NewContainer(int32_t type, size_t count) {
  return Any::Adopt(impl::ObjectValue(IsSequence(type) ? impl::NewSequence(type, count)
                                                       : impl::NewMapping(type, count)));
}

inline void Append(const Any& sequence, Any element) {
  TVMFFISeqCell& cell = impl::SeqCell(sequence.raw().v_obj);
  if (cell.size == cell.capacity) {
    impl::Throw("RuntimeError", {"A list changed size while it was being copied"});
  }
  impl::PushOwned(cell, element.Detach());
}

inline void Insert(const Any& mapping, Any key, Any value) {
  impl::Store(impl::TableOf(mapping.raw().v_obj), std::move(key), std::move(value));
}

// Yields the elements of a sequence, the items of a mapping or the fields of any other object.
class Children {
 public:
  explicit Children(Any parent, int64_t skipped_fields = 0)
      : parent_(std::move(parent)), skipped_(skipped_fields) {
    if (IsMapping(type())) {
      items_ = ItemsOf(parent_.raw());
    } else if (!IsSequence(type())) {
      fields_ = FieldCursor(TVMFFIGetTypeInfo(type()));
    }
  }

  // Yields `items` in place of those of the mapping `parent`.
  Children(Any parent, std::vector<Any> items)
      : parent_(std::move(parent)), items_(std::move(items)) {}

  bool Next(Any* child) {
    if (IsSequence(type())) {
      const auto& cell = CellOf<TVMFFISeqCell>(parent_.raw());
      if (static_cast<int64_t>(count_) >= cell.size) return false;
      *child = static_cast<const Any*>(cell.data)[count_];
    } else if (IsMapping(type())) {
      if (count_ == items_.size()) return false;
      *child = std::move(items_[count_]);
    } else {
      if ((field_ = fields_.Next(skipped_)) == nullptr) return false;
      *child = GetField(object(), *field_);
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
  FieldCursor fields_;
  const TVMFFIFieldInfo* field_ = nullptr;
  std::vector<Any> items_;
};

// Whether the fields of this type say nothing of what its objects hold, as with a Function.
inline bool IsOpaque(int32_t type_index) {
  if (type_index == kTVMFFIObject || type_index == kTVMFFIModule) return true;
  const TVMFFITypeInfo* type = TVMFFIGetTypeInfo(type_index);
  if (FieldCursor(type).Next() != nullptr) return false;
  return type->metadata == nullptr || type->metadata->total_size > int{sizeof(TVMFFIObject)};
}

}  // namespace tvm::ffi::dataclass

#endif  // TVM_FFI_RUNTIME_REFLECTION_CHILDREN_H_
