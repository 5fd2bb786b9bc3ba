// Everything about a function but its code: its name, types, doc, parameters and metadata.
#ifndef TVM_FFI_IMPL_FUNCTION_INFO_H_
#define TVM_FFI_IMPL_FUNCTION_INFO_H_

#include <tvm/ffi/arg.h>
#include <tvm/ffi/impl/signature.h>

#include <vector>

namespace tvm::ffi::impl {

// The metadata of a function or a field. `entries` are further ones, each as `,"key":value`.
TVM_FFI_OUTLINE std::string MetadataJson(std::string_view schema, std::string_view exact,
                                         std::string_view entries) {
  std::string json = Join({R"({"type_schema":)", Quoted(schema)});
  if (exact != schema) Append(json, {R"(,"exact_schema":)", Quoted(exact)});
  Append(json, {entries, "}"});
  return json;
}

class TVM_FFI_LOCAL FunctionInfo {
 public:
  TVM_FFI_OUTLINE FunctionInfo(std::string_view name, Signature types)
      : label(name), signature(types), required(types.count) {}
  FunctionInfo(const FunctionInfo&) = delete;
  TVM_FFI_OUTLINE ~FunctionInfo() {
    if (guard != nullptr) guard->destroy(guard);
  }

  // The extras that follow a function where it is registered or exported.
  void Add(const char* text) { doc = text; }
  void Add(reflection::keep_gil) { AddEntry("keep_gil", "true"); }
  TVM_FFI_OUTLINE void Add(const reflection::arg& parameter) {
    // Only a method's object goes unnamed, and it is the first parameter.
    if (parameters.empty() && has_self) AddParameter(reflection::arg("self"));
    AddParameter(parameter);
  }
  TVM_FFI_OUTLINE void Add(const reflection::where& condition) {
    if (parameters.empty() && has_self) AddParameter(reflection::arg("self"));
    Append(conditions_, {{condition.text, std::strlen(condition.text) + 1}});
    make_guard_ = condition.make_guard;
  }
  template <typename Trait,
            typename = decltype(std::declval<Trait>().Apply(std::declval<FunctionInfo*>()))>
  void Add(const Trait& trait) {
    trait.Apply(this);
  }

  TVM_FFI_OUTLINE void AddEntry(std::string_view key, std::string_view json) {
    Append(entries, {",", Quoted(key), ":", json});
  }

  // Follows the last extra. Other runtimes allow only scalars in metadata, so a list or an object
  // goes in as a string.
  TVM_FFI_OUTLINE void Finish() {
    if (parameters.empty() && make_guard_ == nullptr) return;
    if (named() != signature.count) {
      Throw("ValueError", {"`", label, "` has ", Decimal(signature.count), " parameters, but ",
                           Decimal(named()), " are named"});
    }
    AddEntry("arg_names", Quoted(Join({"[", names_json_, "]"})));
    if (required < named()) AddEntry("arg_defaults", Quoted(Join({"{", defaults_json_, "}"})));
    if (make_guard_ == nullptr) return;
    guard = make_guard_(label, signature, parameters.data(), conditions_);
    Append(entries, {guard->entries});
  }

  bool has_results() const { return guard != nullptr && guard->has_results; }

  TVM_FFI_OUTLINE std::string Metadata() const {
    return MetadataJson(FunctionSchema(signature, &TypeText::schema),
                        FunctionSchema(signature, &TypeText::exact), entries);
  }

  // Such as `scale(x: Tensor, by: float) -> void`. A parameter with no name shows its position.
  TVM_FFI_OUTLINE std::string Describe() const {
    std::string text = Join({label, "("});
    for (int32_t i = 0; i < signature.count; ++i) {
      Append(text, {i == 0 ? "" : ", ", i < named() ? parameters[i].name : Decimal(i), ": ",
                    signature.parameter(i).name()});
    }
    Append(text, {") -> ", signature.result().name()});
    return text;
  }

  std::string label;  // the name that errors show
  Signature signature;
  int32_t required;                        // the number of parameters that have no default
  std::vector<NamedParameter> parameters;  // all of them, or none
  const Guard* guard = nullptr;            // owned; null without a contract
  bool has_self = false;
  const char* doc = "";  // borrowed until registration
  std::string entries;   // further metadata, as `,"key":value`

 private:
  int32_t named() const { return static_cast<int32_t>(parameters.size()); }

  TVM_FFI_OUTLINE void AddParameter(const reflection::arg& parameter) {
    bool optional = !parameter.fallback_json.empty(), follows_optional = required < named();
    const char* fault = named() == signature.count ? "is one name too many" : nullptr;
    // The contract may say `out`, which is as good as a default.
    if (follows_optional && !optional && parameter.contract == nullptr) {
      fault = "needs a default, as one before it has";
    }
    for (const NamedParameter& earlier : parameters) {
      if (earlier.name == parameter.name) fault = "is named twice";
    }
    if (fault != nullptr) {
      Throw("ValueError", {"Parameter `", parameter.name, "` of `", label, "` ", fault});
    }

    std::string key = Quoted(parameter.name);
    Append(names_json_, {parameters.empty() ? "" : ",", key});
    if (optional) {
      Append(defaults_json_, {follows_optional ? "," : "", key, ":", parameter.fallback_json});
      if (!follows_optional) required = named();
    }
    parameters.push_back({parameter.name, optional, parameter.fallback, parameter.contract});
    if (parameter.contract != nullptr) make_guard_ = parameter.make_guard;
  }

  Guard::Maker make_guard_ = nullptr;
  std::string names_json_, defaults_json_;  // the items of their list and object
  std::string conditions_;
};

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_FUNCTION_INFO_H_
