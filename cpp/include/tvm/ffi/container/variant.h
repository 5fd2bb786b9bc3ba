// Variant<Members...>: a value of one of several types.
#ifndef TVM_FFI_CONTAINER_VARIANT_H_
#define TVM_FFI_CONTAINER_VARIANT_H_

#include <tvm/ffi/any.h>
#include <tvm/ffi/optional.h>

namespace tvm::ffi {

template <typename... Members>
class Variant {
  template <typename T>
  using IfMember = impl::If<(type_subsumes_v<Members, T> || ...)>;

 public:
  static constexpr bool _type_container_is_exact = false;

  template <typename T, IfMember<T> = 0>
  Variant(T member) : value_(std::move(member)) {}
  // `value` must be one of the members.
  explicit Variant(UnsafeInit, Any value = {}) noexcept : value_(std::move(value)) {}

  // A pointer for an object class, else an optional.
  template <typename T>
  auto as() const {
    return value_.as<T>();
  }
  template <typename T, IfMember<T> = 0>
  T get() const& {
    return value_.cast<T>();
  }
  template <typename T, IfMember<T> = 0>
  T get() && {
    return std::move(value_).cast<T>();
  }

  std::string GetTypeKey() const { return value_.GetTypeKey(); }
  bool same_as(const Variant& other) const { return value_.same_as(other.value_); }
  const Object* identity() const { return value_.as<Object>(); }

 private:
  friend struct TypeTraits<Variant>;

  Any value_;
};

template <typename... Members, typename T>
inline constexpr bool type_subsumes_v<Variant<Members...>, T> =
    std::is_same_v<Variant<Members...>, T> || (type_subsumes_v<Members, T> || ...);

template <typename... Members>
struct TypeTraits<Variant<Members...>> : TypeTraitsBase {
  static_assert((impl::kMayBeStored<Members> && ...), "a member cannot be stored in a Variant");
  using Self = Variant<Members...>;

  static void CopyToAnyView(const Self& variant, TVMFFIAny* out) { *out = variant.value_.raw(); }
  static void MoveToAny(Self variant, TVMFFIAny* out) { *out = variant.value_.Detach(); }
  static bool CheckAnyStrict(const TVMFFIAny* value) {
    return (impl::Traits<Members>::CheckAnyStrict(value) || ...);
  }
  static Self CopyFromAnyViewAfterCheck(const TVMFFIAny* value) {
    return Self(UnsafeInit{}, impl::Read<Any>(*value));
  }
  static Self MoveFromAnyAfterCheck(TVMFFIAny* value) {
    return Self(UnsafeInit{}, impl::Traits<Any>::MoveFromAnyAfterCheck(value));
  }
  // An exact match wins; after that, the first member that the value converts to.
  static std::optional<Self> TryCastFromAnyView(const TVMFFIAny* value) {
    if (CheckAnyStrict(value)) return CopyFromAnyViewAfterCheck(value);
    std::optional<Self> result;
    (void)(TryMember<Members>(value, result) || ...);
    return result;
  }
  // A member that says more than the type's name, such as which item is wrong, explains it best.
  static std::string GetMismatchTypeInfo(const TVMFFIAny* value) {
    std::string best;
    for (impl::MismatchSource describe : {&impl::Traits<Members>::GetMismatchTypeInfo...}) {
      if (std::string text = describe(value); text.size() > best.size()) best.swap(text);
    }
    return best;
  }
  TVM_FFI_IMPL_GENERIC_TEXTS("Variant", "Variant", Members...)

 private:
  template <typename T>
  static bool TryMember(const TVMFFIAny* value, std::optional<Self>& result) {
    if (auto member = impl::Traits<T>::TryCastFromAnyView(value)) {
      result.emplace(UnsafeInit{}, impl::ToAny(*std::move(member)));
    }
    return result.has_value();
  }
};

}  // namespace tvm::ffi

#endif  // TVM_FFI_CONTAINER_VARIANT_H_
