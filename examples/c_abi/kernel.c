// Three exported functions in plain C. Each has the one packed signature: borrowed arguments in,
// an owned result out, and 0 for success or -1 after raising an error.
#include <stdio.h>
#include <tvm/ffi/c_api.h>

static int Raise(const char* kind, const char* message) {
  TVMFFIErrorSetRaisedFromCStr(kind, message);
  return -1;
}

// Values: a number lies in the 16 bytes of a TVMFFIAny, tagged by type_index.
TVM_FFI_DLL_EXPORT int __tvm_ffi_halve(void* self, const TVMFFIAny* args, int32_t count,
                                       TVMFFIAny* result) {
  (void)self;
  if (count != 1 || args[0].type_index != kTVMFFIInt) return Raise("TypeError", "expected an int");
  *result = (TVMFFIAny){.type_index = kTVMFFIFloat, .v_float64 = args[0].v_int64 / 2.0};
  return 0;
}

// Objects: each starts with a counted header, from which the type table gives its name.
TVM_FFI_DLL_EXPORT int __tvm_ffi_describe(void* self, const TVMFFIAny* args, int32_t count,
                                          TVMFFIAny* result) {
  (void)self;
  if (count != 1 || args[0].type_index < kTVMFFIStaticObjectBegin) {
    return Raise("TypeError", "expected an object");
  }
  const TVMFFIObject* header = args[0].v_obj;
  TVMFFIByteArray key = TVMFFIGetTypeInfo(header->type_index)->type_key;
  char text[128];
  int size = snprintf(text, sizeof text, "an object of type %.*s",
                      (int)(key.size < 100 ? key.size : 100), key.data);
  // The new string is itself an object, and its one reference passes to the caller.
  return TVMFFIStringFromByteArray(&(TVMFFIByteArray){text, (size_t)size}, result);
}

// Tensors: a caller passes either a bare DLTensor, or an object with one after its header.
static const DLTensor* AsVector(const TVMFFIAny* value) {
  const DLTensor* tensor = NULL;
  if (value->type_index == kTVMFFIDLTensorPtr) tensor = value->v_ptr;
  if (value->type_index == kTVMFFITensor) tensor = (const DLTensor*)(value->v_obj + 1);
  if (!tensor || tensor->ndim != 1 || tensor->device.device_type != kDLCPU) return NULL;
  DLDataType dtype = tensor->dtype;
  return dtype.code == kDLFloat && dtype.bits == 32 && dtype.lanes == 1 ? tensor : NULL;
}

static float* Element(const DLTensor* vector, int64_t index) {
  float* first = (float*)((char*)vector->data + vector->byte_offset);
  return first + index * (vector->strides ? vector->strides[0] : 1);
}

TVM_FFI_DLL_EXPORT int __tvm_ffi_add_one(void* self, const TVMFFIAny* args, int32_t count,
                                         TVMFFIAny* result) {
  (void)self;
  (void)result;  // It is None already.
  const DLTensor* x = count == 2 ? AsVector(&args[0]) : NULL;
  const DLTensor* y = count == 2 ? AsVector(&args[1]) : NULL;
  if (!x || !y) return Raise("TypeError", "expected two float32 vectors on the CPU");
  if (x->shape[0] != y->shape[0]) return Raise("ValueError", "the lengths differ");
  for (int64_t i = 0; i < x->shape[0]; ++i) *Element(y, i) = *Element(x, i) + 1;
  return 0;
}
