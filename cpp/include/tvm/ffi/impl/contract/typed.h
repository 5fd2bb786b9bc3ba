// The contract of a C++ function, whose types say which parameters are tensors and integers.
#ifndef TVM_FFI_IMPL_CONTRACT_TYPED_H_
#define TVM_FFI_IMPL_CONTRACT_TYPED_H_

#include <tvm/ffi/arg.h>
#include <tvm/ffi/impl/contract/call.h>
#include <tvm/ffi/impl/guard.h>

namespace tvm::ffi::impl::contract {

// Sets the type of a parameter from its schema.
TVM_FFI_OUTLINE void ReadType(const char* schema, Parameter& parameter) {
  static constexpr struct {
    char origin[14];
    Type type;
  } kTypes[] = {
      {"int", Type::kInteger},      {"bool", Type::kInteger},         {"ffi.String", Type::kText},
      {"std::string", Type::kText}, {"const char*", Type::kText},     {"DataType", Type::kDType},
      {"DLTensor*", Type::kTensor}, {"ffi.Tensor", Type::kTensor},    {"ffi.Array", Type::kList},
      {"ffi.List", Type::kList},    {"std::vector", Type::kList},     {"float", Type::kOther},
      {"Optional", Type::kUnknown}, {"std::optional", Type::kUnknown}};
  const char* origin = schema + std::strlen(R"({"type":")");
  size_t size = std::strcspn(origin, "\"");
  Type type = Type::kObject;
  for (const auto& each : kTypes) {
    if (Scanner::Same(each.origin, {origin, size})) type = each.type;
  }
  const char* inner = std::strchr(origin, '{');
  if (type == Type::kUnknown) return parameter.optional = true, ReadType(inner, parameter);
  parameter.type = type;
  if (type != Type::kList) return;
  bool has_tensors = inner != nullptr && std::strstr(inner, R"({"type":"ffi.Tensor"})") == inner;
  if (!has_tensors) parameter.type = Type::kSequence;
}

class TVM_FFI_LOCAL TypedGuard final : public Guard {
 public:
  TVM_FFI_OUTLINE static const Guard* Make(std::string_view label, Signature signature,
                                           const NamedParameter* parameters,
                                           std::string_view conditions) {
    return new TypedGuard(label, signature, parameters, conditions);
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
                             const NamedParameter* parameters, std::string_view conditions)
      : Guard{&Call, &Accepts, &Destroy, {}}, contract_(label, signature.count) {
    for (int i = 0; i < signature.count; ++i) {
      const NamedParameter& given = parameters[i];
      Parameter& parameter = contract_.parameters[i];
      parameter.name = given.name;
      ReadType(signature.parameter(i).schema().c_str(), parameter);
      if ((parameter.has_text = given.contract != nullptr)) parameter.text = given.contract;
      parameter.has_default = given.has_default;
      parameter.fallback = given.fallback;
    }
    contract_.returns_value = !Scanner::Same(signature.result().schema(), R"({"type":"None"})");
    Parser parser = Prepare(contract_);
    has_results = contract_.results.size != 0;

    // The texts say what is optional or a list, so that a reader needs nothing else.
    Writer texts, tests;
    for (const Parameter* tensor : contract_.tensors) {
      texts(texts.text.empty() ? "{" : ",");
      PutQuoted(texts, tensor->name);
      Writer text;
      text("%s%s%s", tensor->optional && !tensor->says_optional ? "optional " : "",
           tensor->is_list && !tensor->says_list ? "list " : "", tensor->text.c_str());
      texts(":"), PutQuoted(texts, text.text);
    }
    for (const char* text = conditions.data(); text != conditions.data() + conditions.size();
         text += std::strlen(text) + 1) {
      parser.ParseCondition(text);
      tests(tests.text.empty() ? "[" : ","), PutQuoted(tests, text);
    }
    AddEntry("arg_contracts", texts, "}");
    AddEntry("arg_conditions", tests, "]");
  }

  TVM_FFI_OUTLINE static void PutQuoted(Writer& write, std::string_view text) {
    write.Put(Quoted(text));
  }

  TVM_FFI_OUTLINE void AddEntry(const char* key, Writer& json, const char* close) {
    if (json.text.empty()) return;
    json.Put(close);
    Append(entries, {",\"", key, "\":", Quoted(json.text)});
  }

  Contract contract_;
};

}  // namespace tvm::ffi::impl::contract

inline tvm::ffi::reflection::arg::arg(const char* parameter, const char* tensor)
    : name(parameter), contract(tensor), make_guard(&impl::contract::TypedGuard::Make) {}

inline tvm::ffi::reflection::where::where(const char* condition)
    : text(condition), make_guard(&impl::contract::TypedGuard::Make) {}

#endif  // TVM_FFI_IMPL_CONTRACT_TYPED_H_
