// JSON text to and from values.
#include <tvm/ffi/extra/json.h>
#include <tvm/ffi/reflection/registry.h>

#include "core/json_document.h"
#include "platform/export.h"
#include "serialization/json_writer.h"

namespace tvm::ffi {

json::Value json::Parse(const String& json_str, String* error_msg) {
  runtime::JsonDocument document(json_str);
  if (error_msg == nullptr) return document.root().ToValue();
  Any value = document.error().empty() ? document.root().ToValue() : Any();
  *error_msg = document.error();
  return value;
}

String json::Stringify(const Value& value, const Optional<int>& indent) {
  runtime::JsonWriter writer(indent.value_or(0));
  writer.Value(value.raw(), 0);
  return String(writer.text());
}

// Libraries built with headers before 0.1.13 import Stringify with its indent as a std::optional.
TVM_FFI_DLL String OldStringify(const Any& value,
                                const std::optional<int>& indent) TVM_FFI_AS_OLD_STRINGIFY;

String OldStringify(const Any& value, const std::optional<int>& indent) {
  return json::Stringify(value, indent.value_or(0));
}

TVM_FFI_STATIC_INIT_BLOCK() {
  using reflection::arg, reflection::keep_gil;
  reflection::GlobalDef()
      .def(
          "ffi.json.Parse", [](const String& text) { return json::Parse(text); },
          "Read JSON text, which may also hold NaN, Infinity and -Infinity.", arg("text"),
          keep_gil())
      .def("ffi.json.Stringify", &json::Stringify,
           "Write a value as JSON text: on one line, or with an indent.", arg("value"),
           arg("indent") = nullptr, keep_gil());
}

}  // namespace tvm::ffi
