/* A small library in plain C. Macros choose what is wrong with it. */
#include <stdlib.h>
#include <tvm/ffi/c_api.h>

#ifdef UNDEFINED
int symbol_that_nobody_defines(void);
#endif

static void release(DLManagedTensor* tensor) { free(tensor); }

/* Returns a tensor whose data and deleter live in this library. */
int __tvm_ffi_tensor(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
  (void)self, (void)args, (void)count;
#ifdef UNDEFINED
  symbol_that_nobody_defines();
#endif
  static float data[2] = {1, 2};
  static int64_t shape[1] = {2};
  DLManagedTensor* tensor = calloc(1, sizeof *tensor);
  tensor->dl_tensor = (DLTensor){data, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, shape, NULL, 0};
  tensor->deleter = release;
  result->type_index = kTVMFFITensor;
  return TVMFFITensorFromDLPack(tensor, 0, 0, (TVMFFIObjectHandle*)&result->v_obj);
}
