// Registers what the file `<this library>.spec` lists, so that one build serves any registry.
// A record is five strings, each ended by a NUL: kind, name, doc, metadata or parent, and flags.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tvm/ffi/c_api.h>

static TVMFFIByteArray Span(const char* text) { return (TVMFFIByteArray){text, strlen(text)}; }

static void Check(int status) {
  if (status != 0) abort();
}

static int CountArguments(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
  (void)self, (void)args;
  *result = (TVMFFIAny){.type_index = kTVMFFIInt, .v_int64 = count};
  return 0;
}

static int GetNone(void* field, TVMFFIAny* result) {
  (void)field;
  *result = (TVMFFIAny){0};
  return 0;
}

static int32_t DefineType(const char* key, const char* doc, const char* parent_key) {
  TVMFFIByteArray name = Span(key), parent_name = Span(parent_key);
  int32_t parent;
  Check(TVMFFITypeKeyToIndex(&parent_name, &parent));
  int32_t depth = TVMFFIGetTypeInfo(parent)->type_depth + 1;
  int32_t index = TVMFFITypeGetOrAllocIndex(&name, -1, depth, 0, 1, parent);
  TVMFFITypeMetadata metadata = {.doc = Span(doc), .total_size = sizeof(TVMFFIObject)};
  Check(TVMFFITypeRegisterMetadata(index, &metadata));
  return index;
}

// Fields and methods belong to the type before them.
static void Define(char* const record[5]) {
  static int32_t type;
  const char* kind = record[0];
  TVMFFIByteArray name = Span(record[1]), doc = Span(record[2]), metadata = Span(record[3]);
  int64_t flags = atol(record[4]);
  if (strcmp(kind, "signal") == 0) {
    raise((int)flags);
  } else if (strcmp(kind, "exit") == 0) {
    exit((int)flags);
  } else if (strcmp(kind, "print") == 0) {
    puts(record[1]), fflush(stdout);
  } else if (strcmp(kind, "type") == 0) {
    type = DefineType(record[1], record[2], record[3]);
  } else if (strcmp(kind, "field") == 0) {
    TVMFFIFieldInfo field = {
        .name = name, .doc = doc, .metadata = metadata, .flags = flags, .getter = GetNone};
    field.field_static_type_index = kTVMFFIAny;
    Check(TVMFFITypeRegisterField(type, &field));
  } else {
    TVMFFIObjectHandle function;
    Check(TVMFFIFunctionCreate(NULL, CountArguments, NULL, &function));
    TVMFFIMethodInfo info = {name, doc, metadata, flags, {.type_index = kTVMFFIFunction}};
    info.method.v_obj = function;
    Check(strcmp(kind, "method") == 0 ? TVMFFITypeRegisterMethod(type, &info)
                                      : TVMFFIFunctionSetGlobalFromMethodInfo(&info, 0));
    TVMFFIObjectDecRef(function);
  }
}

__attribute__((constructor)) static void DefineAll(void) {
  static char anchor, path[8192];
  Dl_info library;
  Check(!dladdr(&anchor, &library));
  snprintf(path, sizeof(path), "%s.spec", library.dli_fname);
  FILE* spec = fopen(path, "rb");
  Check(spec == NULL);
  char* record[5] = {NULL};
  size_t sizes[5] = {0};
  for (int i = 0; getdelim(&record[i], &sizes[i], '\0', spec) >= 0; i = (i + 1) % 5) {
    if (i == 4) Define(record);
  }
  for (int i = 0; i < 5; ++i) free(record[i]);
  fclose(spec);
}
