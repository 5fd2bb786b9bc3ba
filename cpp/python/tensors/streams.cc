// The current stream of each device on this thread, and what Python needs of the CUDA driver.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>
#include <tvm/ffi/extra/c_env_api.h>

#include "conversion/cuda.h"
#include "conversion/dlpack.h"
#include "conversion/producers.h"
#include "wrappers/globals.h"

namespace tvm::ffi::python {

namespace {

// A capsule for memory that `owner` keeps alive. No strides mean a contiguous tensor.
nb::object CapsuleAt(nb::handle owner, uintptr_t address, std::pair<int, int> device,
                     std::pair<uint8_t, uint8_t> dtype, std::vector<int64_t> shape,
                     std::vector<int64_t> strides, bool read_only) {
  if (!strides.empty() && strides.size() != shape.size()) {
    Throw(PyExc_BufferError, "The array has %zu axes, but %zu strides", shape.size(),
          strides.size());
  }
  DLTensor described{reinterpret_cast<void*>(address),
                     {static_cast<DLDeviceType>(device.first), device.second},
                     static_cast<int32_t>(shape.size()),
                     {dtype.first, dtype.second, 1},
                     shape.data(),
                     strides.empty() ? nullptr : strides.data(),
                     0};
  return ExportCapsule(Own(ImportBorrowed(described, owner, read_only)).raw().v_obj, true);
}

}  // namespace

void BindStreams(nb::module_& module) {
  module.def("_capsule_at", CapsuleAt, "owner"_a, "address"_a, "device"_a, "dtype"_a, "shape"_a,
             "strides"_a, "read_only"_a);
  module.def(
      "_chosen_stream",
      [](int32_t type, int32_t id) -> nb::object {
        std::optional<void*> stream = ChosenStream({static_cast<DLDeviceType>(type), id});
        if (!stream) return nb::none();
        return nb::int_(reinterpret_cast<uintptr_t>(*stream));
      },
      "device_type"_a, "device_id"_a);
  module.def(
      "_count_choice",
      [](int32_t type, int32_t id, bool begins) {
        if (begins) return ChosenDevices().push_back({static_cast<DLDeviceType>(type), id});
        if (!ChosenDevices().empty()) ChosenDevices().pop_back();
      },
      "device_type"_a, "device_id"_a, "begins"_a);
  module.def(
      "_cuda_device_of",
      [](uintptr_t address) {
        DLDevice device = cuda::DeviceOf(address);
        return std::pair{int{device.device_type}, device.device_id};
      },
      "address"_a);
  module.def(
      "_order_streams",
      [](int32_t type, int32_t id, uintptr_t first, uintptr_t second) {
        cuda::Order({static_cast<DLDeviceType>(type), id}, reinterpret_cast<void*>(first),
                    reinterpret_cast<void*>(second));
      },
      "device_type"_a, "device_id"_a, "first"_a, "second"_a);
  module.def(
      "_env_get_current_stream",
      [](int32_t type, int32_t id) {
        return reinterpret_cast<uintptr_t>(TVMFFIEnvGetStream(type, id));
      },
      "device_type"_a, "device_id"_a);
  module.def(
      "_env_set_current_stream",
      [](int32_t type, int32_t id, uintptr_t stream) {
        void* earlier = nullptr;
        impl::CheckStatus(TVMFFIEnvSetStream(type, id, reinterpret_cast<void*>(stream), &earlier));
        return reinterpret_cast<uintptr_t>(earlier);
      },
      "device_type"_a, "device_id"_a, "stream"_a);
}

}  // namespace tvm::ffi::python
