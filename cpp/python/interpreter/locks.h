// What guards native objects on free-threaded CPython. With a GIL, all of these are empty.
//
// They are critical sections, which a thread lets go whenever it blocks, as it does the GIL. Many
// wrappers can refer to one native object, so its lock is chosen by its address. A read takes that
// lock. A write takes the process's lock too, so whoever holds that one may read any object.
#ifndef TVM_FFI_PYTHON_INTERPRETER_LOCKS_H_
#define TVM_FFI_PYTHON_INTERPRETER_LOCKS_H_

#include "interpreter/state.h"

namespace tvm::ffi::python {

HOT nb::handle LockOf(const TVMFFIObject* object) {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  uint64_t hash = reinterpret_cast<uintptr_t>(object) * kGoldenRatio;
  return state.locks.objects[(hash >> 32) % std::size(state.locks.objects)];
}

struct ProcessLock : nb::ft_object_guard {
  HOT ProcessLock() : ft_object_guard(state.locks.process) {}
};

struct ReadLock : nb::ft_object_guard {
  HOT explicit ReadLock(const TVMFFIObject* object) : ft_object_guard(LockOf(object)) {}
};

struct WriteLock : nb::ft_object2_guard {
  HOT explicit WriteLock(const TVMFFIObject* object)
      : ft_object2_guard(state.locks.process, LockOf(object)) {}
};

inline void InitLocks() {
  // Any object will do. These are large enough not to share a cache line.
  auto make = [] { return Steal(PyBytes_FromStringAndSize(nullptr, 128)).release(); };
  state.locks.process = make();
  for (nb::handle& lock : state.locks.objects) lock = make();
}

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_INTERPRETER_LOCKS_H_
