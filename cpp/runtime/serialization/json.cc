// JSON text to and from values.
#include <tvm/ffi/extra/json.h>
#include <tvm/ffi/reflection/registry.h>

#include "json_document.h"
#include "json_writer.h"

namespace tvm::ffi {
namespace impl {
namespace {

// A container takes its members from the top of `built`.
Any Build(const JsonToken& token, std::vector<Any>& built) {
  auto take = [&] {
    Any member = std::move(built.back());
    built.pop_back();
    return member;
  };
  switch (token.kind) {
    case JsonToken::kBool:
      return token.integer != 0;
    case JsonToken::kInt:
      return token.integer;
    case JsonToken::kFloat:
      return token.number;
    case JsonToken::kString:
      return String(token.text());
    case JsonToken::kArray: {
      TVMFFIObject* array = NewArray(token.size);
      for (size_t i = 0; i < token.size; ++i) PushOwned(SeqCell(array), take().Detach());
      return Any::Adopt(ObjectValue(array));
    }
    case JsonToken::kObject: {
      Any map = Any::Adopt(ObjectValue(NewMapping(kTVMFFIMap, token.size)));
      for (size_t i = 0; i < token.size; ++i) {
        Any key = take();
        Store(TableOf(map.raw().v_obj), std::move(key), take());
      }
      return map;
    }
    default:
      return {};
  }
}

}  // namespace

// Going backwards, a container's members are ready before it, so nothing has to recurse.
Any JsonToken::ToValue() const {
  std::vector<Any> built;
  for (const JsonToken* token = next() - 1; token != this; --token) {
    built.push_back(Build(*token, built));
  }
  return Build(*this, built);
}

}  // namespace impl

json::Value json::Parse(const String& json_str, String* error_msg) {
  impl::JsonDocument document(json_str);
  if (error_msg == nullptr) return document.root().ToValue();
  Any value = document.error().empty() ? document.root().ToValue() : Any();
  *error_msg = document.error();
  return value;
}

String json::Stringify(const Value& value, const Optional<int>& indent) {
  impl::JsonWriter writer(indent.value_or(0));
  writer.Value(value.raw(), 0);
  return String(writer.text());
}

// Libraries built with headers before 0.1.13 import Stringify with its indent as a std::optional.
TVM_FFI_DLL String OldStringify(const Any& value, const std::optional<int>& indent) asm(
    "_ZN3tvm3ffi4json9StringifyERKNS0_3AnyENS0_8OptionalIivEE");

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
