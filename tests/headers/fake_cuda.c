// The few calls of a device guard, for two GPUs. As CUDA documents, setting a device creates its
// primary context and makes that current. A context is the address of its device's flag.
#include <stddef.h>

int active[2];
static _Thread_local int* current;

int cudaGetDevice(int* device) { return *device = current ? (int)(current - active) : 0, 0; }
int cudaSetDevice(int device) { return *(current = active + device) = 1, 0; }
int cuDeviceGet(int* device, int index) { return *device = index, 0; }
int cuCtxGetCurrent(int** context) { return *context = current, 0; }
int cuCtxSetCurrent(int* context) { return current = context, 0; }
int cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* is_active) {
  return *flags = 0, *is_active = active[device], 0;
}

int cudaGetLastError(void) { return 0; }
int cudaDriverGetVersion(int* version) { return *version = 0, 0; }
const char* cudaGetErrorName(int status) { return (void)status, ""; }
const char* cudaGetErrorString(int status) { return (void)status, ""; }
