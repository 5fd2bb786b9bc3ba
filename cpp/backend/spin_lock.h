#ifndef TVM_FFI_BACKEND_SPIN_LOCK_H_
#define TVM_FFI_BACKEND_SPIN_LOCK_H_

#include <atomic>
#include <thread>

namespace tvm::ffi::backend {

// For short sections that are hardly ever contended: one atomic step, where a mutex takes two.
class SpinLock {
 public:
  void lock() {
    while (locked_.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
  }
  void unlock() { locked_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> locked_{false};
};

}  // namespace tvm::ffi::backend

#endif  // TVM_FFI_BACKEND_SPIN_LOCK_H_
