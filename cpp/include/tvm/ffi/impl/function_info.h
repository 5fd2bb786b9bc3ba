// Everything about a typed function but its code: for metadata, defaults and error messages.
#ifndef TVM_FFI_IMPL_FUNCTION_INFO_H_
#define TVM_FFI_IMPL_FUNCTION_INFO_H_

#include <tvm/ffi/reflection/arg.h>

namespace tvm::ffi::impl {

struct TypeText {
  TextSource name, schema;
};

struct Signature {
  const TypeText* types;  // the result, then the parameters; null for a packed function
  int32_t count;          // of parameters
};

// A class, because GCC shares a variable template between libraries whatever its visibility.
template <typename... Types>
struct TVM_FFI_LOCAL TypeTexts {
  static constexpr TypeText kAll[] = {{kTypeName<Types>, kTypeSchema<Types>}...};
};

template <typename R, typename... Args>
constexpr Signature SignatureOf() {
  return {TypeTexts<Bare<R>, Bare<Args>...>::kAll, sizeof...(Args)};
}

TVM_FFI_OUTLINE std::string FunctionSchema(Signature signature) {
  if (signature.types == nullptr) return Schema("ffi.Function");
  std::string json = Join({R"({"type":"ffi.Function","named_args":{"return":[)",
                           signature.types[0].schema(), R"(],"params":[)"});
  for (int32_t i = 1; i <= signature.count; ++i) {
    Append(json, {i == 1 ? "" : ",", signature.types[i].schema()});
  }
  Append(json, {"]}}"});
  return json;
}

class FunctionInfo {
 public:
  TVM_FFI_OUTLINE FunctionInfo(std::string_view name, Signature signature) : signature_(signature) {
    Append(name_, {name});
  }
  TVM_FFI_OUTLINE ~FunctionInfo() { delete[] parameters_; }
  FunctionInfo(const FunctionInfo&) = delete;

  // The extras of a registration.
  void Add(const char* text) { doc = text; }
  void Add(reflection::keep_gil) { Append(entries, {R"(,"keep_gil":true)"}); }
  TVM_FFI_OUTLINE void Add(const reflection::arg& parameter) {
    // Only a method's object goes unnamed, and it is the first parameter.
    if (named_ == 0 && has_self) Name(reflection::arg("self"));
    Name(parameter);
  }
  template <typename Trait,
            typename = decltype(std::declval<Trait>().Apply(std::declval<FunctionInfo*>()))>
  void Add(const Trait& trait) {
    trait.Apply(this);
  }

  void Rename(std::string name) { name_.swap(name); }

  TVM_FFI_OUTLINE std::string Metadata() const {
    if (named_ != 0 && named_ != signature_.count && signature_.types != nullptr) {
      Throw("ValueError", {"`", name_, "` has ", Decimal(signature_.count), " parameters, but ",
                           Decimal(named_), " are named"});
    }
    std::string json = Join({R"({"type_schema":)"});
    AppendQuoted(json, FunctionSchema(signature_));
    AppendNested(json, "arg_names", "[", names_, "]");
    AppendNested(json, "arg_defaults", "{", defaults_, "}");
    Append(json, {entries, "}"});
    return json;
  }

  // Such as `scale(x: DLTensor*, by: float) -> void`. A parameter with no name shows its position.
  TVM_FFI_OUTLINE std::string Text() const {
    std::string text = Join({name_, "("});
    for (int32_t i = 0; i < signature_.count; ++i) {
      Append(text,
             {i == 0 ? "" : ", ", i < named_ ? parameters_[i].name : std::string_view(Decimal(i)),
              ": ", signature_.types[i + 1].name()});
    }
    Append(text, {") -> ", signature_.types[0].name()});
    return text;
  }

  [[noreturn]] TVM_FFI_OUTLINE void ThrowBadArgument(const TVMFFIAny* args, int32_t index,
                                                     MismatchSource describe) const {
    std::string received = describe(args + index);
    Throw(MismatchKind(received),
          {"Mismatched type on argument #", Decimal(index), " when calling: `", Text(),
           "`. Expected `", signature_.types[index + 1].name(), "` but got `", received, "`",
           Received(args, signature_.count)});
  }

  // Handles a call with the wrong number of arguments: repeats it with the defaults, or fails.
  TVM_FFI_OUTLINE int CallWithDefaults(TVMFFISafeCallType call, void* self, const TVMFFIAny* args,
                                       int32_t count, TVMFFIAny* result) const {
    int32_t wanted = signature_.count;
    if (count < 0 || count > wanted || named_ != wanted || !parameters_[count].optional) {
      return Raise(MakeError("TypeError", {"Mismatched number of arguments when calling: `", Text(),
                                           "`. Expected ", Decimal(wanted), " but got ",
                                           Decimal(count), " arguments", Received(args, count)}));
    }
    auto* all = static_cast<TVMFFIAny*>(__builtin_alloca(wanted * sizeof(TVMFFIAny)));
    for (int32_t i = 0; i < wanted; ++i)
      all[i] = i < count ? args[i] : parameters_[i].fallback.raw();
    return call(self, all, wanted, result);
  }

  bool has_self = false;
  const char* doc = "";  // borrowed until registration
  std::string entries;   // further metadata, as `,"key":value`

 private:
  struct Parameter {
    std::string name;
    Any fallback;
    bool optional = false;
  };

  TVM_FFI_OUTLINE void Name(const reflection::arg& parameter) {
    if (parameters_ == nullptr) parameters_ = new Parameter[signature_.count];
    const char* problem = named_ == signature_.count ? "is one name too many" : nullptr;
    for (int32_t i = 0; i < named_; ++i) {
      if (parameters_[i].name == parameter.name) problem = "is named twice";
      if (parameters_[i].optional && !parameter.write)
        problem = "needs a default, as one before it has";
    }
    if (problem)
      Throw("ValueError", {"Parameter `", parameter.name, "` of `", name_, "` ", problem});

    Parameter& added = parameters_[named_++];
    Append(added.name, {parameter.name});
    Append(names_, {names_.empty() ? "" : ","});
    AppendQuoted(names_, added.name);
    if (parameter.write == nullptr) return;
    added.optional = true;
    added.fallback = parameter.fallback;
    Append(defaults_, {defaults_.empty() ? "" : ","});
    AppendQuoted(defaults_, added.name);
    Append(defaults_, {":"});
    parameter.write(defaults_, added.fallback.raw());
  }

  // Other runtimes allow only scalars in metadata, so a list or an object goes in as a string.
  TVM_FFI_OUTLINE static void AppendNested(std::string& json, const char* key, const char* open,
                                           const std::string& items, const char* close) {
    if (items.empty()) return;
    Append(json, {",\"", key, "\":"});
    AppendQuoted(json, Join({open, items, close}));
  }

  TVM_FFI_OUTLINE static std::string Received(const TVMFFIAny* args, int32_t count) {
    std::string text = Join({". The arguments were ("});
    for (int32_t i = 0; i < count; ++i) {
      Append(text, {i == 0 ? "" : ", ", TryText(args + i)  ? "str"
                                        : IsBytes(args[i]) ? "bytes"
                                                           : TypeKey(args[i].type_index)});
    }
    Append(text, {")"});
    return text;
  }

  std::string name_;
  Signature signature_;
  Parameter* parameters_ = nullptr;
  int32_t named_ = 0;
  std::string names_, defaults_;  // the items of their JSON list and object
};

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_FUNCTION_INFO_H_
