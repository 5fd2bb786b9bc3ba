#include "platform/locks.h"

#include <pthread.h>

namespace tvm::ffi::runtime {
namespace {

std::mutex mutexes[static_cast<int>(Mutex::kCount)];

void LockAll() {
  for (std::mutex& mutex : mutexes) mutex.lock();
}

void UnlockAll() {
  for (std::mutex& mutex : mutexes) mutex.unlock();
}

[[maybe_unused]] const int kForkHandlers = pthread_atfork(&LockAll, &UnlockAll, &UnlockAll);

}  // namespace

std::unique_lock<std::mutex> Acquire(Mutex which) {
  return std::unique_lock(mutexes[static_cast<int>(which)]);
}

}  // namespace tvm::ffi::runtime
