// Loads a CUBIN, fat binary or PTX and launches its kernels, from plain C++. See docs/gpu.md.
#ifndef TVM_FFI_EXTRA_CUDA_CUBIN_LAUNCHER_H_
#define TVM_FFI_EXTRA_CUDA_CUBIN_LAUNCHER_H_

#include <tvm/ffi/error.h>
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/ffi/extra/cuda/base.h>
#include <tvm/ffi/extra/cuda/internal/image.h>
#include <tvm/ffi/extra/cuda/internal/unified_api.h>
#include <tvm/ffi/string.h>

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

namespace tvm::ffi {
inline namespace TVM_FFI_IMPL_CUDA_FLAVOR {

/// A kernel, usable from any thread and on any device. One that came from a CubinModule keeps the
/// module's code loaded.
class CubinKernel {
 public:
  /// Finds a kernel in a library that the caller keeps loaded. Throws RuntimeError if it is absent.
  CubinKernel(cuda_api::LibraryHandle library, const char* name) {
    try {
      TVM_FFI_CHECK_CUDA_ERROR(cuda_api::GetKernel(&kernel_, library, name));
    } catch (const Error& error) {
      TVM_FFI_THROW(RuntimeError) << error.message() << ", while looking for the kernel `" << name
                                  << "`";
    }
  }

  /// Queues the kernel on `stream`, which must belong to the current device. `args` holds the
  /// address of each argument. Pass the result to TVM_FFI_CHECK_CUBIN_LAUNCHER_CUDA_ERROR.
  cuda_api::ResultType Launch(void** args, dim3 grid, dim3 block, cuda_api::StreamHandle stream,
                              uint32_t dyn_smem_bytes = 0) const {
    return cuda_api::LaunchKernel(kernel_, args, grid, block, stream, dyn_smem_bytes);
  }

  /// Launches with attributes, such as a cluster size. See cuda_api::ConstructLaunchConfig.
  cuda_api::ResultType LaunchEx(void** args, const cuda_api::LaunchConfig& config) const {
    return cuda_api::LaunchKernelEx(kernel_, args, config);
  }

  cuda_api::KernelHandle GetHandle() const { return kernel_; }

 private:
  friend class CubinModule;

  cuda_api::ResultType AllowDynamicSharedMemory(int bytes, cuda_api::DeviceHandle device) const {
    if (bytes < 0) {
      constexpr auto kOptInLimit =
          static_cast<cuda_api::DeviceAttrType>(cudaDevAttrMaxSharedMemoryPerBlockOptin);
      int fixed = 0;
      if (auto status = cuda_api::GetDeviceAttribute(&bytes, kOptInLimit, device)) return status;
      if (auto status = cuda_api::GetKernelSharedMem(kernel_, fixed, device)) return status;
      bytes -= fixed;
    }
    return cuda_api::SetKernelMaxDynamicSharedMem(kernel_, bytes, device);
  }

  cuda_api::KernelHandle kernel_ = nullptr;
  std::shared_ptr<void> library_;
};

/// A loaded CUBIN, fat binary or PTX. It belongs to no context, and the driver has its own copy of
/// the image. The constructors throw RuntimeError if there is no driver or it refuses the image.
class CubinModule {
 public:
  /// Throws ValueError for an empty or truncated image.
  CubinModule(const void* image, size_t size) { Load(impl::WholeCudaImage(image, size).data()); }
  explicit CubinModule(const Bytes& image) : CubinModule(image.data(), image.size()) {}

  /// With no size, the image is trusted to be whole, and PTX to end in a NUL.
  explicit CubinModule(const char* image) { Load(image); }
  explicit CubinModule(const unsigned char* image) { Load(image); }

  CubinKernel GetKernel(const char* name) const {
    CubinKernel kernel(GetHandle(), name);
    kernel.library_ = library_;
    return kernel;
  }

  CubinKernel operator[](const char* name) const { return GetKernel(name); }

  /// Also lets the kernel use this many bytes of dynamic shared memory, where the default limit is
  /// 48 KiB; -1 asks for all there is. Devices may differ, so it throws only if every one refuses.
  CubinKernel GetKernelWithMaxDynamicSharedMemory(const char* name,
                                                  int64_t dynamic_smem_max = -1) const {
    if (dynamic_smem_max < -1 || dynamic_smem_max > INT32_MAX) {
      TVM_FFI_THROW(ValueError) << dynamic_smem_max << " is not a size of dynamic shared memory";
    }
    CubinKernel kernel = GetKernel(name);
    int devices = 0;
    TVM_FFI_CHECK_CUDA_ERROR(cuda_api::GetDeviceCount(&devices));
    int refusals = 0;
    for (int id = 0; id < devices; ++id) {
      try {
        TVM_FFI_CHECK_CUDA_ERROR(kernel.AllowDynamicSharedMemory(static_cast<int>(dynamic_smem_max),
                                                                 cuda_api::GetDeviceHandle(id)));
      } catch (const Error& error) {
        if (++refusals < devices) continue;
        TVM_FFI_THROW(RuntimeError)
            << error.message() << ", while allowing the kernel `" << name << "` "
            << dynamic_smem_max << " bytes of dynamic shared memory";
      }
    }
    return kernel;
  }

  cuda_api::LibraryHandle GetHandle() const {
    return static_cast<cuda_api::LibraryHandle>(library_.get());
  }

 private:
  void Load(const void* image) {
    if (image == nullptr) TVM_FFI_THROW(ValueError) << "The CUDA image is null";
    cuda_api::LibraryHandle library = nullptr;
    TVM_FFI_CHECK_CUDA_ERROR(cuda_api::LoadLibrary(&library, image));
    // The result is dropped: at exit, CUDA may have shut down first.
    library_.reset(library,
                   [](cuda_api::LibraryHandle loaded) { cuda_api::UnloadLibrary(loaded); });
  }

  std::shared_ptr<void> library_;
};

}  // namespace TVM_FFI_IMPL_CUDA_FLAVOR

namespace impl {

/// Loads an array with its size checked, or else whatever a constructor accepts.
template <typename Module, typename Image>
Module LoadCudaImage(const Image& image) {
  if constexpr (std::extent_v<Image> != 0) {
    return Module(image, sizeof(image));
  } else {
    return Module(image);
  }
}

}  // namespace impl
}  // namespace tvm::ffi

