#include "platform/symbolizer.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>

#include "platform/locks.h"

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
  auto lock = Acquire(Mutex::kBacktraces);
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

bool StartsWithAny(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::any_of(starts.begin(), starts.end(),
                     [&](std::string_view start) { return text.substr(0, start.size()) == start; });
}

}  // namespace

void ForEachReturnAddress(std::function<bool(uintptr_t)> visit) {
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        uintptr_t address = _Unwind_GetIP(context);
        bool more = address != 0 && (*static_cast<decltype(visit)*>(data))(address);
        return more ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &visit);
}

std::string CodePlace::Function() const {
  if (!StartsWithAny(symbol, {"_Z"})) return symbol;
  std::unique_ptr<char, void (*)(void*)> readable(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
  return readable ? readable.get() : symbol;
}

// By the mangled name, since the readable one of a template starts with its result type.
bool CodePlace::IsPlumbing() const {
  std::string_view name = symbol;
  if (StartsWithAny(name, {"_Z"}))
    name.remove_prefix(std::min(name.find_first_not_of("_ZNK"), name.size()));
  return name.empty() || file.find("include/tvm/ffi/") != std::string::npos ||
         StartsWithAny(name,
                       {"3tvm3ffi4impl", "3tvm3ffi6detail", "3tvm3ffi7details", "3tvm3ffi8Function",
                        "3tvm3ffi11FunctionObj", "3tvm3ffi13TypedFunction", "St17_Function_handler",
                        "St8function", "TVMFFI", "__libc_start"});
}

bool CodePlace::IsInInterpreter() const {
  return StartsWithAny(symbol, {"_Py", "PyObject_", "PyEval_", "ffi_call"});
}

CodeAddress Symbolize(uintptr_t address) {
  Dl_info info;
  void* library = nullptr;
  if (dladdr1(reinterpret_cast<void*>(address), &info, &library, RTLD_DL_LINKMAP) == 0) return {};
  CodeAddress found{info.dli_fbase, {{info.dli_fname, 0, info.dli_sname ? info.dli_sname : ""}}};
  ReadDebugInfo(address, static_cast<link_map*>(library), found.places);
  return found;
}

}  // namespace tvm::ffi::runtime
