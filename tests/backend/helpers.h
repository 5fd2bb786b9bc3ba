// Lets the tests of the services use lambdas and read raised errors.
#ifndef TESTS_BACKEND_HELPERS_H_
#define TESTS_BACKEND_HELPERS_H_

#include <tvm/runtime/c_backend_api.h>

#include <string>
#include <thread>
#include <vector>

template <typename Task>
int Launch(int count, Task task) {
  auto run = [](int id, TVMParallelGroupEnv* env, void* data) {
    return (*static_cast<Task*>(data))(id, env);
  };
  return TVMBackendParallelLaunch(run, &task, count);
}

template <typename Body>
int Once(void** handle, Body body) {
  auto run = [](void* data) { return (*static_cast<Body*>(data))(); };
  return TVMBackendRunOnce(handle, run, &body, 0);
}

template <typename Body>
void InThreads(int count, Body body) {
  std::vector<std::thread> threads;
  for (int i = 0; i < count; ++i) threads.emplace_back(body, i);
  for (std::thread& thread : threads) thread.join();
}

inline void* Allocate(uint64_t size, int device = kDLCPU) {
  return TVMBackendAllocWorkspace(device, 0, size, kDLFloat, 32);
}

inline int Free(void* block, int device = kDLCPU) {
  return TVMBackendFreeWorkspace(device, 0, block);
}

inline int Fail(const char* kind, const char* message) {
  TVMFFIErrorSetRaisedFromCStr(kind, message);
  return -1;
}

// Takes the raised error, and returns whether "kind: message" holds `part`.
inline bool Raised(const std::string& part) {
  TVMFFIObjectHandle error = nullptr;
  TVMFFIErrorMoveFromRaised(&error);
  if (!error) return false;
  const TVMFFIErrorCell* cell = TVMFFIErrorGetCellPtr(error);
  std::string text = std::string(cell->kind.data, cell->kind.size) + ": " + cell->message.data;
  TVMFFIObjectDecRef(error);
  return text.find(part) != std::string::npos;
}

// Runs rounds in which each task reads what all wrote. Only the barrier orders these plain
// accesses.
inline bool PassesBarriers(int count, int rounds) {
  std::vector<int> marks(1024);
  return 0 == Launch(count, [&](int id, TVMParallelGroupEnv* env) {
           for (int round = 1; round <= rounds; ++round) {
             marks[id] = round;
             if (TVMBackendParallelBarrier(id, env) != 0) return -1;
             for (int other = 0; other < env->num_task; ++other) {
               if (marks[other] != round) return Fail("AssertionError", "passed too early");
             }
             if (TVMBackendParallelBarrier(id, env) != 0) return -1;
           }
           return 0;
         });
}

#endif  // TESTS_BACKEND_HELPERS_H_
