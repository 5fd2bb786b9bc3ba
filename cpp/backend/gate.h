#ifndef TVM_FFI_BACKEND_GATE_H_
#define TVM_FFI_BACKEND_GATE_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

#include "platform/threads.h"

namespace tvm::ffi::backend {

// A place to wait for a condition: spinning at first, then asleep. Unlike a condition variable it
// costs one load to notify when nobody sleeps, and it survives a fork that takes its waiters away.
class Gate {
 public:
  // `ready` must read sequentially consistent atomics, or take a lock.
  template <typename Condition>
  void Wait(Condition ready) {
    while (!Spin(ready)) {
      uint32_t seen = word_.fetch_or(kSleepers) | kSleepers;
      if (ready()) return;
      runtime::SleepOn(word_, seen);
    }
  }

  // Call it after changing what a waiter's condition reads.
  void Notify() {
    uint32_t seen = word_.load();
    // If the exchange fails, another thread is waking the same sleepers.
    if ((seen & kSleepers) && word_.compare_exchange_strong(seen, seen + 1)) {
      runtime::WakeAll(word_);
    }
  }

 private:
  static constexpr uint32_t kSleepers = 1;
  // Long enough to span the Python code between two kernels, which waking would slow down.
  static constexpr std::chrono::microseconds kSpinTime{300};

  template <typename Condition>
  static bool Spin(Condition ready) {
    if (SpinBriefly(ready)) return true;
    auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    do {
      std::this_thread::yield();
      if (SpinBriefly(ready)) return true;
    } while (std::chrono::steady_clock::now() < deadline);
    return false;
  }

  template <typename Condition>
  static bool SpinBriefly(Condition ready) {
    for (int i = 0; i < 128; ++i) {
      if (ready()) return true;
      runtime::PauseBriefly();
    }
    return false;
  }

  // The low bit says that someone may be asleep. Adding one clears it and counts the wake-up.
  std::atomic<uint32_t> word_{0};
};

}  // namespace tvm::ffi::backend

#endif  // TVM_FFI_BACKEND_GATE_H_
