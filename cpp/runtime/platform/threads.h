// What the backend needs of threads and processors beyond the standard library.
#ifndef TVM_FFI_RUNTIME_PLATFORM_THREADS_H_
#define TVM_FFI_RUNTIME_PLATFORM_THREADS_H_

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdint>
#include <thread>

namespace tvm::ffi::runtime {

// Sleeps unless `word` has changed from `seen`. It may also wake for no reason.
inline void SleepOn(std::atomic<uint32_t>& word, uint32_t seen) {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, seen, nullptr);
}

inline void WakeAll(std::atomic<uint32_t>& word) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

// Tells the processor that this thread is waiting in a loop.
inline void PauseBriefly() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

inline void NameThisThread(const char* name) { pthread_setname_np(pthread_self(), name); }

// The processors that the main thread may run on. The calling one may be pinned to fewer.
class Processors {
 public:
  Processors() {
    if (sched_getaffinity(getpid(), sizeof set_, &set_) != 0) CPU_ZERO(&set_);
  }

  // The set cannot be read on a machine with more processors than it holds.
  int count() const {
    int known = CPU_COUNT(&set_);
    return known != 0 ? known : static_cast<int>(std::thread::hardware_concurrency());
  }

  void RunThisThreadOnAll() const { sched_setaffinity(0, sizeof set_, &set_); }

 private:
  cpu_set_t set_;
};

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_PLATFORM_THREADS_H_
