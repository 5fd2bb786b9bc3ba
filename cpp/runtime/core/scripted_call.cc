// Adapts a function to a caller, such as XLA, that passes its tensors and then one text in pieces.
//
// The text is a JSON array with an item for each parameter:
//   null            None                        [value]           that value
//   3               the tensor at that place    {"list": [3, 4]}  an Array of those tensors
//                                               {"uint64": -1}    the integer with these bits
#include <tvm/ffi/container/array.h>
#include <tvm/ffi/container/shape.h>
#include <tvm/ffi/impl/contract/rules.h>

#include <memory>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>

#include "core/builtins.h"
#include "core/json_document.h"

namespace tvm::ffi::runtime {
namespace {

using impl::contract::kMostParameters;

struct Source {
  Any value;
  std::vector<int64_t> places;
  bool is_list = false;
};
using Script = std::vector<Source>;

Source ReadSource(const JsonToken& item) {
  if (item.kind == JsonToken::kInt) return {{}, {item.integer}};
  if (item.kind == JsonToken::kArray && item.size == 1) return {item.first()->ToValue(), {}};
  if (item.kind != JsonToken::kObject) return {};
  if (const JsonToken* bits = item.Find("uint64")) {
    return {static_cast<uint64_t>(bits->ToValue().cast<int64_t>()), {}};
  }
  const JsonToken* list = item.Find("list");
  TVM_FFI_CHECK(list != nullptr, ValueError) << "An argument is of an unknown kind";
  Shape places = list->ToValue().cast<Shape>();
  return {{}, {places.begin(), places.end()}, true};
}

Script ReadScript(const String& text) {
  JsonDocument document(text);
  const JsonToken& root = document.root();
  TVM_FFI_CHECK(root.kind == JsonToken::kArray && root.size <= kMostParameters, ValueError)
      << "Expected an array of at most " << kMostParameters << " arguments";
  Script script;
  for (const JsonToken* item = root.first(); item != root.next(); item = item->next()) {
    script.push_back(ReadSource(*item));
  }
  return script;
}

class ScriptedCall {
 public:
  explicit ScriptedCall(Function function) : function_(std::move(function)) {}

  void Replace(Function function) {
    std::unique_lock lock(mutex_);
    std::swap(function_, function);
  }

  void Run(const AnyView* given, int32_t count, Any* result) {
    int32_t tensors = count;
    while (tensors > 0 && IsText(given[tensors - 1])) --tensors;
    std::string text;
    for (int32_t i = tensors; i < count; ++i) {
      text.append(given[i].raw().v_bytes, given[i].raw().small_str_len);
    }
    auto [function, script] = Find(text);
    auto tensor = [&](int64_t place) {
      TVM_FFI_CHECK(place >= 0 && place < tensors, TypeError) << "No tensor #" << place;
      return given[place];
    };
    // Not AnyView, whose constructor would clear the whole array on each call.
    TVMFFIAny args[kMostParameters];
    std::vector<Any> lists;
    int32_t filled = 0;
    for (const Source& source : *script) {
      if (source.is_list) {
        Array<Any> list;
        for (int64_t place : source.places) list.push_back(tensor(place));
        args[filled++] = lists.emplace_back(std::move(list)).raw();
      } else {
        args[filled++] =
            source.places.empty() ? source.value.raw() : tensor(source.places[0]).raw();
      }
    }
    impl::CheckStatus(TVMFFIFunctionCall(impl::Header(function), args, filled, result->slot()));
  }

 private:
  static bool IsText(const AnyView& value) { return value.type_index() == kTVMFFISmallStr; }

  // Each compiled call has one text, so these grow only with the programs.
  std::pair<Function, const Script*> Find(const std::string& text) {
    {
      std::shared_lock lock(mutex_);
      auto found = scripts_.find(text);
      if (found != scripts_.end()) return {function_, &found->second};
    }
    Script script = ReadScript(text);
    std::unique_lock lock(mutex_);
    return {function_, &scripts_.try_emplace(text, std::move(script)).first->second};
  }

  std::shared_mutex mutex_;
  Function function_;
  std::unordered_map<std::string, Script> scripts_;
};

Array<Function> Scripted(Function function) {
  auto call = std::make_shared<ScriptedCall>(std::move(function));
  auto run = [call](const AnyView* args, int32_t n, Any* result) { call->Run(args, n, result); };
  auto replace = [call](Function other) { call->Replace(std::move(other)); };
  return {Function::FromPacked(run), Function::FromTyped(replace)};
}

TVM_FFI_STATIC_INIT_BLOCK() {
  Builtin("ffi._Scripted",
          "Return a function that calls `function` as its text says, and one that replaces that.",
          Scripted, "function");
}

}  // namespace
}  // namespace tvm::ffi::runtime
