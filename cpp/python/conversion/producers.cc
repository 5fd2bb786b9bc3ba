#include "conversion/producers.h"

#include <tvm/ffi/extra/c_env_api.h>

#include "conversion/cuda.h"
#include "conversion/scalars.h"
#include "interpreter/state.h"

namespace tvm::ffi::python {
namespace {

DLDevice StreamOwner(DLDevice device) {
  return {device.device_type == kDLCUDAManaged ? kDLCUDA : device.device_type, device.device_id};
}

bool IsSame(DLDevice a, DLDevice b) {
  return a.device_type == b.device_type && a.device_id == b.device_id;
}

}  // namespace

std::vector<DLDevice>& ChosenDevices() {
  thread_local std::vector<DLDevice> devices;
  return devices;
}

std::optional<void*> ChosenStream(DLDevice device) {
  for (DLDevice each : {device, StreamOwner(device)}) {
    if (void* stream = TVMFFIEnvGetStream(each.device_type, each.device_id)) return stream;
    for (DLDevice chosen : ChosenDevices()) {
      if (IsSame(chosen, each)) return nullptr;
    }
  }
  return std::nullopt;
}

nb::object CapsuleFor(nb::handle tensor, DLDevice device, void* stream) {
  return state.hooks.make_capsule(tensor, DeviceToPython(device),
                                  reinterpret_cast<uintptr_t>(stream));
}

void OrderBefore(const std::vector<Producer>& producers, DLDevice device, void* stream) {
  for (const Producer& each : producers) {
    if (each.ordered != stream) CapsuleFor(each.tensor, device, stream);
  }
}

void OrderAfter(const std::vector<Producer>& producers, DLDevice device, void* stream) {
  for (const Producer& each : producers) {
    if (each.own && IsSame(StreamOwner(each.device), StreamOwner(device))) {
      cuda::Order(device, stream, *each.own);
    }
  }
}

}  // namespace tvm::ffi::python
