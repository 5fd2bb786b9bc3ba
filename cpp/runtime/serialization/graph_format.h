// What the writer and the reader of JSON object graphs have to agree on.
#ifndef TVM_FFI_RUNTIME_SERIALIZATION_GRAPH_FORMAT_H_
#define TVM_FFI_RUNTIME_SERIALIZATION_GRAPH_FORMAT_H_

#include <tvm/ffi/any.h>

namespace tvm::ffi::runtime {

// `metadata` is left out if it is None.
String WriteGraph(const Any& root, const Any& metadata);

Any ReadGraph(const String& text);

// Whether a field's value is written in its object's node. Any other refers to a node of its own.
inline bool IsInPlace(const TVMFFIFieldInfo& field) {
  int32_t type = field.field_static_type_index;
  return (type >= kTVMFFINone && type <= kTVMFFIFloat) || type == kTVMFFIDataType;
}

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_SERIALIZATION_GRAPH_FORMAT_H_
