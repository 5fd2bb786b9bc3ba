// The extras that follow a field, a method or a class in its registration.
#ifndef TVM_FFI_REFLECTION_TRAITS_H_
#define TVM_FFI_REFLECTION_TRAITS_H_

#include <tvm/ffi/function.h>

namespace tvm::ffi::reflection {

struct TVM_FFI_LOCAL FieldInfoBuilder : TVMFFIFieldInfo {
  std::string entries;  // further metadata, as `,"key":value`
};

using MethodInfoBuilder = impl::FunctionInfo;

// An extra has `void Apply(Builder*) const` for each kind of builder that it fits.
struct InfoTrait {};

// Adds entries to the metadata. The values are bools, ints or strings.
class TVM_FFI_LOCAL Metadata : public InfoTrait {
 public:
  Metadata(std::initializer_list<std::pair<String, Any>> entries) {
    for (const auto& [key, value] : entries) {
      if (!impl::IsIntOrBool(&value.raw()) && !impl::IsString(value.raw())) {
        impl::Throw("TypeError",
                    {"Metadata `", key.view(), "` must be a bool, an int or a string"});
      }
      impl::Append(json_, {",", impl::Quoted(key.view()), ":", impl::JsonLiteral(value.raw())});
    }
  }

  template <typename Builder>
  void Apply(Builder* builder) const {
    builder->entries += json_;
  }

 private:
  std::string json_;
};

class TVM_FFI_LOCAL AttachFieldFlag : public InfoTrait {
 public:
  explicit AttachFieldFlag(int32_t flags) : flags_(flags) {}

  static AttachFieldFlag SEqHashIgnore() {
    return AttachFieldFlag(kTVMFFIFieldFlagBitMaskSEqHashIgnore);
  }
  static AttachFieldFlag SEqHashDefPattern() {
    return AttachFieldFlag(kTVMFFIFieldFlagBitMaskSEqHashDefPattern);
  }
  static AttachFieldFlag SEqHashDefSimple() {
    return AttachFieldFlag(kTVMFFIFieldFlagBitMaskSEqHashDefSimple);
  }

  void Apply(TVMFFIFieldInfo* field) const { field->flags |= flags_; }
  int32_t flags() const { return flags_; }

 private:
  int32_t flags_;
};

// The value that a constructor gives a field when the caller does not. Objects share it.
class TVM_FFI_LOCAL DefaultValue : public InfoTrait {
 public:
  explicit DefaultValue(Any value) : value_(std::move(value)) {}

  void Apply(TVMFFIFieldInfo* field) const {
    field->flags |= kTVMFFIFieldFlagBitMaskHasDefault;
    field->default_value_or_factory = value_.raw();
  }

 private:
  Any value_;
};

// A function that makes a fresh default for each object.
class TVM_FFI_LOCAL DefaultFactory : public DefaultValue {
 public:
  explicit DefaultFactory(Function factory) : DefaultValue(std::move(factory)) {}

  void Apply(TVMFFIFieldInfo* field) const {
    DefaultValue::Apply(field);
    field->flags |= kTVMFFIFieldFlagBitMaskDefaultFromFactory;
  }
};

using default_value = DefaultValue;
using default_factory = DefaultFactory;

// As the options of Python's `dataclasses.field`, such as `refl::repr(false)`.
template <int32_t kFlag, bool kSetWhen>
struct TVM_FFI_LOCAL FieldOption : AttachFieldFlag {
  explicit FieldOption(bool on) : AttachFieldFlag(on == kSetWhen ? kFlag : 0) {}
};
using repr = FieldOption<kTVMFFIFieldFlagBitMaskReprOff, false>;
using compare = FieldOption<kTVMFFIFieldFlagBitMaskCompareOff, false>;
using hash = FieldOption<kTVMFFIFieldFlagBitMaskHashOff, false>;
using kw_only = FieldOption<kTVMFFIFieldFlagBitMaskKwOnly, true>;

// `def(init<int, int>())` registers a constructor. `init(false)` leaves a field out of the
// generated constructor, or on a class, switches that constructor off.
template <typename... Args>
struct TVM_FFI_LOCAL init : FieldOption<kTVMFFIFieldFlagBitMaskInitOff, false> {
  explicit init(bool on = true) : FieldOption(on) {}
};
init(bool) -> init<>;

// Picks one of several overloads by its parameters, or by the first few of them:
// `overload_cast<int>(&Pet::Get)`, and `overload_cast<int>(&Pet::Get, const_)` for a const one.
template <typename... Leading>
struct OverloadPicker {
  // One whose parameters are exactly these wins over those that have more.
  template <typename R>
  constexpr auto operator()(R (*function)(Leading...)) const {
    return function;
  }
  template <typename R, typename Class>
  constexpr auto operator()(R (Class::*method)(Leading...), std::false_type = {}) const {
    return method;
  }
  template <typename R, typename Class>
  constexpr auto operator()(R (Class::*method)(Leading...) const, std::true_type) const {
    return method;
  }

  template <typename R, typename... Rest>
  constexpr auto operator()(R (*function)(Leading..., Rest...)) const {
    return function;
  }
  template <typename R, typename Class, typename... Rest>
  constexpr auto operator()(R (Class::*method)(Leading..., Rest...), std::false_type = {}) const {
    return method;
  }
  template <typename R, typename Class, typename... Rest>
  constexpr auto operator()(R (Class::*method)(Leading..., Rest...) const, std::true_type) const {
    return method;
  }
};

template <typename... Leading>
inline constexpr OverloadPicker<Leading...> overload_cast{};
inline constexpr std::true_type const_{};

}  // namespace tvm::ffi::reflection

#endif  // TVM_FFI_REFLECTION_TRAITS_H_
