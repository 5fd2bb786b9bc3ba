// Launches, barriers and run-once. The driver sets TVM_NUM_THREADS.
#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <set>
#include <stdexcept>

#include "../cpp/check.h"
#include "helpers.h"

using Env = TVMParallelGroupEnv*;

static const int kThreads = std::atoi(std::getenv("TVM_NUM_THREADS"));

TEST(EveryTaskRunsOnce) {
  for (int count : {0, 1, 2, 3, 7, 5000}) {
    int expected = count == 0 ? kThreads : count;
    std::vector<int> runs(expected);
    CHECK(0 == Launch(count, [&](int id, Env env) {
            runs.at(id) += env->num_task;
            return 0;
          }));
    CHECK(runs == std::vector<int>(expected, expected));
  }
}

TEST(ThePoolIsPersistentAndNoLargerThanAsked) {
  std::mutex mutex;
  std::set<long> threads;
  auto note = [&] {
    static std::atomic<long> next{0};
    thread_local long serial = next++;
    std::lock_guard lock(mutex);
    threads.insert(serial);
    return 0;
  };
  for (int i = 0; i < 20; ++i) {
    Launch(0, [&](int id, Env env) { return note() + TVMBackendParallelBarrier(id, env); });
    Launch(100, [&](int, Env) { return note(); });
  }
  CHECK(static_cast<int>(threads.size()) == kThreads);
}

TEST(BarriersWorkWithAnyNumberOfTasks) {
  for (int count : {0, 1, 2, 9}) CHECK(PassesBarriers(count, 10));
}

TEST(ATaskThatEndsEarlyDoesNotHoldABarrier) {
  for (int early : {0, 3}) {
    CHECK(0 == Launch(4, [&](int id, Env env) {
            return id == early ? 0 : TVMBackendParallelBarrier(id, env);
          }));
  }
}

TEST(AnErrorReachesTheCallerAndOpensTheBarrier) {
  for (int failing = 0; failing < 5; ++failing) {
    std::atomic<int> told{0};
    CHECK(-1 == Launch(5, [&](int id, Env env) {
      if (id == failing) return Fail("IndexError", "out of range");
      told += TVMBackendParallelBarrier(id, env) == -1 && Raised("IndexError");
      return Fail("RuntimeError", "a later error");
    }));
    CHECK(Raised("IndexError: out of range"));
    CHECK(told == 4);
    CHECK(PassesBarriers(0, 1));
  }
}

TEST(ExceptionsAndBareStatusesBecomeErrors) {
  CHECK(-1 == Launch(3, [](int id, Env) { return id == 2 ? 7 : 0; }));
  CHECK(Raised("RuntimeError: A parallel task failed"));
  CHECK(-1 == Launch(3, [](int, Env) -> int { throw std::runtime_error("thrown"); }));
  CHECK(Raised("thrown"));
  CHECK(-1 == Launch(3, [](int, Env) -> int { throw 7; }));
  CHECK(Raised("Error"));
}

TEST(LaunchesNest) {
  std::atomic<int> leaves{0};
  CHECK(0 == Launch(3, [&](int id, Env env) {
          if (!PassesBarriers(3, 2)) return -1;
          Launch(4, [&](int, Env) { return Launch(5, [&](int, Env) { return ++leaves, 0; }); });
          return TVMBackendParallelBarrier(id, env);
        }));
  CHECK(leaves == 60);
  auto inner = [](int id, Env) { return id == 1 ? Fail("KeyError", "inner") : 0; };
  CHECK(-1 == Launch(2, [&](int, Env) { return Launch(2, inner); }));
  CHECK(Raised("KeyError: inner"));
}

TEST(SeveralThreadsLaunchAtOnce) {
  std::atomic<int> right{0};
  InThreads(4, [&](int) {
    for (int i = 0; i < 500; ++i) {
      int values[3] = {};
      Launch(3, [&](int id, Env) { return values[id] = i + id, 0; });
      right += values[0] + values[1] + values[2] == 3 * i + 3 && (i % 100 || PassesBarriers(0, 1));
    }
  });
  CHECK(right == 2000);
}

TEST(BadLaunchesAreRefused) {
  CHECK(-1 == Launch(-1, [](int, Env) { return 0; }) && Raised("negative"));
  CHECK(-1 == TVMBackendParallelLaunch(nullptr, nullptr, 1) && Raised("needs a task"));
  CHECK(-1 == TVMBackendParallelBarrier(0, nullptr) && Raised("environment"));
  CHECK(-1 == Launch(INT32_MAX, TVMBackendParallelBarrier) && Raised("at most 1024 tasks"));
}

TEST(RunOnceRunsOnceInARaceAndHoldsTheOthersBack) {
  std::vector<void*> handles(200);
  std::vector<int> runs(handles.size());
  std::atomic<int> right{0};
  InThreads(4, [&](int) {
    for (size_t i = 0; i < handles.size(); ++i) {
      int status = Once(&handles[i], [&] {
        if (i % 20 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
        return ++runs[i], 0;
      });
      right += status == 0 && runs[i] == 1;
    }
  });
  CHECK(right == 800);
}

TEST(RunOnceTriesAgainAfterAFailure) {
  void* handle = nullptr;
  int runs = 0;
  auto body = [&] { return ++runs == 1 ? Fail("OSError", "not yet") : 0; };
  CHECK(-1 == Once(&handle, body) && Raised("OSError: not yet"));
  CHECK(0 == Once(&handle, body) && 0 == Once(&handle, body) && runs == 2);
}

TEST(RunOnceNestsButDoesNotRecurse) {
  void *outer = nullptr, *inner = nullptr, *own = nullptr;
  auto pass = [] { return 0; };
  CHECK(0 == Once(&outer, [&] { return Launch(3, [&](int, Env) { return Once(&inner, pass); }); }));
  CHECK(outer && inner);
  CHECK(-1 == Once(&own, [&] { return Once(&own, pass); }) && Raised("its own function"));
  CHECK(-1 == Once(nullptr, pass) && Raised("needs a handle"));
}
