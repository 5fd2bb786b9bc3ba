// What guards native objects on free-threaded CPython. With a GIL, all of these are empty.
//
// They are critical sections, which a thread lets go whenever it blocks, as it does the GIL. Many
// wrappers can refer to one native object, so its lock is chosen by its address.
//
// Reads and writes take their object's lock. A walk, such as a structural hash, reads any object
// that it can reach and locks none of them. So it takes the process's lock, and has writers take
// that too until no walk has run for a while.
#ifndef TVM_FFI_PYTHON_INTERPRETER_LOCKS_H_
#define TVM_FFI_PYTHON_INTERPRETER_LOCKS_H_

#include <optional>

#include "interpreter/state.h"

namespace tvm::ffi::python {

HOT nb::handle LockOf(const TVMFFIObject* object) {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  uint64_t hash = reinterpret_cast<uintptr_t>(object) * kGoldenRatio;
  return state.locks.objects[(hash >> 32) % std::size(state.locks.objects)];
}

// For this module's own tables. It does not keep writers out.
struct ProcessLock : nb::ft_object_guard {
  HOT ProcessLock() : ft_object_guard(state.locks.process) {}
};

struct ReadLock : nb::ft_object_guard {
  HOT explicit ReadLock(const TVMFFIObject* object) : ft_object_guard(LockOf(object)) {}
};

#ifdef Py_GIL_DISABLED

// No Python code may run between taking this lock and the last change under it: the thread could
// block there, and come back in the middle of a walk.
class WriteLock {
 public:
  HOT explicit WriteLock(const TVMFFIObject* object) : lock_(LockOf(object)) {
    alone_.emplace(lock_);
    if (UNLIKELY(!LoadShared(state.locks.writes_alone))) JoinWalks();
  }

  // Lifts that rule, by taking the process's lock too. The object may change meanwhile.
  void AllowPython();

 private:
  void JoinWalks();

  nb::handle lock_;
  std::optional<nb::ft_object_guard> alone_;
  std::optional<nb::ft_object2_guard> both_;
};

// Keeps every writer out, and the readers of `changed`.
class WalkLock : nb::ft_object2_guard {
 public:
  explicit WalkLock(const TVMFFIObject* changed);
  ~WalkLock() { --state.locks.walks; }
};

void InitLocks();

#else

struct WriteLock {
  explicit WriteLock(const TVMFFIObject*) {}
  void AllowPython() {}
};
using WalkLock = WriteLock;

inline void InitLocks() {}

#endif

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_INTERPRETER_LOCKS_H_
