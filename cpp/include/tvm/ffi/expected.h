// Expected<T>: a T or an Error, for code that reports failures without throwing.
//
//   Expected<int> Half(int n) {
//     TVM_FFI_RET_CHECK(n % 2 == 0, ValueError) << n << " is odd";
//     return n / 2;
//   }
#ifndef TVM_FFI_EXPECTED_H_
#define TVM_FFI_EXPECTED_H_

#include <tvm/ffi/any.h>

namespace tvm::ffi {

template <typename E = Error>
class Unexpected {
 public:
  static_assert(std::is_base_of_v<Error, E>, "Unexpected holds an Error");

  explicit Unexpected(E error) : error_(std::move(error)) {}
  const E& error() const& noexcept { return error_; }
  E& error() & noexcept { return error_; }
  E&& error() && noexcept { return std::move(error_); }

 private:
  E error_;
};

template <typename T>
class Expected;

template <typename T>
inline constexpr bool is_expected_v = false;
template <typename T>
inline constexpr bool is_expected_v<Expected<T>> = true;

namespace impl {

// Collects the message of an error that is returned. It records its place but walks no stack.
class Failure {
 public:
  TVM_FFI_OUTLINE Failure(const char* kind, SourcePlace place) : kind_(kind), place_(place) {}
  TVM_FFI_OUTLINE ~Failure() {}

  template <typename T>
  Failure&& operator<<(const T& piece) && {
    message_ << piece;
    return std::move(*this);
  }
  Failure&& operator<<(std::ostream& (*manipulator)(std::ostream&)) && {
    message_ << manipulator;
    return std::move(*this);
  }

  TVM_FFI_OUTLINE Error error() const {
    return Wrap<Error>(NewError(kind_, message_.str(),
                                Join({"  File \"", place_.file, "\", line ", Decimal(place_.line),
                                      ", in ", place_.function, "\n"})));
  }
  operator Unexpected<Error>() && { return Unexpected<Error>(error()); }

 private:
  const char* kind_;
  SourcePlace place_;
  std::ostringstream message_;
};

// The half of Expected that does not depend on the type of the value.
class Outcome {
 public:
  Outcome(Error error) : value_(std::move(error)) {}
  Outcome(Failure&& failure) : value_(failure.error()) {}
  template <typename E>
  Outcome(Unexpected<E> failure) : value_(Error(std::move(failure).error())) {}
  // `value` must be an Error or what the Expected promises.
  Outcome(UnsafeInit, Any value) noexcept : value_(std::move(value)) {}

  int32_t type_index() const noexcept { return value_.type_index(); }
  bool is_err() const noexcept { return type_index() == kTVMFFIError; }
  bool is_ok() const noexcept { return !is_err(); }
  bool has_value() const noexcept { return is_ok(); }
  Error error() const {
    if (is_ok()) Throw("RuntimeError", {"Bad expected access: it holds a value and no error"});
    return Read<Error>(value_.raw());
  }

  // The value or the error, unchecked.
  const Any& any() const& noexcept { return value_; }
  Any&& any() && noexcept { return std::move(value_); }

 protected:
  void ThrowIfError() const {
    if (TVM_FFI_PREDICT_FALSE(is_err())) throw error();
  }

  Any value_;
};

}  // namespace impl

template <typename T>
class Expected : public impl::Outcome {
  template <typename U>
  static constexpr bool kIsValue =
      std::conjunction_v<std::bool_constant<!is_expected_v<U> && !std::is_base_of_v<Error, U>>,
                         std::is_convertible<U, T>>;

 public:
  static_assert(!std::is_base_of_v<Error, T>, "an Error as the value would read as a failure");

  using Outcome::Outcome;
  Expected(T value) : Outcome(UnsafeInit{}, std::move(value)) {}
  template <typename U, impl::If<kIsValue<impl::Bare<U>>> = 0>
  Expected(U&& value) : Outcome(UnsafeInit{}, T(std::forward<U>(value))) {}
  template <typename U, impl::If<std::is_convertible_v<U, T>> = 0>
  Expected(Expected<U> other)
      : Outcome(UnsafeInit{}, type_subsumes_v<T, U> || other.is_err()
                                  ? std::move(other).any()
                                  : Any(T(std::move(other).value()))) {}

  // These throw the error, if that is what is held.
  T value() const& {
    ThrowIfError();
    return impl::Read<T>(value_.raw());
  }
  T value() && {
    ThrowIfError();
    return impl::Traits<T>::MoveFromAnyAfterCheck(value_.slot());
  }

  template <typename U = T>
  T value_or(U&& fallback) const {
    return is_ok() ? value() : T(std::forward<U>(fallback));
  }

  // The same outcome if it is an error or a U as it stands, else a TypeError.
  template <typename U>
  Expected<U> as_or_error() const& {
    return Expected(*this).template as_or_error<U>();
  }
  template <typename U>
  Expected<U> as_or_error() && {
    using Traits = impl::Traits<U>;
    if (is_err() || Traits::CheckAnyStrict(&value_.raw())) return {UnsafeInit{}, std::move(value_)};
    return impl::CastError(value_.raw(), &Traits::GetMismatchTypeInfo, impl::kTypeName<U>, true);
  }
};

template <>
class Expected<void> : public impl::Outcome {
 public:
  using Outcome::Outcome;
  Expected() noexcept : Outcome(UnsafeInit{}, Any()) {}

