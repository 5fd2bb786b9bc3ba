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
    if (parameter.has_text || wants[at].Takes(args[at], misfit) >= Fit::kInType) continue;
    contract::Check check(rules, args);
    contract::Message write(check);
    write("%p", &parameter), write.PutType(args[at]);
    Family family = wants[at].family;
    write(family == kDType    ? ", but must be a dtype or the name of one"
          : family == kDevice ? ", but must be a device or the name of one"
                              : ", but is declared with another type");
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

}  // namespace

void BindContracts(nb::module_& module) {
  module.def("_checked", Checked, "function"_a, "contract"_a, "wants"_a);
}

}  // namespace tvm::ffi::python
