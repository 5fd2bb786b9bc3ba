// The contract of a C++ function, whose types say which parameters are tensors and integers.
#ifndef TVM_FFI_IMPL_CONTRACT_TYPED_H_
#define TVM_FFI_IMPL_CONTRACT_TYPED_H_

#include <tvm/ffi/arg.h>
#include <tvm/ffi/impl/contract/call.h>
#include <tvm/ffi/impl/guard.h>

namespace tvm::ffi::impl::contract {

TVM_FFI_OUTLINE Type TypeOf(const TypeText& type) {
  std::string schema = type.schema();
  for (const char* origin : {StaticTypeKey::kTVMFFIDLTensorPtr, StaticTypeKey::kTVMFFITensor}) {
    if (schema == Schema(origin)) return Type::kTensor;
    for (const char* optional : {"Optional", "std::optional"}) {
      if (schema == Join({R"({"type":")", optional, R"(","args":[)", Schema(origin), "]}"})) {
        return Type::kOptionalTensor;
      }
    }
  }
  return schema == Schema(StaticTypeKey::kTVMFFIInt) ? Type::kInteger : Type::kOther;
}

class TVM_FFI_LOCAL TypedGuard final : public Guard {
 public:
  TVM_FFI_OUTLINE static const Guard* Make(std::string_view label, Signature signature,
                                           const NamedParameter* parameters) {
    return new TypedGuard(label, signature, parameters);
  }

 private:
  static const TypedGuard* Own(const Guard* guard) { return static_cast<const TypedGuard*>(guard); }

  static int Call(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result,
                  const Guard* guard, TVMFFISafeCallType body) {
    return CallChecked(Own(guard)->contract_, body, self, args, count, result);
  }

  static bool Accepts(const Guard* guard, const TVMFFIAny* args, int32_t count) {
    const Contract& contract = Own(guard)->contract_;
    TVMFFIAny all[kMostParameters];
    return count >= contract.required && count <= contract.count &&
           Check(contract, WithDefaults(contract, args, count, all)).Run() == Fault::kNone;
  }

  static void Destroy(const Guard* guard) { delete Own(guard); }

  TVM_FFI_OUTLINE TypedGuard(std::string_view label, Signature signature,
                             const NamedParameter* parameters)
      : Guard{&Call, &Accepts, &Destroy, {}}, contract_(label, signature.count) {
    for (int i = 0; i < signature.count; ++i) {
      const NamedParameter& given = parameters[i];
      Parameter& parameter = contract_.parameters[i];
      parameter.name = given.name;
      parameter.type = TypeOf(signature.parameter(i));
      if ((parameter.has_text = given.contract != nullptr)) parameter.text = given.contract;
      parameter.has_default = given.has_default;
      parameter.fallback = given.fallback;
    }
    contract_.returns_value = signature.result().schema() != Schema(StaticTypeKey::kTVMFFINone);
    Prepare(contract_);
    has_results = contract_.results.size != 0;

    // The texts say what is optional, so that a reader needs nothing else.
    for (const Parameter* each : contract_.tensors) {
      const Parameter& tensor = *each;
      std::string text =
          Join({tensor.optional && !tensor.says_optional ? "optional " : "", tensor.text});
      Append(texts_json, {texts_json.empty() ? "{" : ",", Quoted(tensor.name), ":", Quoted(text)});
    }
    texts_json += "}";
  }

  Contract contract_;
};

}  // namespace tvm::ffi::impl::contract

inline tvm::ffi::reflection::arg::arg(const char* parameter, const char* tensor)
    : name(parameter), contract(tensor), make_guard(&impl::contract::TypedGuard::Make) {}

#endif  // TVM_FFI_IMPL_CONTRACT_TYPED_H_
