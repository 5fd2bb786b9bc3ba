#include "module/imports.h"

#include <tvm/ffi/extra/c_env_api.h>

#include <unordered_set>

#include "platform/export.h"
#include "platform/locks.h"

namespace tvm::ffi {
namespace {

using runtime::Acquire;
using runtime::Mutex;

// Every module that `root` imports, directly or not: depth first, each once. Needs the lock.
std::vector<Module> AllImports(const ModuleObj* root) {
  std::vector<Module> found;
  std::unordered_set<const ModuleObj*> seen;
  std::vector<const ModuleObj*> pending{root};
  while (!pending.empty()) {
    const ModuleObj* module = pending.back();
    pending.pop_back();
    if (module == nullptr || !seen.insert(module).second) continue;
    if (module != root) found.push_back(impl::Wrap<Module>(impl::Share(impl::Header(module))));
    const Array<Any>& imports = module->imports();
    for (size_t i = imports.size(); i-- > 0;) pending.push_back(imports[i].as<ModuleObj>());
  }
  return found;
}

// The first answer that is not empty.
template <typename Answer>
Answer AskImports(ModuleObj* root, Answer (ModuleObj::*ask)(const String&), const String& name) {
  auto lock = Acquire(Mutex::kModules);
  std::vector<Module> imports = AllImports(root);
  lock.unlock();
  for (const Module& module : imports) {
    if (Answer answer = (module.get()->*ask)(name)) return answer;
  }
  return {};
}

template <typename Answer>
Answer Ask(ModuleObj* root, Answer (ModuleObj::*ask)(const String&), const String& name,
           bool also_imports) {
  Answer answer = (root->*ask)(name);
  return answer || !also_imports ? answer : AskImports(root, ask, name);
}

// Lends the function that `cache` holds under `name`, after storing `function` if it holds none.
TVMFFIObject* Cached(Map<String, Function>& cache, const String& name,
                     const Optional<Function>& function) {
  auto lock = Acquire(Mutex::kModules);
  if (function && cache.count(name) == 0) cache.Set(name, *function);
  auto found = cache.find(name);
  return found == cache.end() ? nullptr : impl::Header(found->second);
}

}  // namespace

void ModuleObj::ImportModule(const Module& imported) {
  auto lock = Acquire(Mutex::kModules);
  std::vector<Module> reachable = AllImports(imported.get());
  reachable.push_back(imported);
  bool cyclic = std::any_of(reachable.begin(), reachable.end(),
                            [&](const Module& module) { return module.get() == this; });
  if (!cyclic) imports_.push_back(imported);
  lock.unlock();
  if (cyclic)
    impl::Throw("RuntimeError",
                {"Cyclic dependency detected during import: the module would import itself"});
}

void ModuleObj::ClearImports() {
  Array<Any> dropped;
  auto lock = Acquire(Mutex::kModules);
  std::swap(imports_, dropped);
}

Optional<Function> ModuleObj::GetFunction(const String& name, bool also_imports) {
  return Ask<Optional<Function>>(this, &ModuleObj::GetFunction, name, also_imports);
}

bool ModuleObj::ImplementsFunction(const String& name, bool also_imports) {
  return Ask<bool>(this, &ModuleObj::ImplementsFunction, name, also_imports);
}

Optional<String> ModuleObj::GetFunctionDoc(const String& name, bool also_imports) {
  return Ask<Optional<String>>(this, &ModuleObj::GetFunctionDoc, name, also_imports);
}

Optional<String> ModuleObj::GetFunctionMetadata(const String& name, bool also_imports) {
  return Ask<Optional<String>>(this, &ModuleObj::GetFunctionMetadata, name, also_imports);
}

// The context is the address of the C++ object, not its handle. Null searches the globals alone.
TVM_FFI_C_EXPORT int TVMFFIEnvModLookupFromImports(TVMFFIObjectHandle context, const char* name,
                                                   TVMFFIObjectHandle* borrowed) {
  TVM_FFI_SAFE_CALL_BEGIN();
  auto* module = static_cast<ModuleObj*>(context);
  auto& cache = module != nullptr ? ModuleObj::InternalUnsafe::LookupCache(module)
                                  : runtime::Immortal<Map<String, Function>>();
  String key(name);
  if ((*borrowed = Cached(cache, key, std::nullopt)) != nullptr) return 0;
  auto function = AskImports<Optional<Function>>(module, &ModuleObj::GetFunction, key);
  if (!function) function = Function::GetGlobal(key);
  if (!function) {
    impl::Throw("RuntimeError", {"Cannot find function ", name,
                                 ": no imported module has it, and it is no global function"});
  }
  *borrowed = Cached(cache, key, function);
  TVM_FFI_SAFE_CALL_END();
}

}  // namespace tvm::ffi
