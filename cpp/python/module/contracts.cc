// Makes the functions of `with_contract`.
#include <tvm/ffi/impl/contract/call.h>

#include "calls/plan.h"
#include "conversion/to_native.h"
#include "wrappers/holder.h"

namespace tvm::ffi::python {
namespace {

using contract::Contract;
using contract::Parameter;

// What a function from `with_contract` enforces, and the wrapper of the function that it calls.
struct Enforced {
  SharedContract contract;
  std::vector<Want> wants;
  Wrapper* target;
};

int CallEnforced(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
  TVM_FFI_SAFE_CALL_BEGIN();
  const auto& [shared, wants, target] =
      *static_cast<const Enforced*>(static_cast<Holder*>(self)->detail);
  const Contract& rules = *shared.rules;
  std::vector<Step> misfit;
  for (int at = 0; at < std::min(count, rules.count); ++at) {
    const Parameter& parameter = rules.parameters[at];
    if (parameter.has_text || wants[at].Takes(args[at], misfit) == Fit::kYes) continue;
    contract::Check check(rules, args);
    contract::Message write(check);
    write("%p", &parameter), write.PutType(args[at]), write(", but is declared with another type");
    write.Raise("TypeError");
  }
  TVMFFIObject* body = target->handle();
  return contract::CallChecked(rules, TVMFFIFunctionGetCellPtr(body)->safe_call, body, args, count,
                               result);
  TVM_FFI_SAFE_CALL_END();
}

// Python objects own all of it, so that the collector can see a cycle through the function.
nb::object Checked(nb::handle function, const SharedContract& shared, nb::iterable wants) {
  nb::object target =
      NewWrapper(state.types.function, RequireObject(function, kTVMFFIFunction).Detach().v_obj);
  auto* enforced = new Enforced{shared, {}, AsWrapper(target)};
  nb::capsule owner(enforced, [](void* self) noexcept { delete static_cast<Enforced*>(self); });
  for (nb::handle want : wants) enforced->wants.emplace_back(want);
  nb::tuple held = nb::make_tuple(target, owner);
  return NewWrapper(state.types.function,
                    NewHolder(kTVMFFIFunction, held.ptr(), CallEnforced, enforced));
}

// The allocator of calls that have no framework, which serves prebuilt kernels too.
int AllocateOnCpu(DLTensor* like, DLManagedTensorVersioned** made, void* context,
                  void (*report)(void*, const char*, const char*)) {
  try {
    if (like->device.device_type == kDLCPU) return *made = impl::LendCpuMemory(*like), 0;
    report(context, "RuntimeError",
           "TVMFFIEnvTensorAlloc: allocator is nullptr for this device. Pass a tensor of a library "
           "that lends its allocator, such as torch, or set one with "
           "TVMFFIEnvSetDLPackManagedTensorAllocator");
  } catch (const Error& error) {
    report(context, error.kind().c_str(), error.what());
  } catch (const std::bad_alloc&) {
    report(context, "MemoryError", "Out of memory");
  }
  return -1;
}

}  // namespace

void BindContracts(nb::module_& module) {
  module.def("_checked", Checked, "function"_a, "contract"_a, "wants"_a);
  if (TVMFFIEnvGetDLPackManagedTensorAllocator() == nullptr) {
    TVMFFIEnvSetDLPackManagedTensorAllocator(AllocateOnCpu, 1, nullptr);
    // That also set this thread's own, which would hide a later default.
    TVMFFIEnvSetDLPackManagedTensorAllocator(nullptr, 0, nullptr);
  }
}

}  // namespace tvm::ffi::python
