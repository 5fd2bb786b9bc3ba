// Stands in for libcuda.so.1. Its memory is the host's, and it notes which stream waits for which.
#include <stdint.h>
#include <stdlib.h>

enum { kCapturing = 0xca0 };
int64_t waits[64][2], wait_count, allocations, depth;

int cuInit(unsigned flags) { return (int)flags; }
int cuDeviceGet(int* device, int index) { return *device = index, 0; }
int cuDevicePrimaryCtxRetain(void** context, int device) { return *context = waits + device, 0; }
int cuCtxPushCurrent_v2(void* context) { return ++depth, context == NULL; }
int cuCtxPopCurrent_v2(void** context) { return --depth, *context = NULL, 0; }
int cuCtxGetDevice(int* device) { return *device = 0, 0; }
int cuGetErrorName(int status, const char** name) { return *name = "FAKE_ERROR", status * 0; }
int cuStreamIsCapturing(int64_t stream, int* status) { return *status = stream == kCapturing, 0; }

int cuEventCreate(int64_t** event, unsigned flags) { return *event = malloc(8), flags != 2; }
int cuEventRecord(int64_t* event, int64_t stream) { return *event = stream, depth == 0; }
int cuEventDestroy_v2(int64_t* event) { return free(event), 0; }
int cuStreamWaitEvent(int64_t stream, int64_t* event, unsigned flags) {
  waits[wait_count][0] = stream;
  waits[wait_count++][1] = *event;
  return (int)flags;
}

// Every pointer is to device memory (2) of device 0, which is not managed.
int cuPointerGetAttribute(int* value, int attribute, void* pointer) {
  return *value = attribute == 2 ? 2 : 0, pointer == NULL;
}
int cuMemAlloc_v2(void** memory, size_t size) {
  if (size >> 40) return 2;
  return ++allocations, *memory = malloc(size), depth == 0;
}
int cuMemFree_v2(void* memory) { return --allocations, free(memory), 0; }
