// Loads kernel.so and calls its functions from plain C.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tvm/ffi/c_api.h>

static TVMFFIAny Text(const char* text) {
  return (TVMFFIAny){.type_index = kTVMFFIRawStr, .v_c_str = text};
}

// An object's data lies directly after its header.
static const void* Cell(const TVMFFIObject* object) { return object + 1; }

static void Release(TVMFFIAny value) {
  if (value.type_index >= kTVMFFIStaticObjectBegin) TVMFFIObjectDecRef(value.v_obj);
}

static void PrintRaisedError(FILE* stream) {
  TVMFFIObjectHandle error;
  TVMFFIErrorMoveFromRaised(&error);
  const TVMFFIErrorCell* cell = Cell(error);
  fprintf(stream, "%.*s: %.*s\n", (int)cell->kind.size, cell->kind.data, (int)cell->message.size,
          cell->message.data);
  TVMFFIObjectDecRef(error);
}

static void Check(int status) {
  if (status == 0) return;
  PrintRaisedError(stderr);
  exit(1);
}

// The arguments are borrowed. The caller releases the result.
static TVMFFIAny Call(TVMFFIObjectHandle function, TVMFFIAny* args, int32_t count) {
  TVMFFIAny result = {.type_index = kTVMFFINone};
  Check(TVMFFIFunctionCall(function, args, count, &result));
  return result;
}

// Services such as loading are functions in the global table.
static TVMFFIAny CallGlobal(const char* name, TVMFFIAny* args, int32_t count) {
  TVMFFIObjectHandle function;
  Check(TVMFFIFunctionGetGlobal(&(TVMFFIByteArray){name, strlen(name)}, &function));
  TVMFFIAny result = Call(function, args, count);
  TVMFFIObjectDecRef(function);
  return result;
}

static TVMFFIAny Export(TVMFFIAny module, const char* name) {
  TVMFFIAny search_imports = {.type_index = kTVMFFIBool, .v_int64 = 0};
  TVMFFIAny args[] = {module, Text(name), search_imports};
  TVMFFIAny function = CallGlobal("ffi.ModuleGetFunction", args, 3);
  if (function.type_index == kTVMFFIFunction) return function;
  fprintf(stderr, "The library does not export %s\n", name);
  exit(1);
}

static void ShowValues(TVMFFIAny module) {
  TVMFFIAny halve = Export(module, "halve");
  TVMFFIAny seven = {.type_index = kTVMFFIInt, .v_int64 = 7};
  printf("halve(7) = %g\n", Call(halve.v_obj, &seven, 1).v_float64);

  TVMFFIAny wrong = Text("seven"), result = {.type_index = kTVMFFINone};
  if (TVMFFIFunctionCall(halve.v_obj, &wrong, 1, &result) != 0) {
    printf("halve(\"seven\") raised ");
    PrintRaisedError(stdout);
  }
  Release(halve);
}

static void ShowObjects(TVMFFIAny module) {
  TVMFFIAny describe = Export(module, "describe");
  TVMFFIAny text = Call(describe.v_obj, &module, 1);
  // A string of up to 7 bytes lies in the value itself.
  TVMFFIByteArray span = text.type_index == kTVMFFISmallStr
                             ? (TVMFFIByteArray){text.v_bytes, text.small_str_len}
                             : *(const TVMFFIByteArray*)Cell(text.v_obj);
  printf("describe(module) = %.*s\n", (int)span.size, span.data);
  Release(text);
  Release(describe);
}

static void ShowTensors(TVMFFIAny module) {
  TVMFFIAny add_one = Export(module, "add_one");
  float x[] = {0, 1, 2}, y[3];
  int64_t length = 3, stride = 1;
  DLTensor input = {x, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &length, &stride, 0};
  DLTensor output = input;
  output.data = y;
  TVMFFIAny args[] = {{.type_index = kTVMFFIDLTensorPtr, .v_ptr = &input},
                      {.type_index = kTVMFFIDLTensorPtr, .v_ptr = &output}};
  Call(add_one.v_obj, args, 2);
  printf("add_one([0, 1, 2]) = [%g, %g, %g]\n", y[0], y[1], y[2]);
  Release(add_one);
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s ./kernel.so\n", argv[0]);
    return 2;
  }
  TVMFFIAny path = Text(argv[1]);
  TVMFFIAny module = CallGlobal("ffi.ModuleLoadFromFile", &path, 1);
  ShowValues(module);
  ShowObjects(module);
  ShowTensors(module);
  Release(module);
  return 0;
}
