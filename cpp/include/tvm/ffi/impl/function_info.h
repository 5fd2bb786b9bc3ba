// Collects the extras of a function: its doc, parameter names, defaults and further metadata.
#ifndef TVM_FFI_IMPL_FUNCTION_INFO_H_
#define TVM_FFI_IMPL_FUNCTION_INFO_H_

#include <tvm/ffi/impl/function_facts.h>
#include <tvm/ffi/reflection/arg.h>

namespace tvm::ffi::impl {

class TVM_FFI_LOCAL FunctionInfo : public FunctionFacts {
 public:
  TVM_FFI_OUTLINE FunctionInfo(Piece name, Signature types) : FunctionFacts{"", types} {
    Name({name});
  }
  TVM_FFI_OUTLINE ~FunctionInfo() {
    for (int32_t i = 0; i < named_; ++i) {
      std::free(names_[i]);
      Release(defaults_[i]);
    }
    delete[] names_;
    delete[] defaults_;
  }

  // Adds to the name that errors show.
  TVM_FFI_OUTLINE void Name(Pieces pieces) {
    label_.Add(pieces);
    label = label_.c_str();
  }

  void Add(const char* text) { doc = text; }
  void Add(reflection::keep_gil) { entries.Format(R"(,"keep_gil":true)"); }
  TVM_FFI_OUTLINE void Add(const reflection::arg& parameter) {
    // Only a method's object goes unnamed, and it is the first parameter.
    if (named_ == 0 && has_self) AddParameter(reflection::arg("self"));
    AddParameter(parameter);
  }
  template <typename Trait,
            typename = decltype(std::declval<Trait>().Apply(std::declval<FunctionInfo*>()))>
  void Add(const Trait& trait) {
    trait.Apply(this);
  }

  // Follows the last extra.
  TVM_FFI_UNOPTIMIZED void Finish() {
    if (named_ != 0 && named_ != signature.count && signature.types != nullptr) {
      Throw("ValueError", {"`", label, "` has ", Decimal(signature.count), " parameters, but ",
                           Decimal(named_), " are named"});
    }
    names = names_;
    defaults = defaults_;
    AddNested("arg_names", "[]", names_json_);
    AddNested("arg_defaults", "{}", defaults_json_);
    metadata_.Format("%s", entries.c_str());
    metadata = metadata_.c_str();
  }

  bool has_self = false;
  const char* doc = "";  // borrowed until registration
  Text entries;          // further metadata, as `,"key":value`

 private:
  TVM_FFI_UNOPTIMIZED void AddParameter(const reflection::arg& parameter) {
    if (defaults_ == nullptr) {
      names_ = new char*[static_cast<uint32_t>(signature.count)];
      defaults_ = new TVMFFIAny[static_cast<uint32_t>(signature.count)];
    }
    const char* fault = named_ == signature.count ? "is one name too many" : nullptr;
    if (required < named_ && !parameter.write) fault = "needs a default, as one before it has";
    for (int32_t i = 0; i < named_; ++i) {
      if (std::strcmp(names_[i], parameter.name) == 0) fault = "is named twice";
    }
    if (fault != nullptr) {
      Throw("ValueError", {"Parameter `", parameter.name, "` of `", label, "` ", fault});
    }

    if ((names_[named_] = strdup(parameter.name)) == nullptr) ThrowOutOfMemory();
    Retain(defaults_[named_] = parameter.fallback.raw());
    if (named_++ != 0) names_json_.Format(",");
    names_json_.AddQuoted(parameter.name);
    if (parameter.write == nullptr) return;
    if (required < named_) {
      defaults_json_.Format(",");
    } else {
      required = named_ - 1;
    }
    defaults_json_.AddQuoted(parameter.name);
    defaults_json_.Format(":");
    parameter.write(defaults_json_, parameter.fallback.raw());
  }

  // Other runtimes allow only scalars in metadata, so a list or an object goes in as a string.
  TVM_FFI_UNOPTIMIZED void AddNested(const char* key, const char* brackets, const Text& items) {
    if (items.empty()) return;
    Text whole;
    whole.Format("%c%s%c", brackets[0], items.c_str(), brackets[1]);
    metadata_.Format(R"(,"%s":)", key);
    metadata_.AddQuoted(whole);
  }

  int32_t named_ = 0;
  char** names_ = nullptr;
  TVMFFIAny* defaults_ = nullptr;    // owned
  Text names_json_, defaults_json_;  // the items of their list and object
  Text label_, metadata_;
};

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_FUNCTION_INFO_H_
