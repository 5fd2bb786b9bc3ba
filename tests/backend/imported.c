// A module for kernel.c to import.
#include <tvm/ffi/c_api.h>

int __tvm_ffi_backend_test_hook(void* self, const TVMFFIAny* args, int count, TVMFFIAny* result) {
  (void)self, (void)args, (void)count;
  *result = (TVMFFIAny){.type_index = kTVMFFIInt, .v_int64 = 2};
  return 0;
}