// The holder is local to its file, or else two libraries that use one name would share an image.
// It is never freed, because other threads may still be launching at exit.
#define TVM_FFI_IMPL_EMBEDDED_MODULE(Holder, ...)            \
  namespace {                                                \
  struct Holder {                                            \
    ::tvm::ffi::CubinModule mod;                             \
    [[maybe_unused]] static Holder* Global() {               \
      static Holder* const loaded = new Holder{__VA_ARGS__}; \
      return loaded;                                         \
    }                                                        \
  };                                                         \
  }                                                          \
  static_assert(true)

/// Declares, at namespace scope, an image that the build supplies under `name`. It is loaded on
/// first use, and `EmbedCubinModule_<name>::Global()->mod` is its CubinModule.
#define TVM_FFI_EMBED_CUBIN(name)                                                              \
  extern "C" __attribute__((visibility("hidden"))) const char __tvm_ffi__cubin_##name[];       \
  extern "C" __attribute__((visibility("hidden"))) const char __tvm_ffi__cubin_##name##_end[]; \
  TVM_FFI_IMPL_EMBEDDED_MODULE(                                                                \
      EmbedCubinModule_##name,                                                                 \
      ::tvm::ffi::CubinModule(__tvm_ffi__cubin_##name,                                         \
                              reinterpret_cast<uintptr_t>(__tvm_ffi__cubin_##name##_end) -     \
                                  reinterpret_cast<uintptr_t>(__tvm_ffi__cubin_##name)))

/// The same for an image that the source holds itself, as from `bin2c` or `#embed`.
#define TVM_FFI_EMBED_CUBIN_FROM_BYTES(name, image)     \
  TVM_FFI_IMPL_EMBEDDED_MODULE(EmbedCubinModule_##name, \
                               ::tvm::ffi::impl::LoadCudaImage<::tvm::ffi::CubinModule>(image))

/// Looks a kernel up in an embedded image. Keep the result in a static variable.
#define TVM_FFI_EMBED_CUBIN_GET_KERNEL(name, kernel_name) \
  (EmbedCubinModule_##name::Global()->mod.GetKernel(kernel_name))

#endif  // TVM_FFI_EXTRA_CUDA_CUBIN_LAUNCHER_H_
