#include <pthread.h>
#include <tvm/runtime/c_backend_api.h>

#include <algorithm>
#include <mutex>
#include <thread>
#include <vector>

#include "gate.h"
#include "status.h"

namespace tvm::ffi::backend {
namespace {

// The handles whose function is running now. The mark is kept out of the handle, so that the child
// of a fork can start again what another thread had begun.
class Running {
 public:
  static Running& Get() { return *instance_; }

  // Waits until no other thread runs the handle's function.
  void Enter(void** handle) {
    gate_.Wait([&] {
      std::lock_guard lock(mutex_);
      auto entry = Find(handle);
      if (entry == entries_.end()) {
        entries_.push_back({handle, std::this_thread::get_id()});
        return true;
      }
      if (entry->thread == std::this_thread::get_id()) {
        TVM_FFI_THROW(RuntimeError) << "TVMBackendRunOnce was called from its own function";
      }
      return false;
    });
  }

  void Leave(void** handle) {
    {
      std::lock_guard lock(mutex_);
      entries_.erase(Find(handle));
    }
    gate_.Notify();
  }

 private:
  struct Entry {
    void** handle;
    std::thread::id thread;
  };

  Running() {
    pthread_atfork([] { Get().mutex_.lock(); }, [] { Get().mutex_.unlock(); },
                   [] { Get().ResumeInChild(); });
  }

  std::vector<Entry>::iterator Find(void** handle) {
    return std::find_if(entries_.begin(), entries_.end(),
                        [&](const Entry& entry) { return entry.handle == handle; });
  }

  void ResumeInChild() {
    auto is_gone = [](const Entry& entry) { return entry.thread != std::this_thread::get_id(); };
    entries_.erase(std::remove_if(entries_.begin(), entries_.end(), is_gone), entries_.end());
    mutex_.unlock();
  }

  // Never destroyed: a kernel may still be running at exit.
  static Running* const instance_;

  std::mutex mutex_;
  std::vector<Entry> entries_;
  Gate gate_;
};

Running* const Running::instance_ = new Running;

bool IsDone(void** handle) { return __atomic_load_n(handle, __ATOMIC_ACQUIRE) != nullptr; }

int RunFirst(void** handle, int (*f)(void*), void* data) {
  Running::Get().Enter(handle);
  int status = IsDone(handle) ? 0 : StatusOf([&] { return f(data); });
  // The function may have stored a value of its own.
  if (status == 0 && !IsDone(handle)) __atomic_store_n(handle, handle, __ATOMIC_RELEASE);
  Running::Get().Leave(handle);
  return status == 0 ? 0 : Raise(TakeError("A run-once function failed without raising an error"));
}

}  // namespace
}  // namespace tvm::ffi::backend

using namespace tvm::ffi::backend;

int TVMBackendRunOnce(void** handle, int (*f)(void*), void* data, int /*nbytes*/) {
  if (!handle || !f) return Refuse("TVMBackendRunOnce needs a handle and a function");
  return IsDone(handle) ? 0 : StatusOf([&] { return RunFirst(handle, f, data); });
}
