// DLDevice as a value. A parameter also takes its name, such as "cpu" or "cuda:1".
#ifndef TVM_FFI_DEVICE_H_
#define TVM_FFI_DEVICE_H_

#include <tvm/ffi/any.h>

namespace tvm::ffi {
namespace impl {

struct DeviceName {
  const char* name;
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
                                                            {"xpu", kDLOneAPI},
                                                            {"webgpu", kDLWebGPU},
                                                            {"wgpu", kDLWebGPU},
                                                            {"hexagon", kDLHexagon},
                                                            {"maia", kDLMAIA},
                                                            {"trn", kDLTrn},
                                                            {"tpu", kDLTPU},
                                                            {"tpu_host", kDLTPUHost},
                                                            {"ascend", kDLAscend}};

TVM_FFI_OUTLINE bool ParseDevice(std::string_view text, DLDevice& device) {
  std::string_view name = text.substr(0, text.find(':'));
  if (name.size() + 1 == text.size()) return false;
  int64_t id = 0;
  for (size_t i = name.size() + 1; i < text.size(); ++i) {
    id = id * 10 + (text[i] - '0');
    if (text[i] < '0' || text[i] > '9' || id > INT32_MAX) return false;
  }
  for (const DeviceName& known : kDeviceNames) {
    if (name != known.name) continue;
    device = {known.type, static_cast<int32_t>(id)};
    return true;
  }
  return false;
}

template <typename Device>
struct DeviceTraits : InlineTraits<DeviceTraits<Device>, Device, kTVMFFIDevice> {
  static void CopyToAnyView(Device device, TVMFFIAny* out) {
    *out = MakeValue(kTVMFFIDevice);
    out->v_device = device;
  }
  static Device CopyFromAnyViewAfterCheck(const TVMFFIAny* value) { return value->v_device; }
  static std::optional<Device> TryCastFromAnyView(const TVMFFIAny* value) {
    if (value->type_index == kTVMFFIDevice) return value->v_device;
    if (Device named; ParseDevice(TextOf(value), named)) return named;
    return std::nullopt;
  }
};

}  // namespace impl

template <>
struct TypeTraits<DLDevice> : impl::DeviceTraits<DLDevice> {};

}  // namespace tvm::ffi

#endif  // TVM_FFI_DEVICE_H_
