// Reads the metadata of a field or function, which is empty or a JSON object.
#ifndef TVM_FFI_RUNTIME_CORE_METADATA_H_
#define TVM_FFI_RUNTIME_CORE_METADATA_H_

#include "core/json_document.h"

namespace tvm::ffi::runtime {

// None if the key is absent, or if the text is no JSON object.
inline Any MetadataEntry(const String& metadata, std::string_view key) {
  JsonDocument document(metadata);
  if (!document.error().empty() || document.root().kind != JsonToken::kObject) return {};
  const JsonToken* entry = document.root().Find(key);
  return entry != nullptr ? entry->ToValue() : Any();
}

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_CORE_METADATA_H_
