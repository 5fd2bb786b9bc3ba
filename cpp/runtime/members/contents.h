// Reads and fills the built-in containers, in ways that stay safe when a callback changes them.
#ifndef TVM_FFI_RUNTIME_MEMBERS_CONTENTS_H_
#define TVM_FFI_RUNTIME_MEMBERS_CONTENTS_H_

#include <tvm/ffi/impl/sequence.h>
#include <tvm/ffi/impl/table.h>

#include <vector>

namespace tvm::ffi::runtime {

inline bool IsSequenceType(int32_t index) { return impl::IsSequence(impl::MakeValue(index)); }

inline bool IsMappingType(int32_t index) { return impl::IsMapping(impl::MakeValue(index)); }

inline AnyView ViewOf(const TVMFFIAny& value) { return AnyView::CopyFromTVMFFIAny(value); }

inline AnyView ViewOf(const TVMFFIObject* object) { return ViewOf(impl::ObjectValue(object)); }

// What follows the header of a built-in object.
template <typename Cell>
const Cell& CellOf(const TVMFFIAny& value) {
  return *reinterpret_cast<const Cell*>(value.v_obj + 1);
}

// Whether a value without children takes longer to read than to look up in a table.
inline bool IsBulky(const TVMFFIAny& value) {
  switch (value.type_index) {
    case kTVMFFIStr:
    case kTVMFFIBytes:
      return impl::Content(value).size() > 256;
    case kTVMFFIShape:
      return CellOf<TVMFFIShapeCell>(value).size > 32;
    default:
      return value.type_index == kTVMFFITensor || value.type_index == kTVMFFIBigInt;
  }
}

using Entries = std::vector<std::pair<Any, Any>>;

inline Entries CopyEntries(const TVMFFIObject* mapping) {
  const impl::Table& table = impl::TableOf(mapping);
  Entries entries;
  entries.reserve(table.size);
  for (uint64_t at = table.begin(); at != impl::kNoPosition; at = table.next(at)) {
    entries.emplace_back(ViewOf(table.at(at).key), ViewOf(table.at(at).value));
  }
  return entries;
}

inline std::optional<Any> FindMapped(const TVMFFIObject* mapping, const Any& key) {
  const impl::Table& table = impl::TableOf(mapping);
  uint64_t at = impl::Find(table, key.raw());
  if (at == impl::kNoPosition) return std::nullopt;
  return Any(ViewOf(table.at(at).value));
}

// The number of elements or entries.
inline size_t SizeOf(const TVMFFIAny& container) {
  return impl::IsSequence(container) ? impl::SeqCell(container.v_obj).size
                                     : impl::TableOf(container.v_obj).size;
}

// An empty Array, List, Map or Dict that keeps its address while `count` children are added.
inline Any NewContainer(int32_t type, size_t count) {
  return Any::Adopt(impl::ObjectValue(IsSequenceType(type) ? impl::NewSequence(type, count)
                                                           : impl::NewMapping(type, count)));
}

inline void AddElement(const Any& sequence, Any element) {
  TVMFFISeqCell& cell = impl::SeqCell(sequence.raw().v_obj);
  if (cell.size == cell.capacity) {
    impl::Throw("RuntimeError", {"A list changed size while it was being copied"});
  }
  impl::PushOwned(cell, element.Detach());
}

inline void AddEntry(const Any& mapping, Any key, Any value) {
  impl::Store(impl::TableOf(mapping.raw().v_obj), std::move(key), std::move(value));
}

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_MEMBERS_CONTENTS_H_
