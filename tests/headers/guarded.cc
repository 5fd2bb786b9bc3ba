// Prints the current device, and whether GPU 0 has a context, around a guard for GPU 1.
#include <tvm/ffi/extra/cuda/device_guard.h>

extern "C" int active[2];

static void Show() {
  int device = -1;
  cudaGetDevice(&device);
  std::printf("%d:%d ", device, active[0]);
}

static void Guard() {
  {
    tvm::ffi::CUDADeviceGuard guard(1);
    Show();
  }
  Show();
}

int main() {
  Guard();
  cudaSetDevice(0);
  Guard();
}
