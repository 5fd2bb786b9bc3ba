// Reaches the services as compiled kernels do: through variables that the loader fills.
#include <tvm/runtime/c_backend_api.h>

#define SERVICE(name) __typeof__(TVMBackend##name)* __TVMBackend##name
SERVICE(GetFuncFromEnv);
SERVICE(RegisterSystemLibSymbol);
SERVICE(AllocWorkspace);
SERVICE(FreeWorkspace);
SERVICE(ParallelLaunch);
SERVICE(ParallelBarrier);
SERVICE(RunOnce);
__typeof__(TVMFFIFunctionCall)* __TVMFFIFunctionCall;
void* __tvm_ffi__library_ctx;

#define UNUSED __attribute__((unused))
#define EXPORT(name)                                                                      \
  int __tvm_ffi_##name(UNUSED void* self, UNUSED const TVMFFIAny* args, UNUSED int count, \
                       UNUSED TVMFFIAny* result)

static int Return(TVMFFIAny* result, int64_t value) {
  *result = (TVMFFIAny){.type_index = kTVMFFIInt, .v_int64 = value};
  return 0;
}

static int CountTasks(int id, TVMParallelGroupEnv* env, void* count) {
  if (id == 0) *(int*)count = env->num_task;
  return __TVMBackendParallelBarrier(id, env);
}

EXPORT(threads) {
  int* scratch = __TVMBackendAllocWorkspace(kDLCPU, 0, sizeof(int), kDLInt, 32);
  if (!scratch) return -1;
  int status = __TVMBackendParallelLaunch(CountTasks, scratch, 0) ? -1 : Return(result, *scratch);
  return __TVMBackendFreeWorkspace(kDLCPU, 0, scratch) ? -1 : status;
}

static int CallBack(int id, TVMParallelGroupEnv* env, void* function) {
  TVMFFIAny argument = {.type_index = kTVMFFIInt, .v_int64 = id}, result = {0};
  if (__TVMBackendParallelBarrier(id, env) != 0) return -1;
  return __TVMFFIFunctionCall(function, &argument, 1, &result);
}

// (function, tasks): calls function(task) from a thread for each task.
EXPORT(for_each) { return __TVMBackendParallelLaunch(CallBack, args[0].v_obj, args[1].v_int64); }

// Calls the function that the environment has for the name `backend_test_hook`.
EXPORT(call_hook) {
  void* hook;
  if (__TVMBackendGetFuncFromEnv(__tvm_ffi__library_ctx, "backend_test_hook", &hook)) return -1;
  return __TVMFFIFunctionCall(hook, 0, 0, result);
}

static int Increment(void* runs) { return ++*(int*)runs, 0; }

EXPORT(runs) {
  static void* handle;
  static int runs;
  return __TVMBackendRunOnce(&handle, Increment, &runs, 0) ? -1 : Return(result, runs);
}

EXPORT(publish) {
  return __TVMBackendRegisterSystemLibSymbol("__tvm_ffi_backend_test_runs", __tvm_ffi_runs);
}
