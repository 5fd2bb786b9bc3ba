// Pointer variables in a compiled library through which it reaches the services that it needs.
#include <tvm/ffi/extra/c_env_api.h>

#include <map>

#include "module/loader.h"
#include "platform/dynamic_library.h"
#include "platform/export.h"
#include "platform/locks.h"

namespace tvm::ffi {
namespace runtime {
namespace {

struct ContextSymbols : std::map<std::string, void*> {};

ContextSymbols Registered() {
  auto lock = Acquire(Mutex::kModules);
  return Immortal<ContextSymbols>();
}

// What fills `__<name>` when nobody has registered anything for it.
constexpr const char* kDefaults[] = {"TVMFFIFunctionCall",
                                     "TVMFFIErrorSetRaisedFromCStr",
                                     "TVMFFIEnvModLookupFromImports",
                                     "TVMFFIHandleInitOnce",
                                     "TVMBackendGetFuncFromEnv",
                                     "TVMBackendRegisterSystemLibSymbol",
                                     "TVMBackendAllocWorkspace",
                                     "TVMBackendFreeWorkspace",
                                     "TVMBackendParallelLaunch",
                                     "TVMBackendParallelBarrier",
                                     "TVMBackendRunOnce"};

// The backend is opened locally, so that it never stands in for Apache TVM's own symbols.
void* FindDefault(std::string_view name) {
  if (name.rfind("TVMBackend", 0) != 0) return FindSymbol(RuntimeHandle(), name.data());
  return FindSymbol(OpenSharedObject(PathBesideRuntime("tvm_ffi_backend"), false), name.data());
}

}  // namespace

void FillContextSymbols(const Library& library) {
  ContextSymbols symbols = Registered();
  for (const char* name : kDefaults) {
    std::string variable = impl::Join({"__", name});
    if (symbols.count(variable) == 0 && library.Find("", variable) != nullptr) {
      symbols[variable] = FindDefault(name);
    }
  }
  for (const auto& [variable, address] : symbols) {
    // A library that is loaded again may be running, so an unchanged variable is not written.
    auto* slot = static_cast<void**>(library.Find("", variable));
    if (slot != nullptr && *slot != address) *slot = address;
  }
}

TVM_FFI_C_EXPORT int TVMFFIEnvModRegisterContextSymbol(const char* name, void* address) {
  TVM_FFI_SAFE_CALL_BEGIN();
  auto lock = Acquire(Mutex::kModules);
  Immortal<ContextSymbols>()[name] = address;
  TVM_FFI_SAFE_CALL_END();
}

}  // namespace runtime

void Module::VisitContextSymbols(const TypedFunction<void(String, void*)>& visit) {
  for (const auto& [name, address] : runtime::Registered()) visit(name, address);
}

}  // namespace tvm::ffi
