/* A library as a compiler emits it. Tests patch a module blob over the placeholder. */
#include <stddef.h>
#include <tvm/ffi/c_api.h>
#include <tvm/ffi/extra/c_env_api.h>

char __tvm_ffi__library_bin[1024] = "PLACEHOLDER";
void* __tvm_ffi__library_ctx;
void* __behaviour_context;

/* Calls the function named "helper" of an imported module, or the global one. */
int __tvm_ffi_main(void* self, TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
  (void)self;
  TVMFFIObjectHandle helper = NULL;
  if (TVMFFIEnvModLookupFromImports(__tvm_ffi__library_ctx, "helper", &helper) != 0) return -1;
  return TVMFFIFunctionCall(helper, args, count, result);
}

int __tvm_ffi_context(void* self, TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
  (void)self, (void)args, (void)count;
  result->type_index = kTVMFFIOpaquePtr;
  result->v_ptr = __behaviour_context;
  return 0;
}
