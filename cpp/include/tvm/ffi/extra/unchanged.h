// A mutator's answer: a replacement, or "keep the input", which touches no reference count.
#ifndef TVM_FFI_EXTRA_UNCHANGED_H_
#define TVM_FFI_EXTRA_UNCHANGED_H_

#include <tvm/ffi/expected.h>

namespace tvm::ffi {

struct Unchanged {
  TVMFFIAny CopyToTVMFFIAny() const noexcept { return impl::MakeValue(kTVMFFIUnchanged); }
  operator Any() const noexcept { return Any::Adopt(CopyToTVMFFIAny()); }
};

template <typename T>
class UnchangedOr;

template <typename Wide, typename Narrow>
inline constexpr bool type_subsumes_v<UnchangedOr<Wide>, UnchangedOr<Narrow>> =
    type_subsumes_v<Wide, Narrow>;

namespace impl {

inline bool IsUnchanged(const ValueReader& outcome) {
  return outcome.type_index() == kTVMFFIUnchanged;
}

inline bool IsUnchanged(const TVMFFIAny& outcome) { return outcome.type_index == kTVMFFIUnchanged; }

// Whether a mutator's answer leaves `original` in its place.
inline bool Keeps(const ValueReader& outcome, const ValueReader& original) {
  return IsUnchanged(outcome) || outcome.same_as(original);
}

// Types that say more than a value, and so do not convert to an UnchangedOr as values do.
template <typename T>
inline constexpr bool kIsAnswer = std::is_base_of_v<Error, T> || std::is_same_v<T, Unchanged>;
template <typename T>
inline constexpr bool kIsAnswer<UnchangedOr<T>> = true;
template <typename T>
inline constexpr bool kIsAnswer<Expected<T>> = true;
template <typename E>
inline constexpr bool kIsAnswer<Unexpected<E>> = true;

}  // namespace impl

template <typename T>
class UnchangedOr {
  static_assert(!std::is_base_of_v<Error, T>, "an Error stands for a failure, not a replacement");

 public:
  UnchangedOr(Unchanged marker) noexcept : data_(marker.operator Any()) {}
  UnchangedOr(T value) : data_(std::move(value)) {}
  template <typename U, impl::If<!impl::kIsAnswer<impl::Bare<U>>> = 0,
            impl::If<std::is_convertible_v<U, T>> = 0>
  UnchangedOr(U&& value) : data_(T(std::forward<U>(value))) {}
  template <typename U, impl::If<type_subsumes_v<T, U> || std::is_convertible_v<U, T>> = 0>
  UnchangedOr(UnchangedOr<U> other) : data_(std::move(other.data_)) {
    if constexpr (!type_subsumes_v<T, U>) {
      if (!IsUnchanged()) data_ = T(impl::Traits<U>::MoveFromAnyAfterCheck(data_.slot()));
    }
  }

  bool IsUnchanged() const noexcept { return impl::IsUnchanged(data_); }
  bool UnchangedOrSameAs(const T& original) const noexcept {
    return impl::Keeps(data_, AnyView(original));
  }

  T ValueOrUnchanged(const T& original) && { return IsUnchanged() ? original : Take(); }
  T ValueOrUnchanged(T&& original) && { return IsUnchanged() ? std::move(original) : Take(); }
  template <typename U = T, impl::If<std::is_same_v<U, Any>> = 0>
  Any ValueOrUnchanged(AnyView original) && {
    return IsUnchanged() ? Any(original) : Take();
  }
  // There must be a replacement.
  T ValueUnchecked() && { return Take(); }

  // The answer as another type, usually a narrower UnchangedOr.
  template <typename U>
  std::optional<U> as() && {
    return std::move(data_).template as<U>();
  }
  template <typename U>
  U as_or_throw() && {
    return std::move(data_).template as_or_throw<U>();
  }

 private:
  template <typename>
  friend class UnchangedOr;
  friend struct TypeTraits<UnchangedOr>;

  UnchangedOr(UnsafeInit, Any data) noexcept : data_(std::move(data)) {}

  T Take() { return impl::Traits<T>::MoveFromAnyAfterCheck(data_.slot()); }

  Any data_;
};

template <typename T>
inline constexpr bool use_default_type_traits_v<UnchangedOr<T>> = false;

template <typename T>
struct TypeTraits<UnchangedOr<T>> : TypeTraitsBase {
  static void CopyToAnyView(const UnchangedOr<T>& answer, TVMFFIAny* out) {
    *out = answer.data_.raw();
  }
  static void MoveToAny(UnchangedOr<T> answer, TVMFFIAny* out) { *out = answer.data_.Detach(); }
  static bool CheckAnyStrict(const TVMFFIAny* value) {
    return value->type_index == kTVMFFIUnchanged ||
           (value->type_index != kTVMFFIError && impl::Traits<T>::CheckAnyStrict(value));
  }
  static UnchangedOr<T> CopyFromAnyViewAfterCheck(const TVMFFIAny* value) {
    return {UnsafeInit{}, impl::Read<Any>(*value)};
  }
  static UnchangedOr<T> MoveFromAnyAfterCheck(TVMFFIAny* value) {
    return {UnsafeInit{}, Any::Adopt(std::exchange(*value, {}))};
  }
  static std::optional<UnchangedOr<T>> TryCastFromAnyView(const TVMFFIAny* value) {
    if (CheckAnyStrict(value)) return CopyFromAnyViewAfterCheck(value);
    if (value->type_index == kTVMFFIError) return std::nullopt;
    std::optional<T> converted = impl::Traits<T>::TryCastFromAnyView(value);
    if (!converted) return std::nullopt;
    return UnchangedOr<T>(*std::move(converted));
  }
  TVM_FFI_IMPL_GENERIC_TEXTS("UnchangedOr", "UnchangedOr", T)
};

}  // namespace tvm::ffi

#endif  // TVM_FFI_EXTRA_UNCHANGED_H_
