// The table of types. Reading by index takes no lock, and nothing in it is ever freed.
#ifndef TVM_FFI_RUNTIME_CORE_TYPE_TABLE_H_
#define TVM_FFI_RUNTIME_CORE_TYPE_TABLE_H_

#include <tvm/ffi/any.h>

#include <atomic>
#include <forward_list>
#include <string>
#include <vector>

#include "core/published.h"

namespace tvm::ffi::runtime {

struct TypeEntry : TVMFFITypeInfo {
  // A copy of `text` that lives as long as the type.
  TVMFFIByteArray Keep(const TVMFFIByteArray& text) {
    return impl::Span(texts.emplace_front(impl::View(text)));
  }

  // Descendants take the indices from next_reserved up to reserved_end first.
  int32_t next_reserved, reserved_end;
  bool may_overflow;
  // The attribute __ffi_value_fields__, as a bit for each of an object's first 64 words.
  std::atomic<uint64_t> value_words;
  // Whether it was defined in Python with a field that the search for cycles reads.
  std::atomic<bool> is_searched;

  std::vector<const TVMFFITypeInfo*> ancestors;
  PublishedArray<TVMFFIFieldInfo> field_storage;
  PublishedArray<TVMFFIMethodInfo> method_storage;
  TVMFFITypeMetadata metadata_storage;
  std::forward_list<std::string> texts;
};

// Null for an unknown index.
TypeEntry* FindType(int32_t index);

// Throws a ValueError for an unknown index.
TypeEntry& RequireType(int32_t index);

// Also throws a TypeError for a type whose values are not objects.
const TVMFFITypeInfo* RequireObjectType(int32_t index);

// Negative for an unknown key.
int32_t FindTypeIndex(std::string_view key);

// Registers a type, or returns the index that `key` has already. Throws if `parent` has no room.
int32_t AddChildType(std::string_view key, int32_t parent);

// In the order of their indices.
std::vector<const TVMFFITypeInfo*> AllTypes();

// The names of the attribute columns, sorted.
std::vector<std::string> AllColumns();

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_CORE_TYPE_TABLE_H_
