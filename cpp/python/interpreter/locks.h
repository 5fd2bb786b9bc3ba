// What guards native objects on free-threaded CPython. With a GIL, all of these are empty.
//
// They are critical sections, which a thread lets go whenever it blocks, as it does the GIL. Many
// wrappers can refer to one native object, so its lock is chosen by its address.
#ifndef TVM_FFI_PYTHON_INTERPRETER_LOCKS_H_
#define TVM_FFI_PYTHON_INTERPRETER_LOCKS_H_

#include "interpreter/state.h"

namespace tvm::ffi::python {

HOT nb::handle LockOf(const TVMFFIObject* object) {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  static_assert(std::size(decltype(State::object_locks){}) == 1 << 6);
  return state.object_locks[reinterpret_cast<uintptr_t>(object) * kGoldenRatio >> (64 - 6)];
}

struct ProcessLock : nb::ft_object_guard {
  HOT ProcessLock() : ft_object_guard(state.process_lock) {}
};

struct ReadLock : nb::ft_object_guard {
  HOT explicit ReadLock(const TVMFFIObject* object) : ft_object_guard(LockOf(object)) {}
};

// It includes the ProcessLock, because a function that keeps the GIL may read any object that it
// can reach, and counts on nothing changing meanwhile.
struct WriteLock : nb::ft_object2_guard {
  HOT explicit WriteLock(const TVMFFIObject* object)
      : ft_object2_guard(state.process_lock, LockOf(object)) {}
};

inline void InitLocks() {
  // Any object will do. These are large enough not to share a cache line.
  auto make = [] { return Steal(PyBytes_FromStringAndSize(nullptr, 64)).release(); };
  state.process_lock = make();
  for (nb::handle& lock : state.object_locks) lock = make();
}

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_INTERPRETER_LOCKS_H_
