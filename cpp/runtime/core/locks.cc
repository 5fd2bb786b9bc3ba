#include "core/locks.h"

#include <pthread.h>

namespace tvm::ffi::runtime {
namespace {

std::mutex mutexes[static_cast<int>(Guarded::kCount)];

void LockAll() {
  for (std::mutex& mutex : mutexes) mutex.lock();
}

void UnlockAll() {
  for (std::mutex& mutex : mutexes) mutex.unlock();
}

[[maybe_unused]] const int kForkHandlers = pthread_atfork(&LockAll, &UnlockAll, &UnlockAll);

}  // namespace

std::unique_lock<std::mutex> Lock(Guarded what) {
  return std::unique_lock(mutexes[static_cast<int>(what)]);
}

}  // namespace tvm::ffi::runtime
