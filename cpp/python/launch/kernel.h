// A kernel that the driver has loaded, and the one call that launches it. None of it needs the GIL.
#ifndef TVM_FFI_PYTHON_LAUNCH_KERNEL_H_
#define TVM_FFI_PYTHON_LAUNCH_KERNEL_H_

#include <atomic>
#include <string>
#include <vector>

#include "interpreter/api.h"

namespace tvm::ffi::python::launch {

struct Geometry {
  int64_t grid[3], block[3], shared_bytes;
};

// Such as 90, for sm_90.
int ArchitectureOf(int device);

// That of the thread's context, or else the first.
int CurrentDevice();

// It is never unloaded, since a CUDA graph may hold it.
class Kernel {
 public:
  Kernel(int device, const std::string& image, const std::string& symbol);

  // Needs a driver of CUDA 12.4 or later.
  std::vector<size_t> ParameterSizes() const;

  // The extents must be positive. Those past the device's limits are a ValueError about `label`.
  void Launch(std::string_view label, const Geometry& geometry, void** arguments) const;

 private:
  void RequireWithinLimits(std::string_view label, const Geometry& geometry) const;

  int device_;
  void *context_, *function_;
  int most_grid_[3], most_block_[3], most_threads_, most_shared_;
  mutable std::atomic<int> shared_allowed_;
};

}  // namespace tvm::ffi::python::launch

#endif  // TVM_FFI_PYTHON_LAUNCH_KERNEL_H_
