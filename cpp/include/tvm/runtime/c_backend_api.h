// Services that compiled kernels call at run time. They live in libtvm_ffi_backend.so.
//
// An `int` result is 0, or -1 with an error raised in the calling thread. Every function may be
// called from any thread, from inside a task, and in the child of a fork.
#ifndef TVM_RUNTIME_C_BACKEND_API_H_
#define TVM_RUNTIME_C_BACKEND_API_H_

#include <stdint.h>
#include <tvm/ffi/c_api.h>

// Apache TVM has a header of this name too, and its users rely on what that one includes.
#if __has_include(<tvm/runtime/base.h>)
#include <tvm/runtime/base.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

// Finds a function among the imports of `module`, else in the global table. `module` is the value
// of a library's `__tvm_ffi__library_ctx`, or null for the global table alone. `*out` is borrowed.
TVM_FFI_DLL int TVMBackendGetFuncFromEnv(void* module, const char* name, void** out);

// Adds a symbol to the system library.
TVM_FFI_DLL int TVMBackendRegisterSystemLibSymbol(const char* name, void* ptr);

// Returns uninitialised memory, aligned to 64 bytes, from this thread's pool; or null, with an
// error raised. Memory on a device other than the CPU comes from the allocator that was given to
// TVMFFIEnvSetDLPackManagedTensorAllocator. The hints are not used.
TVM_FFI_DLL void* TVMBackendAllocWorkspace(int device_type, int device_id, uint64_t nbytes,
                                           int dtype_code_hint, int dtype_bits_hint);

// Returns a workspace to the pool that it came from. Null is allowed.
TVM_FFI_DLL int TVMBackendFreeWorkspace(int device_type, int device_id, void* ptr);

// What the tasks of one launch share. It is valid until the task returns.
typedef struct {
  void* sync_handle;
  int32_t num_task;
} TVMParallelGroupEnv;

// One task. It returns 0, or raises an error and returns -1.
typedef int (*FTVMParallelLambda)(int task_id, TVMParallelGroupEnv* env, void* data);

// Runs `f` for each task from 0 to `num_task` - 1, and returns when all have ended. A `num_task` of
// 0 means one task for each thread of the pool. If tasks fail, the first error is raised here.
TVM_FFI_DLL int TVMBackendParallelLaunch(FTVMParallelLambda f, void* data, int num_task);

// Waits until every other task of the launch has called it too, or has ended. If a task has failed,
// it raises that task's error.
TVM_FFI_DLL int TVMBackendParallelBarrier(int task_id, TVMParallelGroupEnv* env);

// Runs `f(data)` unless it has already succeeded for `*handle`, which must start as null. Other
// callers wait meanwhile. After a failure, the next caller tries again. `nbytes` is not used.
TVM_FFI_DLL int TVMBackendRunOnce(void** handle, int (*f)(void*), void* data, int nbytes);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // TVM_RUNTIME_C_BACKEND_API_H_
