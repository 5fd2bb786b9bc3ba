#include "core/onlookers.h"

#include <pthread.h>

#include <atomic>

#include "core/signals.h"
#include "platform/locks.h"

namespace tvm::ffi::runtime {
namespace {

std::atomic<bool> has_gil{false};
thread_local bool is_onlooker = false;
// Under Mutex::kCycles.
int onlookers = 0;
bool has_unannounced = false;

void Become(bool onlooker) {
  auto lock = Acquire(Mutex::kCycles);
  is_onlooker = onlooker;
  onlookers += onlooker ? 1 : -1;
}

struct UntilThreadEnds {
  ~UntilThreadEnds() { Become(false); }
};

[[maybe_unused]] const int kForkHandler =
    pthread_atfork(nullptr, nullptr, [] { onlookers = is_onlooker; });

}  // namespace

void TrustTheGil() { has_gil = true; }

void LookOn() {
  if ((has_gil.load(std::memory_order_relaxed) && IsInHost()) || is_onlooker) return;
  Become(true);
  static thread_local UntilThreadEnds leave;
}

void LookOnForGood() {
  auto lock = Acquire(Mutex::kCycles);
  has_unannounced = true;
}

bool OthersLookOn() { return has_unannounced || onlookers != int{is_onlooker}; }

}  // namespace tvm::ffi::runtime
