// The global functions of Map and Dict, for languages that cannot read their layouts.
#include <tvm/ffi/container/dict.h>

#include "core/builtins.h"

namespace tvm::ffi::runtime {
namespace {

template <int32_t kIndex>
void Construct(PackedArgs args, Any* result) {
  if (args.size() % 2 != 0)
    impl::Throw("TypeError",
                {"A mapping is made of keys and values in turn, but the last key has no value"});
  *result = Any::Adopt(impl::ObjectValue(impl::NewMapping(kIndex, args.size() / 2)));
  for (int i = 0; i < args.size(); i += 2) {
    Any key = args[i];
    impl::Store(impl::TableOf(result->raw().v_obj), std::move(key), args[i + 1]);
  }
}

Any LastKey(const impl::Table& table) {
  return table.size != 0 ? impl::Read<Any>(table.at(table.back()).key) : Any();
}

Function Cursor(const MapBaseObj* mapping) {
  ObjectRef owner(impl::Share(impl::Header(mapping)));
  const impl::Table& table = mapping->table();
  Any last = LastKey(table);
  return Function::FromTyped([owner, &table, last, watch = impl::TableWatch(table),
                              at = table.begin()](int command) mutable -> Any {
    bool reads = command == 0 || command == 1;
    if (at == impl::kNoPosition) {
      if (reads) impl::Throw("IndexError", {"The iteration has ended"});
      return false;
    }
    // A new key goes last, so this notices a change that keeps the size.
    watch.Check(LastKey(table).same_as(last) ? at : impl::kNoPosition);
    if (reads) return impl::Read<Any>(command == 0 ? table.at(at).key : table.at(at).value);
    at = table.next(at);
    return at != impl::kNoPosition;
  });
}

// `kind` is Map or Dict.
template <typename Class>
void DefineReaders(const std::string& kind) {
  auto name = [&](const char* operation) { return "ffi." + kind + operation; };
  Builtin(name("").c_str(), "A mapping of the arguments, which are keys and values in turn.",
          Function::FromPacked(&Construct<Class::_type_index>));
  Builtin(
      name("Size").c_str(), "The number of entries.",
      [](const Class* mapping) -> int64_t { return mapping->size(); }, "mapping");
  Builtin(
      name("Count").c_str(), "1 if `key` is present, else 0.",
      [](const Class* mapping, const Any& key) -> int64_t { return mapping->count(key); },
      "mapping", "key");
  Builtin(
      name("GetItem").c_str(), "The value of `key`.",
      [](const Class* mapping, const Any& key) -> Any { return mapping->at(key); }, "mapping",
      "key");
  Builtin(
      name("GetItemOrMissing").c_str(),
      "The value of `key`, or the object of `ffi.GetInvalidObject`.",
      [](const Class* mapping, const Any& key) {
        auto found = mapping->find(key);
        return found != mapping->end() ? found->second : Any(MissingObject());
      },
      "mapping", "key");
  Builtin(
      name("ForwardIterFunctor").c_str(),
      "A cursor: 0 gives the key, 1 the value, and 2 advances and says whether an entry is there.",
      [](const Class* mapping) { return Cursor(mapping); }, "mapping");
}

}  // namespace

TVM_FFI_STATIC_INIT_BLOCK() {
  using AnyDict = Dict<Any, Any>;
  DefineReaders<MapObj>("Map");
  DefineReaders<DictObj>("Dict");
  Builtin(
      "ffi.DictSetItem", "Store `value` under `key`.",
      [](const AnyDict& dict, Any key, Any value) {
        impl::Store(impl::TableOf(impl::Header(dict)), std::move(key), std::move(value));
      },
      "mapping", "key", "value");
  Builtin(
      "ffi.DictErase", "Remove `key` if it is present.",
      [](AnyDict dict, const Any& key) { dict.erase(key); }, "mapping", "key");
  Builtin("ffi.DictClear", "Remove all entries.", [](AnyDict dict) { dict.clear(); }, "mapping");
}

}  // namespace tvm::ffi::runtime