  void value() const { ThrowIfError(); }
};

namespace detail {

// The unchecked operations under the names that existing clients call them by.
struct TVM_FFI_LOCAL ExpectedUnsafe {
  template <typename T>
  static Expected<T> MoveFromTVMFFIAny(TVMFFIAny owned) {
    return {UnsafeInit{}, Any::Adopt(owned)};
  }
  template <typename T>
  static TVMFFIAny MoveToTVMFFIAny(Expected<T>&& outcome) {
    return std::move(outcome).any().Detach();
  }
  template <typename T>
  static Any&& GetData(Expected<T>& outcome) noexcept {
    return std::move(outcome).any();
  }
  template <typename T>
  static const Any& GetData(const Expected<T>& outcome) noexcept {
    return outcome.any();
  }
  // Throws the error, if that is what is held.
  template <typename T, typename Held>
  static T ValueAs(const Expected<Held>& outcome) {
    if (outcome.is_err()) throw outcome.error();
    if constexpr (!std::is_void_v<T>) return impl::Read<T>(outcome.any().raw());
  }
};

}  // namespace detail

template <typename T>
struct TypeTraits<Expected<T>> : TypeTraitsBase {
  using Inner = impl::Traits<std::conditional_t<std::is_void_v<T>, std::nullptr_t, T>>;

  static void CopyToAnyView(const Expected<T>& outcome, TVMFFIAny* out) {
    *out = outcome.any().raw();
  }
  static void MoveToAny(Expected<T> outcome, TVMFFIAny* out) {
    *out = std::move(outcome).any().Detach();
  }
  static bool CheckAnyStrict(const TVMFFIAny* value) {
    return value->type_index == kTVMFFIError || Inner::CheckAnyStrict(value);
  }
  static Expected<T> CopyFromAnyViewAfterCheck(const TVMFFIAny* value) {
    return {UnsafeInit{}, impl::Read<Any>(*value)};
  }
  static Expected<T> MoveFromAnyAfterCheck(TVMFFIAny* value) {
    return {UnsafeInit{}, impl::Traits<Any>::MoveFromAnyAfterCheck(value)};
  }
  static std::optional<Expected<T>> TryCastFromAnyView(const TVMFFIAny* value) {
    if (value->type_index == kTVMFFIError) return CopyFromAnyViewAfterCheck(value);
    auto inner = Inner::TryCastFromAnyView(value);
    if (!inner) return std::nullopt;
    return Expected<T>(UnsafeInit{}, impl::ToAny(*std::move(inner)));
  }
  static std::string GetMismatchTypeInfo(const TVMFFIAny* value) {
    return Inner::GetMismatchTypeInfo(value);
  }
  static std::string TypeStr() { return impl::GenericName("Expected", {impl::kTypeName<T>}); }
  static std::string TypeSchema() { return impl::Generic<T, Error>::Plain("Expected"); }
  static std::string ExactSchema() { return impl::Generic<T, Error>::Exact("Expected"); }
};

}  // namespace tvm::ffi

// The counterparts of TVM_FFI_THROW and the checks. The checks return from the function.
#define TVM_FFI_UNEXPECTED(Kind) ::tvm::ffi::impl::Failure(#Kind, TVM_FFI_IMPL_HERE)

#define TVM_FFI_RET_CHECK(test, Kind) TVM_FFI_IMPL_CHECK(test, return TVM_FFI_UNEXPECTED(Kind))
#define TVM_FFI_IMPL_RET_COMPARE(Name, op, a, b, Kind) \
  TVM_FFI_IMPL_COMPARE(Name, op, a, b, return TVM_FFI_UNEXPECTED(Kind))
#define TVM_FFI_RET_CHECK_LT(a, b, Kind) TVM_FFI_IMPL_RET_COMPARE(LT, <, a, b, Kind)
#define TVM_FFI_RET_CHECK_LE(a, b, Kind) TVM_FFI_IMPL_RET_COMPARE(LE, <=, a, b, Kind)
#define TVM_FFI_RET_CHECK_GT(a, b, Kind) TVM_FFI_IMPL_RET_COMPARE(GT, >, a, b, Kind)
#define TVM_FFI_RET_CHECK_GE(a, b, Kind) TVM_FFI_IMPL_RET_COMPARE(GE, >=, a, b, Kind)
#define TVM_FFI_RET_CHECK_EQ(a, b, Kind) TVM_FFI_IMPL_RET_COMPARE(EQ, ==, a, b, Kind)
#define TVM_FFI_RET_CHECK_NE(a, b, Kind) TVM_FFI_IMPL_RET_COMPARE(NE, !=, a, b, Kind)

#define TVM_FFI_RET_ICHECK(test) TVM_FFI_RET_CHECK(test, InternalError)
#define TVM_FFI_RET_ICHECK_LT(a, b) TVM_FFI_RET_CHECK_LT(a, b, InternalError)
#define TVM_FFI_RET_ICHECK_LE(a, b) TVM_FFI_RET_CHECK_LE(a, b, InternalError)
#define TVM_FFI_RET_ICHECK_GT(a, b) TVM_FFI_RET_CHECK_GT(a, b, InternalError)
#define TVM_FFI_RET_ICHECK_GE(a, b) TVM_FFI_RET_CHECK_GE(a, b, InternalError)
#define TVM_FFI_RET_ICHECK_EQ(a, b) TVM_FFI_RET_CHECK_EQ(a, b, InternalError)
#define TVM_FFI_RET_ICHECK_NE(a, b) TVM_FFI_RET_CHECK_NE(a, b, InternalError)

#endif  // TVM_FFI_EXPECTED_H_
