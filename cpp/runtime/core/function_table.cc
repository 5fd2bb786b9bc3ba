#include "core/function_table.h"

#include <algorithm>
#include <unordered_map>

#include "core/load_scope.h"
#include "platform/export.h"
#include "platform/locks.h"

namespace tvm::ffi::runtime {
namespace {

struct Entry : GlobalFunction {
  std::string name;  // what the key points to
};

using FunctionTable = std::unordered_map<std::string_view, std::unique_ptr<Entry>>;

void SetGlobal(const TVMFFIMethodInfo& record, bool replace) {
  std::string_view name = impl::View(record.name);
  if (record.method.type_index != kTVMFFIFunction) {
    impl::Throw("TypeError", {"Cannot register a `", impl::TypeKey(record.method.type_index),
                              "` as the global function `", name, "`"});
  }
  LoadScope* load = LoadScope::Current();
  GlobalFunction function{impl::Read<Function>(record.method), String(record.doc),
                          String(record.metadata), load ? load->origin : nullptr};
  auto entry = std::make_unique<Entry>(Entry{function, std::string(name)});
  std::optional<GlobalFunction> replaced;

  auto lock = Acquire(Mutex::kFunctions);
  auto [place, added] = Immortal<FunctionTable>().try_emplace(entry->name);
  if (added) {
    place->second = std::move(entry);
  } else if (replace || (load && load->origin->Succeeds(place->second->origin.get()))) {
    replaced = std::exchange<GlobalFunction>(*place->second, function);
  }
  lock.unlock();

  if (!added && !replaced) return Refuse({"Global Function `", name, "` is already registered"});
  if (load)
    load->functions.push_back({std::string(name), std::move(function), std::move(replaced)});
}

// Puts `function` under `name`, if `allowed` accepts the origin of what is there.
template <typename Allowed>
void ReplaceIf(std::string_view name, GlobalFunction function, Allowed allowed) {
  auto lock = Acquire(Mutex::kFunctions);
  auto found = Immortal<FunctionTable>().find(name);
  if (found != Immortal<FunctionTable>().end() && allowed(found->second->origin.get())) {
    std::swap<GlobalFunction>(*found->second, function);
  }
}

struct CFunction : FunctionObj {
  CFunction(void* context, TVMFFISafeCallType call, void (*release)(void*))
      : context_(context), call_(call), release_(release) {
    safe_call = &Entry;
    cpp_call = nullptr;
  }
  ~CFunction() {
    if (release_ != nullptr) release_(context_);
  }

  static int Entry(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
    auto* function = impl::FromHeader<CFunction>(self);
    return function->call_(function->context_, args, count, result);
  }

  void* context_;
  TVMFFISafeCallType call_;
  void (*release_)(void*);
};

}  // namespace

GlobalFunction RequireGlobal(std::string_view name) {
  auto lock = Acquire(Mutex::kFunctions);
  auto found = Immortal<FunctionTable>().find(name);
  if (found != Immortal<FunctionTable>().end()) return *found->second;
  lock.unlock();
  impl::Throw("RuntimeError", {"Global Function is not found: ", name});
}

bool RemoveGlobal(std::string_view name) {
  auto lock = Acquire(Mutex::kFunctions);
  auto removed = Immortal<FunctionTable>().extract(name);
  lock.unlock();
  return !removed.empty();
}

void Undo(const Registration& registration) {
  if (!registration.replaced) return void(RemoveGlobal(registration.name));
  ReplaceIf(registration.name, *registration.replaced,
            [&](const Origin* now) { return now == registration.added.origin.get(); });
}

void Reinstate(const Registration& registration) {
  ReplaceIf(registration.name, registration.added,
            [&](const Origin* now) { return registration.added.origin->Succeeds(now); });
}

std::vector<String> GlobalNames() {
  std::vector<String> names;
  auto lock = Acquire(Mutex::kFunctions);
  for (const auto& entry : Immortal<FunctionTable>()) names.emplace_back(entry.first);
  lock.unlock();
  std::sort(names.begin(), names.end());
  return names;
}

TVM_FFI_C_EXPORT int TVMFFIFunctionCreate(void* self, TVMFFISafeCallType call,
                                          void (*release)(void*), TVMFFIObjectHandle* out) {
  TVM_FFI_SAFE_CALL_BEGIN();
  if (call == nullptr) impl::Throw("ValueError", {"Cannot make a function from a null pointer"});
  *out = impl::Detach(make_object<CFunction>(self, call, release));
  TVM_FFI_SAFE_CALL_END();
}

TVM_FFI_C_EXPORT int TVMFFIFunctionCall(TVMFFIObjectHandle function, TVMFFIAny* args, int32_t count,
                                        TVMFFIAny* result) {
  if (function == nullptr) return impl::Raise("TypeError", "Cannot call a null function");
  return TVMFFIFunctionGetCellPtr(function)->safe_call(function, args, count, result);
}

TVM_FFI_C_EXPORT int TVMFFIFunctionGetGlobal(const TVMFFIByteArray* name, TVMFFIObjectHandle* out) {
  auto lock = Acquire(Mutex::kFunctions);
  auto found = Immortal<FunctionTable>().find(impl::View(*name));
  *out = found == Immortal<FunctionTable>().end() ? nullptr
                                                  : impl::Detach(Function(found->second->function));
  return 0;
}

TVM_FFI_C_EXPORT int TVMFFIFunctionSetGlobalFromMethodInfo(const TVMFFIMethodInfo* function,
                                                           int replace) {
  TVM_FFI_SAFE_CALL_BEGIN();
  SetGlobal(*function, replace != 0);
  TVM_FFI_SAFE_CALL_END();
}

TVM_FFI_C_EXPORT int TVMFFIFunctionSetGlobal(const TVMFFIByteArray* name,
                                             TVMFFIObjectHandle function, int replace) {
  TVMFFIMethodInfo record{
      *name, {}, {}, 0, impl::ObjectValue(static_cast<TVMFFIObject*>(function))};
  return TVMFFIFunctionSetGlobalFromMethodInfo(&record, replace);
}

}  // namespace tvm::ffi::runtime
