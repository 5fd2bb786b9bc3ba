#include "members/unreflected.h"

#include <tvm/ffi/reflection/impl/member_bytes.h>

#include <algorithm>

#include "members/fields.h"

namespace tvm::ffi::runtime {
namespace {

using namespace impl;

// The letters of a class, by their offset from the header, as fields count.
struct Letters {
  explicit Letters(int32_t type_index) {
    static const TVMFFITypeAttrColumn* const column = FindColumn(kMemberBytesColumn);
    if (TVMFFIAny entry = ColumnEntry(column, type_index); IsBytes(entry)) text = Content(entry);
    header = text.find(kHeaderByte);
  }

  char& operator[](int64_t offset) {
    size_t at = header + offset;
    return at < text.size() ? text[at] : outside = kUnusedByte;
  }

  std::string text;
  size_t header;
  char outside;
};

}  // namespace

bool HasUnreflectedMembers(const TVMFFITypeInfo& type, bool unless_disposable) {
  static const TVMFFITypeAttrColumn* const disposable = FindColumn(type_attr::kDisposable.name);
  // A class that is defined in Python has those of its C++ base.
  std::optional<Letters> left;
  for (int32_t depth = type.type_depth; depth > 0; --depth) {
    int32_t index = (depth < type.type_depth ? *type.type_ancestors[depth] : type).type_index;
    Letters level(index);
    if (!left && !level.text.empty()) left = level;
    TVMFFIAny declared = ColumnEntry(disposable, index);
    if (!unless_disposable || declared.type_index != kTVMFFIBool || !declared.v_int64) continue;
    if (!left) return false;
    for (size_t i = 0; i < level.text.size(); ++i) {
      if (level.text[i] != kUnusedByte) (*left)[i - level.header] = kUnusedByte;
    }
  }
  if (!left) return false;
  for (const TVMFFIFieldInfo& field : AllFields(type)) {
    for (int64_t i = 0; i < field.size; ++i) (*left)[field.offset + i] = kUnusedByte;
    // Where the compiler did not say, what may be the padding before a field is taken as that.
    for (int64_t i = 1; i < field.alignment && (*left)[field.offset - i] == kMemberOrPadding; ++i) {
      (*left)[field.offset - i] = kUnusedByte;
    }
  }
  return std::any_of(left->text.begin(), left->text.end(), [](char letter) {
    return letter == kMemberByte || letter == kMemberOrPadding;
  });
}

}  // namespace tvm::ffi::runtime
