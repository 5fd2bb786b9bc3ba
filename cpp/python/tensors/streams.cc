// The current stream of each device, on this thread.
#include <tvm/ffi/extra/c_env_api.h>

#include "interpreter/api.h"

namespace tvm::ffi::python {

void BindStreams(nb::module_& module) {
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
