/* Does what libraries built for older versions do. */
#include <tvm/ffi/c_api.h>

#ifdef ALLOCATOR
void* allocator = (void*)TVMFFIGetCustomAllocator;
#endif

#ifdef MODULES
void clear_imports(void*) __asm__("_ZN3tvm3ffi9ModuleObj12ClearImportsEv");
void* module_method = (void*)clear_imports;
#endif

/* Takes a type index and its `__ffi_repr__`. */
int __tvm_ffi_set_repr(void* self, TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
  (void)self, (void)count, (void)result;
  TVMFFIByteArray column = {"__ffi_repr__", 12};
  return TVMFFITypeRegisterAttr((int32_t)args[0].v_int64, &column, &args[1]);
}
