// Calls the backend services in loops, through the variables that the loader fills.
#include <tvm/runtime/c_backend_api.h>

#define SERVICE(name) __typeof__(TVMBackend##name)* __TVMBackend##name
SERVICE(AllocWorkspace);
SERVICE(FreeWorkspace);
SERVICE(ParallelLaunch);
SERVICE(ParallelBarrier);

#define EXPORT(name) \
  int __tvm_ffi_##name(void* self, const TVMFFIAny* args, int count, TVMFFIAny* result)

enum { kMaxTasks = 2 };

typedef struct {
  int64_t items;
  struct {
    _Alignas(64) int64_t value;
  } tallies[kMaxTasks];
} Work;

static int Mark(int id, TVMParallelGroupEnv* env, void* data) {
  ((Work*)data)->tallies[id].value += 1;
  return 0;
}

static int MarkAndMeet(int id, TVMParallelGroupEnv* env, void* data) {
  Mark(id, env, data);
  return __TVMBackendParallelBarrier(id, env);
}

// Counts the primes among this task's share of the odd numbers.
static int CountPrimes(int id, TVMParallelGroupEnv* env, void* data) {
  Work* work = data;
  for (uint32_t n = 3 + 2 * id; n < work->items; n += 2 * env->num_task) {
    uint32_t divisor = 3;
    while (divisor * divisor <= n && n % divisor != 0) divisor += 2;
    work->tallies[id].value += divisor * divisor > n;
  }
  return 0;
}

static int Repeat(FTVMParallelLambda task, int64_t launches, int64_t items, TVMFFIAny* result) {
  Work work = {items};
  for (int64_t i = 0; i < launches; ++i) {
    if (__TVMBackendParallelLaunch(task, &work, 0) != 0) return -1;
  }
  *result = (TVMFFIAny){.type_index = kTVMFFIInt};
  for (int id = 0; id < kMaxTasks; ++id) result->v_int64 += work.tallies[id].value;
  return 0;
}

EXPORT(launch) { return Repeat(Mark, args[0].v_int64, 0, result); }

EXPORT(meet) { return Repeat(MarkAndMeet, args[0].v_int64, 0, result); }

EXPORT(odd_primes) { return Repeat(CountPrimes, 1, args[0].v_int64, result); }

// (repeats, sizes...): allocates all sizes, then frees them. Returns how many blocks were aligned.
EXPORT(allocate) {
  *result = (TVMFFIAny){.type_index = kTVMFFIInt};
  void* blocks[count];
  for (int64_t repeat = 0; repeat < args[0].v_int64; ++repeat) {
    for (int i = 1; i < count; ++i) {
      blocks[i] = __TVMBackendAllocWorkspace(kDLCPU, 0, args[i].v_int64, kDLFloat, 32);
      if (!blocks[i]) return -1;
      result->v_int64 += (uintptr_t)blocks[i] % 64 == 0;
    }
    for (int i = count - 1; i > 0; --i) {
      if (__TVMBackendFreeWorkspace(kDLCPU, 0, blocks[i]) != 0) return -1;
    }
  }
  return 0;
}
