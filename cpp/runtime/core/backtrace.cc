#include "core/backtrace.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <tvm/ffi/error.h>
#include <unwind.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <unordered_map>

#include "core/export.h"
#include "core/locks.h"
#include "core/symbolizer.h"

namespace tvm::ffi::runtime {
namespace {

// What one return address adds to a backtrace. Kept, so that only the first error at a place is
// slow.
struct Frame {
  std::vector<std::string> lines;  // innermost first; empty strings for frames that are left out
  const void* library;
  bool in_interpreter;
};

struct Cache {
  std::unordered_map<uintptr_t, Frame> frames;
  std::set<const void*> boundaries;
};

bool StartsWithAny(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::any_of(starts.begin(), starts.end(),
                     [&](std::string_view start) { return text.substr(0, start.size()) == start; });
}

// The machinery between a caller and the function that it calls.
bool IsPlumbing(const CodePlace& place) {
  std::string_view name = place.symbol;
  if (StartsWithAny(name, {"_Z"}))
    name.remove_prefix(std::min(name.find_first_not_of("_ZNK"), name.size()));
  return name.empty() || place.file.find("include/tvm/ffi/") != std::string::npos ||
         StartsWithAny(name,
                       {"3tvm3ffi4impl", "3tvm3ffi6detail", "3tvm3ffi7details", "3tvm3ffi8Function",
                        "3tvm3ffi11FunctionObj", "3tvm3ffi13TypedFunction", "St17_Function_handler",
                        "St8function", "TVMFFI", "__libc_start"});
}

void AppendLine(std::string& text, const char* file, int line, const char* function) {
  impl::Append(text,
               {"  File \"", file, "\", line ", std::to_string(line), ", in ", function, "\n"});
}

Frame Describe(uintptr_t address) {
  CodeAddress code = Symbolize(address);
  Frame frame{{}, code.library, false};
  for (const CodePlace& place : code.places) {
    frame.in_interpreter |=
        StartsWithAny(place.symbol, {"_Py", "PyObject_", "PyEval_", "ffi_call"});
    std::string& line = frame.lines.emplace_back();
    if (IsPlumbing(place)) continue;
    const char* symbol = place.symbol.c_str();
    impl::Allocation readable{StartsWithAny(symbol, {"_Z"})
                                  ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr)
                                  : nullptr};
    AppendLine(line, place.file.c_str(), place.line,
               readable.memory ? static_cast<char*>(readable.memory) : symbol);
  }
  return frame;
}

// Also says whether the frame belongs to a boundary library.
std::pair<const Frame*, bool> FindFrame(uintptr_t address) {
  Cache& cache = Immortal<Cache>();
  auto lock = Lock(Guarded::kBacktraces);
  auto found = cache.frames.find(address);
  if (found == cache.frames.end()) {
    lock.unlock();
    Frame frame = Describe(address);
    lock.lock();
    found = cache.frames.emplace(address, std::move(frame)).first;
  }
  return {&found->second, cache.boundaries.count(found->second.library) != 0};
}

struct Walk {
  std::string& text;
  uintptr_t start;  // the return address into the caller; frames before it are this file's
  bool skip_first;  // the caller described its own frame
  bool cross_boundary;
  long remaining;
  bool left_binding = false;  // a walk from a callback starts inside the binding
};

_Unwind_Reason_Code AddFrame(_Unwind_Context* context, void* data) {
  Walk& walk = *static_cast<Walk*>(data);
  uintptr_t address = _Unwind_GetIP(context);
  if (walk.start != 0 && address != walk.start) return _URC_NO_REASON;
  walk.start = 0;
  if (address == 0) return _URC_END_OF_STACK;

  auto [frame, is_boundary] = FindFrame(address - 1);  // within the call, not after it
  if (frame->in_interpreter || (is_boundary && walk.left_binding && !walk.cross_boundary))
    return _URC_END_OF_STACK;
  walk.left_binding |= !is_boundary;
  for (size_t i = std::exchange(walk.skip_first, false); !is_boundary && i < frame->lines.size();
       ++i) {
    if (frame->lines[i].empty()) continue;
    walk.text += frame->lines[i];
    if (--walk.remaining == 0) return _URC_END_OF_STACK;
  }
  return _URC_NO_REASON;
}

long FrameLimit() {
  const char* setting = std::getenv("TVM_TRACEBACK_LIMIT");
  return setting != nullptr && *setting != '\0' ? std::strtol(setting, nullptr, 10) : 512;
}

struct ThreadText {
  // Exit-time destructors can still raise errors afterwards, and then get a new buffer.
  ~ThreadText() { delete __atomic_exchange_n(&buffer, nullptr, __ATOMIC_RELAXED); }
  std::string* buffer = nullptr;
  TVMFFIByteArray span{};
};

thread_local ThreadText latest;

}  // namespace

void MarkBacktraceBoundary(const void* address) {
  Dl_info info;
  if (dladdr(address, &info) == 0)
    impl::Throw("ValueError", {"The address is in no loaded library"});
  auto lock = Lock(Guarded::kBacktraces);
  Immortal<Cache>().boundaries.insert(info.dli_fbase);
}

TVM_FFI_C_EXPORT const TVMFFIByteArray* TVMFFIBacktrace(const char* file, int line,
                                                        const char* function, int cross_boundary) {
  ThreadText& own = latest;
  if (own.buffer == nullptr) own.buffer = new std::string();
  bool described = file != nullptr && function != nullptr;
  Walk walk{*own.buffer, reinterpret_cast<uintptr_t>(__builtin_return_address(0)), described,
            cross_boundary != 0, FrameLimit()};
  walk.text.clear();
  if (described && walk.remaining-- > 0) AppendLine(walk.text, file, line, function);
  if (walk.remaining > 0) _Unwind_Backtrace(&AddFrame, &walk);
  own.span = impl::Span(walk.text);
  return &own.span;
}

}  // namespace tvm::ffi::runtime
