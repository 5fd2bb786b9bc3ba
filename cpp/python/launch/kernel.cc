#include "launch/kernel.h"

#include <tvm/ffi/extra/c_env_api.h>

#include <optional>

#include "conversion/cuda.h"

namespace tvm::ffi::python::launch {
namespace {

// The values of cuda.h: results, attributes of a device, and attributes of a function.
constexpr int kInvalidValue = 1, kNotFound = 500;
constexpr int kMostBlockX = 2, kMostGridX = 5, kMajor = 75, kMinor = 76, kMostSharedOptIn = 97;
constexpr int kMostThreads = 0, kStaticShared = 1, kMostDynamicShared = 8;

template <typename... Arguments>
auto Entry(const char* name) {
  return reinterpret_cast<int (*)(Arguments...)>(cuda::Find(name));
}

int DeviceAttribute(int attribute, int index) {
  int device, value;
  cuda::Call("cuDeviceGet", &device, index);
  return cuda::Call("cuDeviceGetAttribute", &value, attribute, device), value;
}

int FunctionAttribute(int attribute, void* function) {
  int value;
  return cuda::Call("cuFuncGetAttribute", &value, attribute, function), value;
}

void RequireAtMost(std::string_view label, const char* what, const char* axis, int64_t value,
                   int64_t most) {
  if (LIKELY(value <= most)) return;
  impl::Throw("ValueError",
              {label, ": ", what, axis, " is ", impl::Decimal(value),
               ", but this kernel can have at most ", impl::Decimal(most), " on this device"});
}

}  // namespace

int ArchitectureOf(int device) {
  cuda::Call("cuInit", 0u);
  return 10 * DeviceAttribute(kMajor, device) + DeviceAttribute(kMinor, device);
}

int CurrentDevice() {
  static const auto get = Entry<int*>("cuCtxGetDevice");
  int device;
  return get(&device) == 0 ? device : 0;
}

Kernel::Kernel(int device, const std::string& image, const std::string& symbol) : device_(device) {
  cuda::OnDevice scope(device);
  cuda::Call("cuCtxGetCurrent", &context_);
  void* module;
  cuda::Call("cuModuleLoadData", &module, image.data());
  int status =
      Entry<void**, void*, const char*>("cuModuleGetFunction")(&function_, module, symbol.c_str());
  if (status != 0) cuda::Call("cuModuleUnload", module);
  if (status == kNotFound) {
    impl::Throw("ValueError", {"The image has no kernel with the symbol ", symbol,
                               ". Declare it `extern \"C\"`, or give its mangled name"});
  }
  cuda::Require("cuModuleGetFunction", status);
  for (int axis = 0; axis < 3; ++axis) {
    most_grid_[axis] = DeviceAttribute(kMostGridX + axis, device);
    most_block_[axis] = DeviceAttribute(kMostBlockX + axis, device);
  }
  most_threads_ = FunctionAttribute(kMostThreads, function_);
  most_shared_ =
      DeviceAttribute(kMostSharedOptIn, device) - FunctionAttribute(kStaticShared, function_);
  shared_allowed_ = FunctionAttribute(kMostDynamicShared, function_);
}

std::vector<size_t> Kernel::ParameterSizes() const {
  cuda::OnDevice scope(device_);
  auto describe = Entry<void*, size_t, size_t*, size_t*>("cuFuncGetParamInfo");
  std::vector<size_t> sizes;
  for (size_t offset, size;; sizes.push_back(size)) {
    int status = describe(function_, sizes.size(), &offset, &size);
    if (status == kInvalidValue) return sizes;  // There is no other way to learn their number.
    cuda::Require("cuFuncGetParamInfo", status);
  }
}

void Kernel::RequireWithinLimits(std::string_view label, const Geometry& geometry) const {
  constexpr const char* kAxes[] = {"x", "y", "z"};
  const auto& [grid, block, shared_bytes] = geometry;
  for (int axis = 0; axis < 3; ++axis) {
    RequireAtMost(label, "the grid's ", kAxes[axis], grid[axis], most_grid_[axis]);
    RequireAtMost(label, "the block's ", kAxes[axis], block[axis], most_block_[axis]);
  }
  RequireAtMost(label, "the number of threads in a block", "", block[0] * block[1] * block[2],
                most_threads_);
  RequireAtMost(label, "the number of bytes of shared memory", "", shared_bytes, most_shared_);
}

void Kernel::Launch(std::string_view label, const Geometry& geometry, void** arguments) const {
  using U = unsigned;
  static const auto get_context = Entry<void**>("cuCtxGetCurrent");
  static const auto launch =
      Entry<void*, U, U, U, U, U, U, U, void*, void**, void**>("cuLaunchKernel");
  RequireWithinLimits(label, geometry);
  void* current = nullptr;
  get_context(&current);
  std::optional<cuda::OnDevice> scope;
  if (UNLIKELY(current != context_)) scope.emplace(device_);
  // Straight to the most, so that threads which race here agree.
  if (UNLIKELY(geometry.shared_bytes > shared_allowed_.load(std::memory_order_acquire))) {
    cuda::Call("cuFuncSetAttribute", function_, kMostDynamicShared, most_shared_);
    shared_allowed_ = most_shared_;
  }
  const auto& [grid, block, shared_bytes] = geometry;
  int status = launch(function_, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                      shared_bytes, TVMFFIEnvGetStream(kDLCUDA, device_), arguments, nullptr);
  if (UNLIKELY(status != 0)) cuda::Require(impl::Join({label, ": cuLaunchKernel"}).c_str(), status);
}

}  // namespace tvm::ffi::python::launch
