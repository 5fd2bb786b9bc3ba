// Tokens to values.
#include "core/json_document.h"

#include <tvm/ffi/impl/sequence.h>
#include <tvm/ffi/impl/table.h>

namespace tvm::ffi::runtime {

using namespace impl;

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

}  // namespace tvm::ffi::runtime
