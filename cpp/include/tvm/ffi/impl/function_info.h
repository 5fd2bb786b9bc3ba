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
    delete[] parameters;
  }

  // The extras that follow a function where it is registered or exported.
  void Add(const char* text) { doc = text; }
  void Add(reflection::keep_gil) { AddEntry("keep_gil", "true"); }
  TVM_FFI_OUTLINE void Add(const reflection::arg& parameter) {
    NameSelf();
    AddParameter(parameter.name, &parameter);
  }
  TVM_FFI_OUTLINE void Add(const reflection::where& condition) {
    NameSelf();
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

  // Follows the last extra.
  TVM_FFI_OUTLINE void Finish() {
    if (named_ == 0 && make_guard_ == nullptr) return;
    if (named_ != signature.count) {
      Throw("ValueError", {"`", label, "` has ", Decimal(signature.count), " parameters, but ",
                           Decimal(named_), " are named"});
    }
    AddNested(R"(,"arg_names":)", names_json_, named_ == 0 ? "[]" : "]");
    if (required < named_) AddNested(R"(,"arg_defaults":)", defaults_json_, "}");
    if (make_guard_ == nullptr) return;
    guard = make_guard_(label, signature, parameters, conditions_);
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
      Append(text, {i == 0 ? "" : ", ", i < named_ ? parameters[i].name : Decimal(i), ": ",
                    signature.parameter(i).name()});
    }
    Append(text, {") -> ", signature.result().name()});
    return text;
  }

  std::string label;  // the name that errors show
  Signature signature;
  int32_t required;                      // the number of parameters that have no default
  NamedParameter* parameters = nullptr;  // owned; all of them, or null
  const Guard* guard = nullptr;          // owned; null without a contract
  bool has_self = false;
  const char* doc = "";  // borrowed until registration
  std::string entries;   // further metadata, as `,"key":value`

 private:
  // Only a method's object goes unnamed, and it is the first parameter.
  void NameSelf() {
    if (named_ == 0 && has_self) AddParameter("self", nullptr);
  }

  TVM_FFI_OUTLINE static void AppendQuoted(std::string& text, std::string_view before,
                                           std::string_view quoted) {
    Append(text, {before, Quoted(quoted)});
  }

  // Other runtimes allow only scalars in metadata, so a list or an object goes in as a string.
  TVM_FFI_OUTLINE void AddNested(std::string_view key, std::string& json, std::string_view close) {
    Append(json, {close});
    AppendQuoted(entries, key, json);
  }

  TVM_FFI_OUTLINE void AddParameter(const char* name, const reflection::arg* parameter) {
    const char* contract = parameter != nullptr ? parameter->contract : nullptr;
    bool optional = parameter != nullptr && !parameter->fallback_json.empty();
    bool follows_optional = required < named_;
    const char* fault = named_ == signature.count ? "is one name too many" : nullptr;
    // The contract may say `out`, which is as good as a default.
    if (follows_optional && !optional && contract == nullptr) {
      fault = "needs a default, as one before it has";
    }
    for (int32_t i = 0; i < named_; ++i) {
      if (parameters[i].name == name) fault = "is named twice";
    }
    if (fault != nullptr) Throw("ValueError", {"Parameter `", name, "` of `", label, "` ", fault});

    if (named_ == 0) parameters = new NamedParameter[signature.count]();
    NamedParameter& added = parameters[named_];
    added.name = name, added.has_default = optional, added.contract = contract;
    AppendQuoted(names_json_, named_ == 0 ? "[" : ",", name);
    if (optional) {
      added.fallback = parameter->fallback;
      AppendQuoted(defaults_json_, follows_optional ? "," : "{", name);
      Append(defaults_json_, {":", parameter->fallback_json});
      if (!follows_optional) required = named_;
    }
    if (contract != nullptr) make_guard_ = parameter->make_guard;
    ++named_;
  }

  int32_t named_ = 0;
  Guard::Maker make_guard_ = nullptr;
  std::string names_json_, defaults_json_;  // not yet closed
  std::string conditions_;
};

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_FUNCTION_INFO_H_
