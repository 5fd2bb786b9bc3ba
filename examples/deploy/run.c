// Runs the kernel on the numbers 0, 1, 2, ... and prints its result.
//
//     lib=$(tvm-ffi-config --libdir)
//     cc run.c -I"$(tvm-ffi-config --includedir)" -L"$lib" -Wl,-rpath,"$lib" -ltvm_ffi -o run
//     ./run ./mirror.so
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tvm/ffi/c_api.h>

enum { kLength = 4096 };

static void Check(int status) {
  if (status == 0) return;
  TVMFFIObjectHandle error;
  TVMFFIErrorMoveFromRaised(&error);
  const TVMFFIErrorCell* cell = (const TVMFFIErrorCell*)((TVMFFIObject*)error + 1);
  fprintf(stderr, "%.*s: %s\n", (int)cell->kind.size, cell->kind.data, cell->message.data);
  TVMFFIObjectDecRef(error);
  exit(1);
}

// The caller owns the result.
static TVMFFIAny CallGlobal(const char* name, TVMFFIAny* args, int count) {
  TVMFFIObjectHandle function;
  TVMFFIAny result = {0};
  Check(TVMFFIFunctionGetGlobal(&(TVMFFIByteArray){name, strlen(name)}, &function));
  Check(TVMFFIFunctionCall(function, args, count, &result));
  TVMFFIObjectDecRef(function);
  return result;
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s LIBRARY\n", argv[0]);
    return 2;
  }
  TVMFFIAny path = {.type_index = kTVMFFIRawStr, .v_c_str = argv[1]};
  TVMFFIAny module = CallGlobal("ffi.ModuleLoadFromFile", &path, 1);
  TVMFFIAny query[] = {module,
                       {.type_index = kTVMFFIRawStr, .v_c_str = "mirror"},
                       {.type_index = kTVMFFIBool, .v_int64 = 1}};
  TVMFFIAny kernel = CallGlobal("ffi.ModuleGetFunction", query, 3);
  if (kernel.type_index == kTVMFFINone) {
    fprintf(stderr, "%s has no function mirror\n", argv[1]);
    return 1;
  }

  static _Alignas(64) float x[kLength], y[kLength];
  for (int i = 0; i < kLength; ++i) x[i] = (float)i;
  int64_t shape = kLength, stride = 1;
  DLTensor input = {x, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &shape, &stride, 0}, output = input;
  output.data = y;
  TVMFFIAny args[] = {{.type_index = kTVMFFIDLTensorPtr, .v_ptr = &input},
                      {.type_index = kTVMFFIDLTensorPtr, .v_ptr = &output}};
  TVMFFIAny nothing = {0};
  Check(TVMFFIFunctionCall(kernel.v_obj, args, 2, &nothing));

  for (int i = 0; i < kLength; ++i) printf("%.1f\n", y[i]);
  TVMFFIObjectDecRef(kernel.v_obj);
  TVMFFIObjectDecRef(module.v_obj);
  return 0;
}
