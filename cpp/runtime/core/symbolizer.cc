#include "core/symbolizer.h"

#include <dlfcn.h>
#include <link.h>

#include <map>

#include "core/locks.h"

#ifdef TVM_FFI_HAS_LIBBACKTRACE
#include <backtrace.h>

// libbacktrace reads every loaded library once, at its first use. That takes seconds beside torch
// and misses whatever is loaded later. So each library gets a state of its own, and the linker
// routes libbacktrace's search through this filter to show it that library alone.
namespace {

thread_local const link_map* only_library = nullptr;

using Visitor = int (*)(dl_phdr_info*, size_t, void*);

}  // namespace

extern "C" int __real_dl_iterate_phdr(Visitor visit, void* context);

extern "C" int __wrap_dl_iterate_phdr(Visitor visit, void* context) {
  if (only_library == nullptr) return __real_dl_iterate_phdr(visit, context);
  std::pair<Visitor, void*> inner{visit, context};
  return __real_dl_iterate_phdr(
      [](dl_phdr_info* library, size_t size, void* data) {
        auto [call, argument] = *static_cast<std::pair<Visitor, void*>*>(data);
        return library->dlpi_addr == only_library->l_addr ? call(library, size, argument) : 0;
      },
      &inner);
}
#endif

namespace tvm::ffi::runtime {
namespace {

#ifdef TVM_FFI_HAS_LIBBACKTRACE
using Places = std::vector<CodePlace>;

void IgnoreError(void*, const char*, int) {}

int AddPlace(void* places, uintptr_t, const char* file, int line, const char* symbol) {
  if (file != nullptr) static_cast<Places*>(places)->push_back({file, line, symbol ? symbol : ""});
  return 0;
}

void NameOutermost(void* places, uintptr_t, const char* symbol, uintptr_t, uintptr_t) {
  if (symbol != nullptr) static_cast<Places*>(places)->back().symbol = symbol;
}

// Improves on the one place that the dynamic symbols gave.
void ReadDebugInfo(uintptr_t address, const link_map* library, Places& places) {
  using States = std::map<std::pair<uintptr_t, std::string>, backtrace_state*>;
  auto lock = Lock(Guarded::kBacktraces);
  auto& [key, state] = *Immortal<States>().try_emplace({library->l_addr, library->l_name}).first;
  if (state == nullptr) state = backtrace_create_state(nullptr, false, &IgnoreError, nullptr);
  if (state == nullptr) return;

  only_library = library;
  Places inlined;
  backtrace_pcinfo(state, address, &AddPlace, &IgnoreError, &inlined);
  if (!inlined.empty()) places = std::move(inlined);
  backtrace_syminfo(state, address, &NameOutermost, &IgnoreError, &places);
  only_library = nullptr;
}
#else
void ReadDebugInfo(uintptr_t, const link_map*, std::vector<CodePlace>&) {}
#endif

}  // namespace

CodeAddress Symbolize(uintptr_t address) {
  Dl_info info;
  void* library = nullptr;
  if (dladdr1(reinterpret_cast<void*>(address), &info, &library, RTLD_DL_LINKMAP) == 0) return {};
  CodeAddress found{info.dli_fbase, {{info.dli_fname, 0, info.dli_sname ? info.dli_sname : ""}}};
  ReadDebugInfo(address, static_cast<link_map*>(library), found.places);
  return found;
}

}  // namespace tvm::ffi::runtime
