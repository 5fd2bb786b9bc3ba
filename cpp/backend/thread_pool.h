#ifndef TVM_FFI_BACKEND_THREAD_POOL_H_
#define TVM_FFI_BACKEND_THREAD_POOL_H_

#include <atomic>
#include <cstdint>
#include <vector>

#include "gate.h"
#include "platform/threads.h"

namespace tvm::ffi::backend {

constexpr int kMaxThreads = 1024;

// Work that its owner can finish alone, and that any number of other threads may join.
class Job {
 public:
  // Returns when nothing is left to start.
  virtual void Help() noexcept = 0;

 protected:
  ~Job() = default;
};

// The process's persistent threads. A job takes only those that are idle and never queues, so
// nested and concurrent jobs cannot wait for each other.
class ThreadPool {
 public:
  // Starts the pool on first use, and again after a fork. Throws if TVM_NUM_THREADS is invalid.
  static ThreadPool& Get();

  // Counts the thread that owns a job.
  int size() const { return static_cast<int>(workers_.size()) + 1; }

  // Offers the job to at most `wanted` idle threads, and returns how many will come.
  int Offer(Job* job, int wanted);

  // Withdraws the offers that were not taken up, and waits for the threads that did take one.
  void Withdraw(Job* job);

 private:
  // A worker's state is one of these, a job's address if offered, or that plus kBusy if taken up.
  static constexpr uintptr_t kIdle = 0, kBusy = 1;

  struct alignas(64) Worker {
    // Busy with no job until its thread has started.
    std::atomic<uintptr_t> state{kBusy};
    Gate offered, finished;
  };

  ThreadPool();
  void Start();
  void Serve(Worker& worker);

  runtime::Processors processors_;
  std::vector<Worker> workers_;
};

}  // namespace tvm::ffi::backend

#endif  // TVM_FFI_BACKEND_THREAD_POOL_H_
