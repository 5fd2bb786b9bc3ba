// Parallel launches and their barrier.
#include <tvm/runtime/c_backend_api.h>

#include <algorithm>
#include <atomic>
#include <system_error>
#include <thread>
#include <vector>

#include "gate.h"
#include "status.h"
#include "thread_pool.h"

namespace tvm::ffi::backend {
namespace {

// Lives on the launching thread's stack. Tasks go to whichever thread asks first, so a launch never
// waits for a worker that is asleep or descheduled, unless a barrier needs it.
class alignas(64) Launch final : public Job {
 public:
  Launch(FTVMParallelLambda task, void* data, int count)
      : task_(task), data_(data), env_{this, count}, tally_(count) {}

  int Run(ThreadPool& pool) {
    int helpers = pool.Offer(this, count() - 1);
    threadless_ = count() - 1 - helpers;
    RunTask(0);
    Help();
    if (helpers > 0) pool.Withdraw(this);
    for (std::thread& thread : extra_threads_) thread.join();
    return error_ ? Raise(error_) : 0;
  }

  void Help() noexcept override {
    for (int id; (id = Claim()) < count();) RunTask(id);
  }

  int Barrier() {
    if (std::this_thread::get_id() == owner_ && threadless_ > 0) GiveEveryTaskAThread();
    uint32_t phase = phase_;
    Count(kWaiting - 1);
    gate_.Wait([&] { return phase_ != phase; });
    if (!error_) return 0;
    TVMFFIErrorSetRaised(error_);
    return -1;
  }

 private:
  static constexpr uint64_t kWaiting = uint64_t{1} << 32;

  int count() const { return env_.num_task; }

  // Returns count() if no task is left.
  int Claim() {
    uint32_t limit = count();
    return next_ < limit ? std::min(next_++, limit) : limit;
  }

  void RunTask(int id) {
    if (StatusOf([&] { return task_(id, &env_, data_); }) != 0) Fail();
    Count(-1);
  }

  // Keeps the thread's raised error if it is the launch's first.
  void Fail() {
    TVMFFIObjectHandle error = TakeError("A parallel task failed without raising an error");
    TVMFFIObjectHandle none = nullptr;
    if (!error_.compare_exchange_strong(none, error)) TVMFFIObjectDecRef(error);
  }

  // Notes that a task waits or has ended, and opens the barrier if no other is still on its way.
  void Count(uint64_t change) {
    uint64_t tally = tally_ += change;
    if (tally % kWaiting != 0 || tally == 0) return;
    tally_.store(tally / kWaiting, std::memory_order_relaxed);
    ++phase_;
    gate_.Notify();
  }

  // A barrier needs all tasks alive at once. The owner keeps claiming tasks, so while any is left
  // it is bound to come here itself.
  void GiveEveryTaskAThread() {
    int64_t needed = std::min<int64_t>(threadless_, int64_t{count()} - next_);
    threadless_ = 0;
    if (StatusOf([&] { return StartThreads(needed); }) == 0) return;
    Fail();
    int64_t cancelled = int64_t{count()} - next_.exchange(count());
    if (cancelled > 0) Count(-cancelled);
  }

  int StartThreads(int64_t needed) try {
    if (count() > kMaxThreads) {
      TVM_FFI_THROW(ValueError) << "A launch that uses a barrier can have at most " << kMaxThreads
                                << " tasks, not " << count();
    }
    for (int64_t i = 0; i < needed; ++i) extra_threads_.emplace_back([this] { Help(); });
    return 0;
  } catch (const std::system_error& error) {
    TVM_FFI_THROW(RuntimeError) << "Cannot start a thread for each of the " << count()
                                << " tasks at a barrier: " << error.what();
    return -1;
  }

  // All that a helper touches shares one cache line.
  const FTVMParallelLambda task_;
  void* const data_;
  TVMParallelGroupEnv env_;
  // The high half counts the tasks that wait at the barrier, the low half those yet to come or end.
  std::atomic<uint64_t> tally_;
  std::atomic<uint32_t> next_{1};
  std::atomic<uint32_t> phase_{0};
  Gate gate_;

  std::atomic<TVMFFIObjectHandle> error_{nullptr};
  const std::thread::id owner_ = std::this_thread::get_id();

  // Only the owner uses these.
  int threadless_ = 0;
  std::vector<std::thread> extra_threads_;
};

}  // namespace
}  // namespace tvm::ffi::backend

using namespace tvm::ffi::backend;

int TVMBackendParallelLaunch(FTVMParallelLambda f, void* data, int num_task) {
  if (!f) return Refuse("TVMBackendParallelLaunch needs a task function");
  if (num_task < 0) return Refuse("The number of parallel tasks cannot be negative");
  return StatusOf([&] {
    ThreadPool& pool = ThreadPool::Get();
    return Launch(f, data, num_task == 0 ? pool.size() : num_task).Run(pool);
  });
}

int TVMBackendParallelBarrier(int /*task_id*/, TVMParallelGroupEnv* env) {
  if (!env || !env->sync_handle) {
    return Refuse("TVMBackendParallelBarrier needs the environment that its task was given");
  }
  return static_cast<Launch*>(env->sync_handle)->Barrier();
}
