// A stand-in for libcuda.so.1, with two devices, which records the last launch. It reads the sizes
// of a kernel's parameters from the CUBIN, so what it records is what a GPU would get.
#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kInvalidValue = 1, kInvalidDevice = 101, kInvalidImage = 200, kInvalidContext = 201 };
enum { kInvalidHandle = 400, kNotFound = 500, kStaticShared = 1024, kOptInShared = 232448 };

typedef struct {
  intptr_t context;
  char* image;
} Module;

typedef struct {
  intptr_t context;
  char symbol[256];
  int count, sizes[256], shared_allowed;
} Function;

struct {
  int64_t launches, loads, device, stream, geometry[7], size, fail_with;
  char symbol[256];
  unsigned char bytes[4096];
} record;

// A context is its device's index plus one.
static _Thread_local intptr_t contexts[16];
static _Thread_local int depth;

int cuInit(unsigned flags) { return flags; }
// NVRTC asks for this, and does without.
int cuGetExportTable(const void** table, const void* id) {
  return (void)id, *table = NULL, kInvalidValue;
}
int cuGetErrorName(int status, const char** name) {
  return *name = status == kInvalidImage ? "CUDA_ERROR_INVALID_IMAGE" : "CUDA_ERROR_OTHER", 0;
}
int cuDeviceGet(int* device, int index) { return *device = index, index < 2 ? 0 : kInvalidDevice; }
int cuDeviceGetAttribute(int* value, int attribute, int device) {
  static const int kValues[98] = {[2] = 1024,  [3] = 1024,  [4] = 64, [5] = INT32_MAX,
                                  [6] = 65535, [7] = 65535, [75] = 9, [97] = kOptInShared};
  return *value = kValues[attribute] - (attribute == 75 && device == 1), 0;
}
int cuDevicePrimaryCtxRetain(intptr_t* context, int device) { return *context = device + 1, 0; }
int cuCtxGetCurrent(intptr_t* context) { return *context = contexts[depth], 0; }
int cuCtxGetDevice(int* device) {
  return *device = (int)contexts[depth] - 1, depth == 0 ? kInvalidContext : 0;
}
int cuCtxPushCurrent_v2(intptr_t context) { return contexts[++depth] = context, 0; }
int cuCtxPopCurrent_v2(intptr_t* context) { return *context = contexts[depth--], 0; }
int cuMemAlloc_v2(void** data, size_t size) {
  return *data = aligned_alloc(256, (size + 255) / 256 * 256), 0;
}
int cuMemFree_v2(void* data) { return free(data), 0; }

int cuModuleLoadData(Module** module, const Elf64_Ehdr* image) {
  if (memcmp(image, ELFMAG, SELFMAG) != 0) return kInvalidImage;
  size_t size = image->e_shoff + image->e_shnum * sizeof(Elf64_Shdr);
  *module = malloc(sizeof(Module));
  **module = (Module){contexts[depth], memcpy(malloc(size), image, size)};
  return __atomic_add_fetch(&record.loads, 1, __ATOMIC_RELAXED), 0;
}
int cuModuleUnload(Module* module) { return free(module->image), free(module), 0; }

int cuModuleGetFunction(Function** found, const Module* module, const char* symbol) {
  const Elf64_Ehdr* head = (const Elf64_Ehdr*)module->image;
  const Elf64_Shdr* sections = (const Elf64_Shdr*)(module->image + head->e_shoff);
  for (const Elf64_Shdr* each = sections; each != sections + head->e_shnum; ++each) {
    const char* name = module->image + sections[head->e_shstrndx].sh_offset + each->sh_name;
    if (strncmp(name, ".nv.info.", 9) != 0 || strcmp(name + 9, symbol) != 0) continue;
    Function* function = *found = calloc(1, sizeof(Function));
    function->context = module->context;
    function->shared_allowed = 49152 - kStaticShared;
    snprintf(function->symbol, sizeof function->symbol, "%s", symbol);
    // An attribute has a format, a tag and 16 bits, which in format 4 count the bytes that follow.
    const uint16_t* at = (const uint16_t*)(module->image + each->sh_offset);
    for (const uint16_t* end = at + each->sh_size / 2; at < end;) {
      if (at[0] == 0x1704) ++function->count, function->sizes[at[4]] = at[7] >> 2;
      at += 2 + ((at[0] & 255) == 4 ? at[1] / 2 : 0);
    }
    return 0;
  }
  return kNotFound;
}

int cuFuncGetAttribute(int* value, int attribute, const Function* function) {
  *value = attribute == 0 ? 1024 : attribute == 1 ? kStaticShared : function->shared_allowed;
  return 0;
}
int cuFuncSetAttribute(Function* function, int attribute, int value) {
  if (attribute != 8 || value + kStaticShared > kOptInShared) return kInvalidValue;
  return function->shared_allowed = value, 0;
}
int cuFuncGetParamInfo(const Function* function, size_t index, size_t* offset, size_t* size) {
  if (index >= (size_t)function->count) return kInvalidValue;
  return *offset = 0, *size = function->sizes[index], 0;
}

int cuLaunchKernel(const Function* function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                   unsigned by, unsigned bz, unsigned shared, void* stream, void** arguments,
                   void** extra) {
  if (record.fail_with != 0) return (int)record.fail_with;
  if (function->context != contexts[depth]) return kInvalidHandle;
  if (extra != NULL || shared > (unsigned)function->shared_allowed) return kInvalidValue;
  memcpy(record.geometry, (int64_t[]){gx, gy, gz, bx, by, bz, shared}, sizeof record.geometry);
  memcpy(record.symbol, function->symbol, sizeof record.symbol);
  record.device = function->context - 1, record.stream = (intptr_t)stream;
  int size = 0;
  for (int i = 0; i < function->count; size += function->sizes[i++]) {
    memcpy(record.bytes + size, arguments[i], function->sizes[i]);
  }
  return record.size = size, __atomic_add_fetch(&record.launches, 1, __ATOMIC_RELAXED), 0;
}
