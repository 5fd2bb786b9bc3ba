// The runtime's locks. A forked child finds them free.
//
// While one is held, nothing may release a value or make a backtrace: the first can wait for the
// GIL and the second for the dynamic loader, and the holder of either may be waiting for this lock.
#ifndef TVM_FFI_RUNTIME_PLATFORM_LOCKS_H_
#define TVM_FFI_RUNTIME_PLATFORM_LOCKS_H_

#include <mutex>

namespace tvm::ffi::runtime {

enum class Mutex { kTypes, kFunctions, kModules, kBacktraces, kCycles, kCount };

[[nodiscard]] std::unique_lock<std::mutex> Acquire(Mutex which);

// State that outlives every exit-time destructor, and exists before any static initialiser needs
// it.
template <typename T>
T& Immortal() {
  static T* const instance = new T();
  return *instance;
}

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_PLATFORM_LOCKS_H_
