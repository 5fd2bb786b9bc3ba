#include "conversion/cuda.h"

#include <tvm/ffi/impl/tensor_alloc.h>
// After Python.h and its settings.
#include <dlfcn.h>

#include <atomic>
#include <memory>
#include <vector>

namespace tvm::ffi::python::cuda {
namespace {

// The values of cuda.h.
constexpr int kOutOfMemory = 2, kIsManaged = 8, kDeviceOrdinal = 9, kMemoryType = 2,
              kHostMemory = 1;
constexpr unsigned kDisableTiming = 2, kAttachGlobal = 1;

void* const kLegacyStream = reinterpret_cast<void*>(1);

bool IsCapturing(void* stream) {
  int status = 0;
  // The default stream is never captured, and asking fails while another is.
  if (stream != nullptr) Call("cuStreamIsCapturing", stream, &status);
  return status != 0;
}

void WaitForRocm(void* stream) {
  void* library = dlopen("libamdhip64.so", RTLD_NOW);
  void* wait = library != nullptr ? dlsym(library, "hipStreamSynchronize") : nullptr;
  if (wait == nullptr || reinterpret_cast<int (*)(void*)>(wait)(stream) != 0) {
    impl::Throw("BufferError", {"Cannot wait for a ROCm stream through libamdhip64.so"});
  }
}

}  // namespace

void* Find(const char* function) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  void* found = library != nullptr ? dlsym(library, function) : nullptr;
  if (found != nullptr) return found;
  impl::Throw("RuntimeError", {"The CUDA driver, libcuda.so.1, is missing or lacks ", function});
}

void Require(const char* function, int status) {
  if (status == 0) return;
  const char* name = nullptr;
  reinterpret_cast<int (*)(int, const char**)>(Find("cuGetErrorName"))(status, &name);
  impl::Throw(status == kOutOfMemory ? "MemoryError" : "RuntimeError",
              {function, " failed: ", name != nullptr ? name : "unknown error"});
}

OnDevice::OnDevice(int index) {
  static std::atomic<void*> contexts[64];  // retained for good
  bool is_kept = static_cast<size_t>(index) < std::size(contexts);
  void* context = is_kept ? contexts[index].load() : nullptr;
  if (int device; context == nullptr) {
    Call("cuInit", 0u);
    Call("cuDeviceGet", &device, index);
    Call("cuDevicePrimaryCtxRetain", &context, device);
    if (is_kept) contexts[index] = context;
  }
  Call("cuCtxPushCurrent_v2", context);
}

OnDevice::~OnDevice() {
  void* context;
  reinterpret_cast<int (*)(void**)>(Find("cuCtxPopCurrent_v2"))(&context);
}

void Order(DLDevice device, void* first, void* second) {
  for (void** stream : {&first, &second}) *stream = *stream == kLegacyStream ? nullptr : *stream;
  if (first == second) return;
  if (device.device_type == kDLROCM) return WaitForRocm(first);
  OnDevice scope(device.device_id);
  // A graph cannot wait for work outside it, nor the reverse.
  if (IsCapturing(first) != IsCapturing(second)) return;
  void* event;
  Call("cuEventCreate", &event, kDisableTiming);
  std::unique_ptr<void, int (*)(void*)> owner(
      event, reinterpret_cast<int (*)(void*)>(Find("cuEventDestroy_v2")));
  Call("cuEventRecord", event, first);
  Call("cuStreamWaitEvent", second, event, 0u);
}

DLDevice DeviceOf(uintptr_t address) {
  Call("cuInit", 0u);
  int index = 0, managed = 0, memory = 0;
  if (address == 0) return Call("cuCtxGetDevice", &index), DLDevice{kDLCUDA, index};
  for (auto [value, attribute] :
       {std::pair{&index, kDeviceOrdinal}, {&managed, kIsManaged}, {&memory, kMemoryType}}) {
    Call("cuPointerGetAttribute", value, attribute, address);
  }
  if (managed != 0) return {kDLCUDAManaged, index};
  return memory == kHostMemory ? DLDevice{kDLCUDAHost, 0} : DLDevice{kDLCUDA, index};
}

// Freeing waits for the device, so the memory is safe on any stream.
DLManagedTensorVersioned* Allocate(const DLTensor& like) {
  int64_t bytes = like.ndim < 0 ? -1 : impl::BytesOfTensor(like);
  if (bytes < 0) impl::Throw("ValueError", {"The shape of a new tensor is negative or too large"});
  struct Loan : DLManagedTensorVersioned {
    std::vector<int64_t> extents;
  };
  auto loan = std::make_unique<Loan>();
  loan->extents.assign(like.shape, like.shape + like.ndim);
  loan->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  DLTensor& tensor = loan->dl_tensor = {
      nullptr, like.device, like.ndim, like.dtype, loan->extents.data(), nullptr, 0};
  loan->deleter = [](DLManagedTensorVersioned* self) {
    std::unique_ptr<Loan> owner(static_cast<Loan*>(self));
    try {
      OnDevice scope(self->dl_tensor.device.device_id);
      Call("cuMemFree_v2", self->dl_tensor.data);
    } catch (const Error&) {  // The driver shuts down before the process does.
    }
  };
  OnDevice scope(like.device.device_id);
  auto size = static_cast<size_t>(std::max<int64_t>(bytes, 1));
  like.device.device_type == kDLCUDA ? Call("cuMemAlloc_v2", &tensor.data, size)
                                     : Call("cuMemAllocManaged", &tensor.data, size, kAttachGlobal);
  return loan.release();
}

}  // namespace tvm::ffi::python::cuda
