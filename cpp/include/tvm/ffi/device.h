// DLDevice as a value. A parameter also takes its name, such as "cpu" or "cuda:1".
#ifndef TVM_FFI_DEVICE_H_
#define TVM_FFI_DEVICE_H_

#include <tvm/ffi/any.h>

namespace tvm::ffi {
namespace impl {

struct DeviceName {
  std::string_view name;
  DLDeviceType type;
};

// The first entry for a type is its usual name.
TVM_FFI_LOCAL inline constexpr DeviceName kDeviceNames[] = {{"cpu", kDLCPU},
                                                            {"cuda", kDLCUDA},
                                                            {"cuda_host", kDLCUDAHost},
                                                            {"opencl", kDLOpenCL},
                                                            {"vulkan", kDLVulkan},
                                                            {"metal", kDLMetal},
                                                            {"mps", kDLMetal},
                                                            {"vpi", kDLVPI},
                                                            {"rocm", kDLROCM},
                                                            {"rocm_host", kDLROCMHost},
                                                            {"ext_dev", kDLExtDev},
                                                            {"cuda_managed", kDLCUDAManaged},
                                                            {"oneapi", kDLOneAPI},
                                                            {"webgpu", kDLWebGPU},
                                                            {"wgpu", kDLWebGPU},
                                                            {"hexagon", kDLHexagon},
                                                            {"maia", kDLMAIA},
                                                            {"trn", kDLTrn},
                                                            {"tpu", kDLTPU},
                                                            {"tpu_host", kDLTPUHost},
                                                            {"ascend", kDLAscend}};

TVM_FFI_OUTLINE std::optional<DLDevice> ParseDevice(std::string_view text) {
  size_t colon = text.find(':');
  int64_t id = 0;
  if (colon != text.npos) {
    if (colon + 1 == text.size()) return std::nullopt;
    for (char digit : text.substr(colon + 1)) {
      id = id * 10 + (digit - '0');
      if (digit < '0' || digit > '9' || id > INT32_MAX) return std::nullopt;
    }
  }
  for (const DeviceName& known : kDeviceNames) {
    if (known.name == text.substr(0, colon)) return DLDevice{known.type, static_cast<int32_t>(id)};
  }
  return std::nullopt;
}

}  // namespace impl

template <>
struct TypeTraits<DLDevice> : impl::InlineTraits<TypeTraits<DLDevice>, DLDevice, kTVMFFIDevice> {
  static void CopyToAnyView(DLDevice device, TVMFFIAny* out) {
    *out = impl::MakeValue(kTVMFFIDevice);
    out->v_device = device;
  }
  static DLDevice CopyFromAnyViewAfterCheck(const TVMFFIAny* value) { return value->v_device; }
  static std::optional<DLDevice> TryCastFromAnyView(const TVMFFIAny* value) {
    if (CheckAnyStrict(value)) return value->v_device;
    if (auto name = impl::TryText(value)) return impl::ParseDevice(*name);
    return std::nullopt;
  }
};

}  // namespace tvm::ffi

#endif  // TVM_FFI_DEVICE_H_
