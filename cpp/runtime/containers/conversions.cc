// Conversions to the built-in types, and the search for a container's device.
#include <tvm/ffi/container/dict.h>
#include <tvm/ffi/container/list.h>
#include <tvm/ffi/container/tensor.h>

#include <unordered_set>

#include "core/builtins.h"

namespace tvm::ffi::runtime {
namespace {

DLDevice FirstNonCpuDevice(const Any& root) {
  std::vector<TVMFFIAny> pending{root.raw()};
  std::unordered_set<const TVMFFIObject*> seen;
  while (!pending.empty()) {
    TVMFFIAny value = pending.back();
    pending.pop_back();
    if (value.type_index == kTVMFFITensor) {
      DLDevice device = TVMFFITensorGetDLTensorPtr(value.v_obj)->device;
      if (device.device_type != kDLCPU) return device;
    } else if (impl::IsSequence(value) && seen.insert(value.v_obj).second) {
      const TVMFFISeqCell& cell = impl::SeqCell(value.v_obj);
      for (int64_t i = cell.size; i-- > 0;) pending.push_back(impl::Items(cell)[i]);
    } else if (impl::IsMapping(value) && seen.insert(value.v_obj).second) {
      const impl::Table& table = impl::TableOf(value.v_obj);
      for (uint64_t at = table.back(); at != impl::kNoPosition; at = table.prev(at)) {
        pending.push_back(table.at(at).value);
      }
    }
  }
  return {kDLCPU, 0};
}

template <typename... Refs>
void DefineConversions() {
  (impl::DefineConvert<Refs>(TypeToRuntimeTypeIndex<Refs>::v()), ...);
}

}  // namespace

TVM_FFI_STATIC_INIT_BLOCK() {
  DefineConversions<ObjectRef, Error, Function, Shape, Tensor, Array<Any>, List<Any>, Map<Any, Any>,
                    Dict<Any, Any>>();
  impl::DefineConvert<String>(kTVMFFIStr);
  impl::DefineConvert<Bytes>(kTVMFFIBytes);

  Builtin(
      "ffi.String", "The argument as a string value.", [](String text) { return text; }, "text");
  Builtin(
      "ffi.Bytes", "The argument as a bytes value.", [](Bytes content) { return content; },
      "content");
  Builtin("ffi.ContainerFindFirstNonCPUDevice",
          "The device of the first tensor within `container` that is not on the CPU, else the CPU.",
          FirstNonCpuDevice, "container");
}

}  // namespace tvm::ffi::runtime
