// Gives Python the parser and the checker of tensor contracts.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <tvm/ffi/impl/contract/call.h>

#include "calls/plan.h"
#include "conversion/to_native.h"
#include "wrappers/holder.h"

namespace tvm::ffi::python {
namespace {

using contract::Contract;
using contract::Parameter;

// A name, the text of a contract or None, and whether it is an integer.
using Declared = std::tuple<std::string_view, std::optional<std::string_view>, bool>;

void Parse(SharedContract* self, std::string_view label, const std::vector<Declared>& declared,
           nb::dict defaults, bool returns_value) {
  auto rules = std::make_shared<Contract>(label, static_cast<int>(declared.size()));
  rules->returns_value = returns_value;
  for (int i = 0; i < rules->count; ++i) {
    const auto& [name, text, is_integer] = declared[i];
    Parameter& parameter = rules->parameters[i];
    parameter.name = name;
    parameter.type = is_integer && !text ? contract::Type::kInteger : contract::Type::kUnknown;
    parameter.has_text = text.has_value();
    parameter.text = text.value_or("");
    parameter.has_default = defaults.contains(i);
    if (parameter.has_default) parameter.fallback = ToNative(defaults[nb::int_(i)]);
  }
  contract::Prepare(*rules);
  new (self) SharedContract{std::move(rules)};
}

nb::list SizeAsTerms(const Contract& rules, const contract::Size& size) {
  nb::list terms;
  for (const contract::Term& term : size.terms) {
    nb::list names;
    for (int name : term.names) names.append(rules.size_names[name]);
    terms.append(nb::make_tuple(term.factor, names));
  }
  return terms;
}

// The fields of a TensorContract.
nb::dict Describe(const Contract& rules, const Parameter& tensor) {
  constexpr const char* kModes[] = {"read", "mut", "out"};
  constexpr const char* kLayouts[] = {"contiguous", "last_contiguous", "strided"};
  nb::list dtypes, sizes;
  for (DLDataType dtype : tensor.dtypes) dtypes.append(Decode(contract::DTypeName(dtype)));
  for (const contract::Size& size : tensor.sizes) sizes.append(SizeAsTerms(rules, size));
  int variable = tensor.dtype_variable;
  nb::dict fields;
  fields["text"] = Decode(tensor.text);
  fields["mode"] = kModes[static_cast<int>(tensor.mode)];
  fields["optional"] = tensor.optional;
  fields["dtype_variable"] = variable < 0 ? nb::none() : Decode(rules.dtype_variables[variable]);
  fields["dtypes"] = dtypes;
  fields["leading"] = tensor.leading;
  fields["sizes"] = sizes;
  fields["layout"] = kLayouts[static_cast<int>(tensor.layout)];
  fields["alignment"] = tensor.alignment;
  fields["device"] = rules.device == nullptr ? nb::none() : Decode(rules.device->name);
  return fields;
}

nb::list Tensors(const SharedContract& self) {
  nb::list tensors;
  for (int i = 0; i < self.rules->count; ++i) {
    const Parameter& parameter = self.rules->parameters[i];
    tensors.append(parameter.has_text ? nb::object(Describe(*self.rules, parameter)) : nb::none());
  }
  return tensors;
}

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
    impl::Throw("TypeError", {rules.label, ": ", parameter.name, " is ",
                              contract::ShowType(args[at]), ", but is declared with another type"});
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
  nb::class_<SharedContract>(module, "_Contract")
      .def("__init__", Parse, "label"_a, "parameters"_a, "defaults"_a, "returns_value"_a)
      .def("tensors", Tensors);
  module.def("_checked", Checked, "function"_a, "contract"_a, "wants"_a);
  if (TVMFFIEnvGetDLPackManagedTensorAllocator() == nullptr) {
    TVMFFIEnvSetDLPackManagedTensorAllocator(AllocateOnCpu, 1, nullptr);
    // That also set this thread's own, which would hide a later default.
    TVMFFIEnvSetDLPackManagedTensorAllocator(nullptr, 0, nullptr);
  }
}

}  // namespace tvm::ffi::python
