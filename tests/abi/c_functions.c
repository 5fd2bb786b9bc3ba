// Drives the runtime through its C interface alone.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tvm/ffi/c_api.h>
#include <tvm/ffi/extra/c_env_api.h>

#define CHECK(test) \
  ((test) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #test), exit(1)))
#define SPAN(text) (&(TVMFFIByteArray){text, strlen(text)})
#define CELL(Type, handle) ((Type*)((TVMFFIObject*)(handle) + 1))

static int released;

static void CountRelease(void* pointer) { released += pointer != NULL; }

static int Equals(TVMFFIByteArray span, const char* text) {
  return span.size == strlen(text) && memcmp(span.data, text, span.size) == 0;
}

static int Raised(int status, const char* kind, const char* part) {
  TVMFFIObjectHandle error;
  TVMFFIErrorMoveFromRaised(&error);
  int matches = status == -1 && error && Equals(CELL(TVMFFIErrorCell, error)->kind, kind) &&
                strstr(CELL(TVMFFIErrorCell, error)->message.data, part);
  TVMFFIObjectDecRef(error);
  return matches;
}

static void Values(void) {
  TVMFFIVersion version;
  TVMFFIGetVersion(&version);
  CHECK(version.major == 0 && version.minor == 1 && version.patch == 16);

  TVMFFIAny value,
      expected = {.type_index = kTVMFFISmallStr, .small_str_len = 7, .v_bytes = "1234567"};
  memset(&value, 0xff, sizeof value);
  CHECK(TVMFFIStringFromByteArray(SPAN("1234567"), &value) == 0 && !memcmp(&value, &expected, 16));
  CHECK(TVMFFIBytesFromByteArray(SPAN("12345678"), &value) == 0 &&
        value.type_index == kTVMFFIBytes);
  CHECK(strcmp(CELL(TVMFFIByteArray, value.v_obj)->data, "12345678") == 0);
  CHECK(value.v_obj->combined_ref_count == (1ull << 32) + 1);

  TVMFFIObject* variable = value.v_obj;
  TVMFFIAny moved = {.type_index = kTVMFFIObjectRValueRef, .v_ptr = &variable}, kept;
  CHECK(TVMFFIAnyViewToOwnedAny(&moved, &kept) == 0 && kept.v_obj == value.v_obj && !variable);
  TVMFFIObjectDecRef(kept.v_obj);
  TVMFFIAny borrowed = {.type_index = kTVMFFIRawStr, .v_c_str = "1234567"};
  CHECK(TVMFFIAnyViewToOwnedAny(&borrowed, &kept) == 0 && !memcmp(&kept, &expected, 16));

  TVMFFIObjectHandle opaque;
  CHECK(
      Raised(TVMFFIObjectCreateOpaque(&value, kTVMFFIObject, NULL, &opaque), "RuntimeError", "64"));
  CHECK(TVMFFIObjectCreateOpaque(&value, kTVMFFIOpaquePyObject, CountRelease, &opaque) == 0);
  released = 0;
  TVMFFIObjectIncRef(opaque);
  TVMFFIObjectDecRef(opaque);
  CHECK(released == 0 && CELL(TVMFFIOpaqueObjectCell, opaque)->handle == &value);
  TVMFFIObjectDecRef(opaque);
  CHECK(released == 1);
}

static void BigIntegers(void) {
  int64_t minus_two[] = {-2, -1, -1}, two_to_the_63[] = {INT64_MIN, 0, 0};
  TVMFFIAny value;
  CHECK(TVMFFIBigIntFromByteArray(&(TVMFFIByteArray){(char*)minus_two, 24}, &value) == 0);
  CHECK(value.type_index == kTVMFFIInt && value.v_int64 == -2);
  CHECK(TVMFFIBigIntGetContentByteArray(&value).data == value.v_bytes);
  CHECK(TVMFFIBigIntFromByteArray(&(TVMFFIByteArray){(char*)two_to_the_63, 24}, &value) == 0);
  TVMFFIByteArray words = TVMFFIBigIntGetContentByteArray(&value);
  CHECK(value.type_index == kTVMFFIBigInt && words.size == 16 &&
        !memcmp(words.data, two_to_the_63, 16));
  TVMFFIObjectDecRef(value.v_obj);
  CHECK(Raised(TVMFFIBigIntFromByteArray(SPAN("abc"), &value), "ValueError", "3 bytes"));
}

static void Allocator(void) {
  TVMFFICustomAllocator *built_in = TVMFFIGetCustomAllocator(), other = *built_in;
  void* body = built_in->allocate(100, 64, kTVMFFIObject, built_in->context);
  CHECK((uintptr_t)body % 64 == 0);
  ((TVMFFIObjectAllocHeader*)memset(body, 1, 100))[-1].delete_space(body);
  CHECK(TVMFFISetCustomAllocator(&other) == 0 && TVMFFIGetCustomAllocator() == &other);
  CHECK(TVMFFISetCustomAllocator(NULL) == 0 && TVMFFIGetCustomAllocator() == built_in);
}

static int AddSelf(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
  if (count != 1) {
    TVMFFIErrorSetRaisedFromCStrParts("TypeError", (const char*[]){"one ", NULL, "argument"}, 3);
    return -1;
  }
  *result = (TVMFFIAny){.type_index = kTVMFFIInt, .v_int64 = *(int*)self + args->v_int64};
  return 0;
}

static void Functions(void) {
  static int ten = 10;
  TVMFFIObjectHandle function, found;
  CHECK(TVMFFIFunctionCreate(&ten, AddSelf, CountRelease, &function) == 0);
  CHECK(TVMFFIFunctionGetGlobal(SPAN("c.add"), &found) == 0 && found == NULL);
  CHECK(TVMFFIFunctionSetGlobal(SPAN("c.add"), function, 0) == 0);
  CHECK(Raised(TVMFFIFunctionSetGlobal(SPAN("c.add"), function, 0), "RuntimeError", "c.add"));
  TVMFFIObjectDecRef(function);

  TVMFFIAny argument = {.type_index = kTVMFFIInt, .v_int64 = 5}, result = {0};
  CHECK(TVMFFIFunctionGetGlobal(SPAN("c.add"), &found) == 0 && found == function);
  CHECK(TVMFFIFunctionCall(found, &argument, 1, &result) == 0 && result.v_int64 == 15);
  CHECK(Raised(TVMFFIFunctionCall(found, NULL, 0, &result), "TypeError", "one argument"));
  TVMFFIObjectDecRef(found);

  released = 0;
  CHECK(TVMFFIFunctionCreate(&ten, AddSelf, NULL, &function) == 0);
  CHECK(TVMFFIFunctionSetGlobal(SPAN("c.add"), function, 1) == 0 && released == 1);
  TVMFFIObjectDecRef(function);
  CHECK(TVMFFIEnvModLookupFromImports(NULL, "c.add", &found) == 0 && found == function);
  CHECK(Raised(TVMFFIEnvModLookupFromImports(NULL, "c.none", &found), "RuntimeError", "c.none"));
}

static void Errors(void) {
  TVMFFIObjectHandle cause, error, taken;
  CHECK(TVMFFIErrorCreate(SPAN("KeyError"), SPAN("first"), SPAN(""), &cause) == 0);
  CHECK(TVMFFIErrorCreateWithCauseAndExtraContext(SPAN("Mine"), SPAN("second"), SPAN("a\n"), cause,
                                                  NULL, &error) == 0);
  TVMFFIErrorCell* cell = CELL(TVMFFIErrorCell, error);
  cell->update_backtrace(error, SPAN("b\n"), kTVMFFIBacktraceUpdateModeAppend);
  CHECK(Equals(cell->backtrace, "a\nb\n") && cell->cause_chain == cause);
  cell->update_backtrace(error, SPAN("c\n"), kTVMFFIBacktraceUpdateModeReplace);
  CHECK(Equals(cell->backtrace, "c\n"));
  TVMFFIErrorSetRaised(cause);
  TVMFFIErrorSetRaised(error);
  TVMFFIObjectDecRef(cause);
  TVMFFIObjectDecRef(error);
  CHECK(Raised(-1, "Mine", "second"));
  TVMFFIErrorMoveFromRaised(&taken);
  CHECK(taken == NULL);

  const char* first = "  File \"a.c\", line 3, in f\n";
  CHECK(strncmp(TVMFFIBacktrace("a.c", 3, "f", 0)->data, first, strlen(first)) == 0);
}

static int32_t Type(const char* key, int slots, int parent) {
  return TVMFFITypeGetOrAllocIndex(SPAN(key), -1, 0, slots, 1, parent);
}

static void Types(void) {
  CHECK(TVMFFIGetTypeInfo(kTVMFFIArray)->type_key_hash == 9300778484448642049u);
  CHECK(Type("c.Base", 0, -2) == -2 && TVMFFIGetTypeInfo(100)->type_index == -2);
  int32_t base = Type("c.Base", 3, kTVMFFIObject), other = Type("c.Other", 0, kTVMFFIObject), index;
  CHECK(base >= kTVMFFIDynObjectBegin && other == base + 4 && Type("c.Base", 9, -2) == base);
  CHECK(Type("c.Wide", 1, base) == base + 1 && Type("c.Deep", 0, base + 1) == base + 2);
  CHECK(Type("c.Last", 0, base) == base + 3 && Type("c.Spilt", 0, base) > other);
  CHECK(TVMFFITypeGetOrAllocIndex(SPAN("c.Fixed"), 114, 1, 0, 1, kTVMFFIObject) == 114);
  const TVMFFITypeInfo* deep = TVMFFIGetTypeInfo(base + 2);
  CHECK(deep->type_depth == 3 && deep->type_ancestors[1]->type_index == base);
  CHECK(TVMFFITypeKeyToIndex(SPAN("c.Deep"), &index) == 0 && index == base + 2);
  CHECK(Raised(TVMFFITypeKeyToIndex(SPAN("c.None"), &index), "InternalError", "c.None"));

  char name[] = "field?";
  TVMFFIFieldInfo field = {.name = {name, 6}};
  for (name[5] = 'a'; name[5] <= 'z'; ++name[5])
    CHECK(TVMFFITypeRegisterField(base + 2, &field) == 0);
  CHECK(deep->num_fields == 26 && Equals(deep->fields[1].name, "fieldb"));
  name[5] = 'c';
  CHECK(Raised(TVMFFITypeRegisterField(base + 2, &field), "RuntimeError", "fieldc"));
  TVMFFITypeMetadata metadata = {.total_size = 32};
  CHECK(TVMFFITypeRegisterMetadata(base + 2, &metadata) == 0 && deep->metadata->total_size == 32);
  CHECK(Raised(TVMFFITypeRegisterMetadata(base + 2, &metadata), "RuntimeError", "c.Deep"));

  TVMFFIAny seven = {.type_index = kTVMFFIInt, .v_int64 = 7};
  CHECK(TVMFFIGetTypeAttrColumn(SPAN("c.rank")) == NULL);
  CHECK(TVMFFITypeRegisterAttr(kTVMFFINone, SPAN("c.rank"), &seven) == 0);
  const TVMFFITypeAttrColumn* column = TVMFFIGetTypeAttrColumn(SPAN("c.rank"));
  CHECK(column->size == 0 && TVMFFITypeRegisterAttr(other, SPAN("c.rank"), &seven) == 0);
  CHECK(column->data[other - column->begin_index].v_int64 == 7);
  CHECK(Raised(TVMFFITypeRegisterAttr(other, SPAN("c.rank"), &seven), "RuntimeError", "c.rank"));
}

static void DataTypes(void) {
  DLDataType dtype;
  TVMFFIAny name;
  CHECK(TVMFFIDataTypeFromString(SPAN("fp4_e2m1fn_x2"), &dtype) == 0);
  CHECK(dtype.code == kDLFloat4_e2m1fn && dtype.bits == 4 && dtype.lanes == 2);
  CHECK(TVMFFIDataTypeToString(&dtype, &name) == 0);
  CHECK(Equals(*CELL(TVMFFIByteArray, name.v_obj), "float4_e2m1fnx2"));
  TVMFFIObjectDecRef(name.v_obj);
  CHECK(Raised(TVMFFIDataTypeFromString(SPAN("int256"), &dtype), "ValueError", "int256"));
  CHECK(Raised(TVMFFIDataTypeToString(&(DLDataType){kDLComplex, 64, 1}, &name), "ValueError", "5"));
}

static _Alignas(16) float elements[7];
static int64_t extents[] = {2, 3};
static DLManagedTensorVersioned loan;

static void ReturnLoan(DLManagedTensorVersioned* returned) { CountRelease(returned); }

static int Lend(DLTensor* like, DLManagedTensorVersioned** out, void* context,
                void (*report)(void*, const char*, const char*)) {
  if (like->ndim != 2) return report(context, "ValueError", "matrices only"), -1;
  *out = &loan;
  return 0;
}

static void Tensors(void) {
  loan = (DLManagedTensorVersioned){
      .version = {1, 0},
      .deleter = ReturnLoan,
      .flags = DLPACK_FLAG_BITMASK_READ_ONLY,
      .dl_tensor = {elements + 1, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, extents, NULL, 0}};
  TVMFFIObjectHandle tensor, view;
  released = 0;
  CHECK(Raised(TVMFFITensorFromDLPackVersioned(&loan, 16, 0, &tensor), "RuntimeError", "aligned"));
  CHECK(released == 0 && TVMFFITensorFromDLPackVersioned(&loan, 4, 1, &tensor) == 0);
  CHECK(CELL(DLTensor, tensor)->strides[0] == 3 && CELL(DLTensor, tensor)->strides[1] == 1);
  CHECK(TVMFFITensorCreateUnsafeView(tensor, CELL(DLTensor, tensor), &view) == 0);
  TVMFFIObjectDecRef(tensor);

  DLManagedTensor* legacy;
  DLManagedTensorVersioned* exported;
  CHECK(Raised(TVMFFITensorToDLPack(view, &legacy), "BufferError", "read-only"));
  CHECK(TVMFFITensorToDLPackVersioned(view, &exported) == 0);
  TVMFFIObjectDecRef(view);
  CHECK(released == 0 && exported->flags == DLPACK_FLAG_BITMASK_READ_ONLY &&
        exported->version.minor == 4);
  exported->deleter(exported);
  CHECK(released == 1);

  loan.flags = 0;
  DLPackManagedTensorAllocator previous = Lend;
  CHECK(Raised(TVMFFIEnvTensorAlloc(&loan.dl_tensor, &tensor), "RuntimeError", "allocator"));
  CHECK(TVMFFIEnvSetDLPackManagedTensorAllocator(Lend, 0, &previous) == 0 && previous == NULL);
  CHECK(Raised(TVMFFIEnvTensorAlloc(&(DLTensor){0}, &tensor), "ValueError", "matrices only"));
  CHECK(TVMFFIEnvTensorAlloc(&loan.dl_tensor, &tensor) == 0 &&
        TVMFFITensorToDLPack(tensor, &legacy) == 0);
  TVMFFIObjectDecRef(tensor);
  CHECK(TVMFFITensorFromDLPack(legacy, 0, 1, &tensor) == 0 && released == 1);
  TVMFFIObjectDecRef(tensor);
  CHECK(released == 2);
}

static int Create(void** out) { return *out = &released, ++released, 0; }
static int Destroy(void* held) { return *(int*)held = -1, 0; }
static int Interrupted(void) { return -1; }
static int TakeLock(void) { return 0; }
static void DropLock(int state) { released = state + 9; }

static void Environment(void) {
  void *previous = &released, *slot = NULL;
  CHECK(TVMFFIEnvSetStream(kDLCUDA, 1, &slot, &previous) == 0 && previous == NULL);
  CHECK(TVMFFIEnvGetStream(kDLCUDA, 1) == &slot && TVMFFIEnvGetStream(kDLCUDA, 0) == NULL);

  released = 0;
  CHECK(TVMFFIHandleInitOnce(&slot, Create) == 0 && TVMFFIHandleInitOnce(&slot, Create) == 0);
  CHECK(released == 1 && TVMFFIHandleDeinitOnce(&slot, Destroy) == 0 && released == -1 && !slot);

  CHECK(TVMFFIEnvCheckSignals() == 0);
  CHECK(Raised(TVMFFIEnvRegisterCAPI("PyOther", NULL), "ValueError", "PyOther"));
  TVMFFIEnvRegisterCAPI("PyErr_CheckSignals", (void*)Interrupted);
  TVMFFIEnvRegisterCAPI("PyGILState_Ensure", (void*)TakeLock);
  TVMFFIEnvRegisterCAPI("PyGILState_Release", (void*)DropLock);
  CHECK(TVMFFIEnvCheckSignals() == -1 && released == 9);
}

int main(void) {
  Values();
  BigIntegers();
  Allocator();
  Functions();
  Errors();
  Types();
  DataTypes();
  Tensors();
  Environment();
  puts("all checks passed");
  return 0;
}
