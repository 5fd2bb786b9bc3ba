#include "interpreter/locks.h"

#ifdef Py_GIL_DISABLED

namespace tvm::ffi::python {

void WriteLock::AllowPython() {
  alone_.reset();
  if (!both_) both_.emplace(state.locks.process, lock_);
}

void WriteLock::JoinWalks() {
  AllowPython();
  // The next walk will have to take each object lock, and this many writes make up for that.
  auto& locks = state.locks;
  if (locks.walks == 0 && ++locks.writes_since_walk >= 4 * std::size(locks.objects)) {
    locks.writers_left = false;
    StoreShared(locks.writes_alone, true);
  }
}

WalkLock::WalkLock(const TVMFFIObject* changed)
    : ft_object2_guard(state.locks.process, LockOf(changed)) {
  auto& locks = state.locks;
  ++locks.walks;
  locks.writes_since_walk = 0;
  if (locks.writers_left) return;
  // Waits for the writes that have begun. A second walk can start meanwhile, and must wait too.
  StoreShared(locks.writes_alone, false);
  for (nb::handle lock : locks.objects) {
    if (!lock.is(LockOf(changed))) nb::ft_object_guard wait(lock);
  }
  locks.writers_left = true;
}

void InitLocks() {
  // Any object will do. These are large enough not to share a cache line.
  auto make = [] { return Steal(PyBytes_FromStringAndSize(nullptr, 128)).release(); };
  state.locks.process = make();
  for (nb::handle& lock : state.locks.objects) lock = make();
}

}  // namespace tvm::ffi::python

#endif
