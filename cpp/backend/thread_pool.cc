#include "thread_pool.h"

#include <pthread.h>
#include <tvm/ffi/error.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <system_error>
#include <thread>

namespace tvm::ffi::backend {
namespace {

// Never destroyed: its threads are detached, and a kernel may still be running at exit.
std::atomic<ThreadPool*> current{nullptr};

// The child of a fork has none of the pool's threads.
[[maybe_unused]] const int fork_hook = pthread_atfork(nullptr, nullptr, [] { current = nullptr; });

// Returns 0 if the variable leaves the number open.
int RequestedThreads() {
  const char* text = std::getenv("TVM_NUM_THREADS");
  if (!text) return 0;
  char* end;
  long count = std::strtol(text, &end, 10);
  if (end[std::strspn(end, " \t\r\n")] != '\0' || count < 0 || count > kMaxThreads) {
    TVM_FFI_THROW(ValueError) << "TVM_NUM_THREADS must be a whole number from 0 to " << kMaxThreads
                              << ", not `" << text << "`";
  }
  return static_cast<int>(count);
}

// The first of the variable's list, or 0. It is set for other libraries, so a bad one is no error.
int OpenMpThreads() {
  const char* text = std::getenv("OMP_NUM_THREADS");
  return text ? static_cast<int>(std::clamp<long>(std::strtol(text, nullptr, 10), 0, kMaxThreads))
              : 0;
}

}  // namespace

ThreadPool::ThreadPool() {
  int count = RequestedThreads();
  if (count == 0) count = OpenMpThreads();
  if (count == 0) count = processors_.count();
  workers_ = std::vector<Worker>(std::clamp(count, 1, kMaxThreads) - 1);
}

ThreadPool& ThreadPool::Get() {
  ThreadPool* pool = current.load(std::memory_order_acquire);
  if (pool) return *pool;
  std::unique_ptr<ThreadPool> fresh(new ThreadPool);
  if (!current.compare_exchange_strong(pool, fresh.get())) return *pool;
  pool = fresh.release();
  pool->Start();
  return *pool;
}

void ThreadPool::Start() try {
  for (Worker& worker : workers_) {
    std::thread([this, &worker] { Serve(worker); }).detach();
    worker.state = kIdle;
  }
} catch (const std::system_error&) {
  // The system allows no more threads. Jobs do not depend on the missing ones.
}

void ThreadPool::Serve(Worker& worker) {
  runtime::NameThisThread("tvm-ffi-worker");
  processors_.RunThisThreadOnAll();
  while (true) {
    uintptr_t offer;
    worker.offered.Wait([&] { return (offer = worker.state) > kBusy; });
    if (!worker.state.compare_exchange_strong(offer, offer + kBusy)) continue;
    reinterpret_cast<Job*>(offer)->Help();
    // The job may be gone after this store, which is why its owner waits at the worker's gate.
    worker.state = kIdle;
    worker.finished.Notify();
  }
}

int ThreadPool::Offer(Job* job, int wanted) {
  int count = 0;
  for (Worker& worker : workers_) {
    if (count == wanted) break;
    uintptr_t idle = kIdle;
    if (worker.state.compare_exchange_strong(idle, reinterpret_cast<uintptr_t>(job))) {
      worker.offered.Notify();
      ++count;
    }
  }
  return count;
}

void ThreadPool::Withdraw(Job* job) {
  const uintptr_t offer = reinterpret_cast<uintptr_t>(job);
  for (Worker& worker : workers_) {
    uintptr_t state = offer;
    if (!worker.state.compare_exchange_strong(state, kIdle) && state == offer + kBusy) {
      worker.finished.Wait([&] { return worker.state != state; });
    }
  }
}

}  // namespace tvm::ffi::backend
