#include "core/backtrace.h"

#include <tvm/ffi/error.h>

#include <cstdlib>
#include <set>
#include <unordered_map>

#include "platform/dynamic_library.h"
#include "platform/export.h"
#include "platform/locks.h"
#include "platform/symbolizer.h"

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

void AppendLine(std::string& text, std::string_view file, int line, std::string_view function) {
  impl::Append(text,
               {"  File \"", file, "\", line ", std::to_string(line), ", in ", function, "\n"});
}

Frame Describe(uintptr_t address) {
  CodeAddress code = Symbolize(address);
  Frame frame{{}, code.library, false};
  for (const CodePlace& place : code.places) {
    frame.in_interpreter |= place.IsInInterpreter();
    std::string& line = frame.lines.emplace_back();
    if (!place.IsPlumbing()) AppendLine(line, place.file, place.line, place.Function());
  }
  return frame;
}

// Also says whether the frame belongs to a boundary library.
std::pair<const Frame*, bool> FindFrame(uintptr_t address) {
  Cache& cache = Immortal<Cache>();
  auto lock = Acquire(Mutex::kBacktraces);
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

// Returns whether the walk goes on.
bool AddFrame(Walk& walk, uintptr_t address) try {
  if (walk.start != 0 && address != walk.start) return true;
  walk.start = 0;
  auto [frame, is_boundary] = FindFrame(address - 1);  // within the call, not after it
  if (frame->in_interpreter) return false;
  bool skip_first = std::exchange(walk.skip_first, false);
  if (is_boundary) return !walk.left_binding || walk.cross_boundary;
  walk.left_binding = true;
  for (size_t i = skip_first; i < frame->lines.size(); ++i) {
    if (frame->lines[i].empty()) continue;
    walk.text += frame->lines[i];
    if (--walk.remaining == 0) return false;
  }
  return true;
} catch (const std::bad_alloc&) {
  return false;  // The error matters more than the rest of its backtrace.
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
  const void* library = LibraryAt(address);
  if (library == nullptr) impl::Throw("ValueError", {"The address is in no loaded library"});
  auto lock = Acquire(Mutex::kBacktraces);
  Immortal<Cache>().boundaries.insert(library);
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
  if (walk.remaining > 0) {
    ForEachReturnAddress([&](uintptr_t address) { return AddFrame(walk, address); });
  }
  own.span = impl::Span(walk.text);
  return &own.span;
}

}  // namespace tvm::ffi::runtime
