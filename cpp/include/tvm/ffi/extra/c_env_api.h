// The call environment: what a kernel may ask of whoever called it. Conventions as in c_api.h.
#ifndef TVM_FFI_EXTRA_C_ENV_API_H_
#define TVM_FFI_EXTRA_C_ENV_API_H_

#include <tvm/ffi/c_api.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void* TVMFFIStreamHandle;

// Each thread has one stream per device, null at first. `previous` may be null.
TVM_FFI_DLL int TVMFFIEnvSetStream(int32_t type, int32_t id, TVMFFIStreamHandle stream,
                                   TVMFFIStreamHandle* previous);
TVM_FFI_DLL TVMFFIStreamHandle TVMFFIEnvGetStream(int32_t type, int32_t id);

// Sets the thread's allocator, and with `also_default` the one for threads that have none.
// `previous`, which may be null, receives the thread's own earlier setting.
TVM_FFI_DLL int TVMFFIEnvSetDLPackManagedTensorAllocator(DLPackManagedTensorAllocator allocator,
                                                         int also_default,
                                                         DLPackManagedTensorAllocator* previous);
TVM_FFI_DLL DLPackManagedTensorAllocator TVMFFIEnvGetDLPackManagedTensorAllocator(void);
// A tensor with the shape, dtype and device of `like`, from that allocator.
TVM_FFI_DLL int TVMFFIEnvTensorAlloc(DLTensor* like, TVMFFIObjectHandle* out);

// -1 if the host has an exception pending, after Ctrl-C for example. Raises nothing itself: throw
// EnvErrorAlreadySet() in answer.
TVM_FFI_DLL int TVMFFIEnvCheckSignals(void);
// For the host: supplies PyErr_CheckSignals, PyGILState_Ensure or PyGILState_Release.
TVM_FFI_DLL int TVMFFIEnvRegisterCAPI(const char* name, void* address);

// Finds a function in a library's imports, else among the globals. `context` is what the loader
// stored in __tvm_ffi__library_ctx. The result is borrowed from the module.
TVM_FFI_DLL int TVMFFIEnvModLookupFromImports(TVMFFIObjectHandle context, const char* name,
                                              TVMFFIObjectHandle* borrowed);
// Libraries loaded from now on get `address` stored in their pointer variable `name`.
TVM_FFI_DLL int TVMFFIEnvModRegisterContextSymbol(const char* name, void* address);
// Makes a statically linked symbol known to the system library.
TVM_FFI_DLL int TVMFFIEnvModRegisterSystemLibSymbol(const char* name, void* address);

#ifdef __cplusplus
}
#endif
#endif  // TVM_FFI_EXTRA_C_ENV_API_H_
