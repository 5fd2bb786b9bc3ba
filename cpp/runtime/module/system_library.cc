// The symbols of kernels that are linked into the program, seen as a library.
#include <tvm/ffi/extra/c_env_api.h>

#include <map>

#include "module/library.h"
#include "platform/export.h"
#include "platform/locks.h"

namespace tvm::ffi::runtime {
namespace {

struct SystemSymbols : std::map<std::string, void*> {};

class PrefixedSymbols final : public Library {
 public:
  explicit PrefixedSymbols(std::string prefix) : prefix_(std::move(prefix)) {}

  void* Find(std::string_view kind, std::string_view name) const final {
    auto lock = Acquire(Mutex::kModules);
    const SystemSymbols& symbols = Immortal<SystemSymbols>();
    auto found = symbols.find(impl::Join({kind, prefix_, name}));
    if (found == symbols.end()) found = symbols.find(impl::Join({kind, name}));
    return found == symbols.end() ? nullptr : found->second;
  }

  std::vector<std::string> SymbolNames() const final {
    std::string start = symbol::tvm_ffi_symbol_prefix + prefix_;
    std::vector<std::string> names;
    auto lock = Acquire(Mutex::kModules);
    for (const auto& [name, address] : Immortal<SystemSymbols>()) {
      if (name.rfind(start, 0) == 0)
        names.push_back(symbol::tvm_ffi_symbol_prefix + name.substr(start.size()));
    }
    return names;
  }

 private:
  std::string prefix_;
};

}  // namespace

Module SystemLibrary(const String& prefix) {
  auto& modules = Immortal<std::map<std::string, Module>>();
  auto lock = Acquire(Mutex::kModules);
  if (auto found = modules.find(prefix); found != modules.end()) return found->second;
  lock.unlock();
  Module made = MakeLibraryModule(std::make_unique<PrefixedSymbols>(prefix));
  lock.lock();
  Module first = modules.try_emplace(prefix, made).first->second;
  lock.unlock();
  return first;
}

TVM_FFI_C_EXPORT int TVMFFIEnvModRegisterSystemLibSymbol(const char* name, void* address) {
  TVM_FFI_SAFE_CALL_BEGIN();
  auto lock = Acquire(Mutex::kModules);
  Immortal<SystemSymbols>()[name] = address;
  TVM_FFI_SAFE_CALL_END();
}

}  // namespace tvm::ffi::runtime
