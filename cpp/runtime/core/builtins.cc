// The global functions that expose the tables themselves.
#include "core/builtins.h"

#include <tvm/ffi/container/array.h>

#include "core/backtrace.h"
#include "core/function_table.h"
#include "core/load_scope.h"
#include "core/type_table.h"

namespace tvm::ffi::runtime {
namespace {

Function ListNames() {
  return Function::FromTyped([names = Array<String>(GlobalNames())](int64_t index) {
    return index < 0 ? Any(names.size()) : Any(names[index]);
  });
}

Array<String> TypeKeys() {
  Array<String> keys;
  for (const TVMFFITypeInfo* type : AllTypes()) keys.push_back(String(type->type_key));
  return keys;
}

Array<String> ColumnNames() {
  std::vector<std::string> names = AllColumns();
  return {names.begin(), names.end()};
}

Function FromExternC(void* self, void* call, void* release) {
  return Function::FromExternC(self, reinterpret_cast<TVMFFISafeCallType>(call),
                               reinterpret_cast<void (*)(void*)>(release));
}

}  // namespace

const ObjectRef& MissingObject() {
  static const auto* missing = new ObjectRef(make_object<Object>());
  return *missing;
}

TVM_FFI_STATIC_INIT_BLOCK() {
  Builtin("ffi.FunctionListGlobalNamesFunctor",
          "A function over the names of all global functions: -1 gives their count, i the i-th.",
          ListNames);
  Builtin(
      "ffi.FunctionRemoveGlobal", "Remove a global function, and return whether it existed.",
      [](const String& name) { return RemoveGlobal(name.view()); }, "name");
  Builtin(
      "ffi.GetGlobalFuncMetadata", "The metadata of a global function as JSON, or an empty string.",
      [](const String& name) { return RequireGlobal(name.view()).metadata; }, "name");
  Builtin(
      "ffi.GetGlobalFuncDoc", "The documentation of a global function, or an empty string.",
      [](const String& name) { return RequireGlobal(name.view()).doc; }, "name");
  Builtin("ffi.FunctionFromExternC",
          "Wrap a packed C function. `deleter`, if any, gets `handle` at the end.", FromExternC,
          "handle", "safe_call", "deleter");
  Builtin("ffi.GetRegisteredTypeKeys", "The keys of all types, in the order of their indices.",
          TypeKeys);
  Builtin("ffi.ListTypeAttrColumns", "The names of all type attributes.", ColumnNames);
  Builtin("ffi.GetInvalidObject", "The object that stands for a missing value.",
          []() -> ObjectRef { return MissingObject(); });
  Builtin(
      "ffi.MarkBacktraceBoundary", "End native backtraces at the library that holds `address`.",
      [](void* address) { MarkBacktraceBoundary(address); }, "address");
  Builtin("ffi.ReportLoadError",
          "Fail the library that this thread is loading; false if there is none.", DeferToLoader,
          "error");
}

}  // namespace tvm::ffi::runtime
