#include "module/loader.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "core/function_table.h"
#include "core/load_scope.h"
#include "platform/dynamic_library.h"
#include "platform/elf.h"
#include "platform/locks.h"

namespace tvm::ffi::runtime {
namespace {

// What a library's static initialisers did. They run once, so each later load repeats this.
struct FirstLoad {
  std::optional<Error> failure;
  std::vector<Registration> functions;
};

using FirstLoads = std::map<void*, FirstLoad>;

// Returns the library's first load, which is `load` itself if the initialisers ran in it.
FirstLoad Remember(void* handle, LoadScope& load) {
  if (load.failure) std::for_each(load.functions.rbegin(), load.functions.rend(), Undo);
  for (Registration& function : load.functions) function.replaced.reset();
  auto lock = Acquire(Mutex::kModules);
  FirstLoad& first = Immortal<FirstLoads>()[handle];
  if (load.failure) {
    first.failure = load.failure;
  } else if (!load.functions.empty()) {
    first.functions = std::move(load.functions);
  }
  return first;
}

class SharedLibrary final : public Library {
 public:
  explicit SharedLibrary(void* handle) : handle_(handle) {}

  void* Find(std::string_view kind, std::string_view name) const final {
    return FindSymbol(handle_, impl::Join({kind, name}).c_str());
  }
  std::vector<std::string> SymbolNames() const final { return DefinedSymbols(handle_); }

 private:
  void* handle_;
};

}  // namespace

void* OpenSharedObject(const std::string& path, bool global_symbols,
                       const std::string& build_name) {
  std::error_code no_folder;
  LoadScope load({std::filesystem::absolute(path, no_folder).lexically_normal(), build_name});
  auto [handle, problem] = OpenDynamicLibrary(path, global_symbols);
  if (handle == nullptr) {
    impl::Throw("RuntimeError", {"Failed to load dynamic shared library ", path, ": ", problem});
  }
  if (UsesLayoutsOf0113(handle)) {
    DeferToLoader(impl::MakeError(
        "RuntimeError", {"The library was built with the headers of apache-tvm-ffi 0.1.13, whose "
                         "layouts no other version shares. Build it again with another version"}));
  }
  if (std::string old = OutdatedDependency(handle, !build_name.empty()); !old.empty()) {
    DeferToLoader(impl::MakeError(
        "RuntimeError", {"The library needs ", old,
                         ", but this process has loaded another version "
                         "of that, which the system would use in its place. Restart the process, "
                         "or link that code statically"}));
  }
  auto [failure, functions] = Remember(handle, load);
  if (failure) {
    throw Error(failure->kind(), impl::Join({failure->message(), " (while loading ", path, ")"}),
                failure->backtrace());
  }
  std::for_each(functions.rbegin(), functions.rend(), Reinstate);  // the last of a name counts
  return handle;
}

std::unique_ptr<Library> LoadSharedLibrary(const std::string& path, const std::string& build_name) {
  return std::make_unique<SharedLibrary>(OpenSharedObject(path, false, build_name));
}

}  // namespace tvm::ffi::runtime
