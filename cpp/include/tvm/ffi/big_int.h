// Integers of any size. They cross to Python as `int`.
#ifndef TVM_FFI_BIG_INT_H_
#define TVM_FFI_BIG_INT_H_

#include <tvm/ffi/any.h>
#include <tvm/ffi/error.h>
#include <tvm/ffi/impl/big_int_math.h>

#include <functional>
#include <istream>
#include <limits>
#include <optional>
#include <ostream>
#include <type_traits>
#include <utility>

// Not used here, but sources count on getting it with this header.
#include <algorithm>

namespace tvm::ffi {

namespace impl {
struct BigIntAccess;
}

/// An immutable signed integer. A value that fits 64 bits needs no allocation.
///
/// `/` and `%` round towards zero, as in C++; `floordiv` and `floormod` round as Python does.
class BigInt {
 public:
  BigInt() { SetSmall(0); }

  template <typename Int, std::enable_if_t<std::is_integral_v<Int> && sizeof(Int) <= 8, int> = 0>
  BigInt(Int value) {
    SetSmall(static_cast<int64_t>(value));
    if constexpr (std::is_unsigned_v<Int>) {
      if (data_.v_int64 < 0) *this = BigInt(impl::big::Words{value, 0});
    }
  }

  /// Drops the fraction. NaN is a ValueError and an infinity an OverflowError.
  explicit BigInt(double value);

  BigInt(const BigInt& other) : data_(other.data_) {
    if (!small()) TVMFFIObjectIncRef(data_.v_obj);
  }
  BigInt(BigInt&& other) noexcept : data_(other.data_) { other.SetSmall(0); }
  ~BigInt() {
    if (!small()) TVMFFIObjectDecRef(data_.v_obj);
  }
  BigInt& operator=(BigInt other) noexcept {
    swap(other);
    return *this;
  }
  void swap(BigInt& other) noexcept { std::swap(data_, other.data_); }

  explicit operator bool() const noexcept { return !small() || data_.v_int64 != 0; }

  explicit operator int64_t() const {
    if (!small()) TVM_FFI_THROW(OverflowError) << "BigInt does not fit int64_t";
    return data_.v_int64;
  }

  explicit operator double() const {
    double value = small() ? static_cast<double>(data_.v_int64) : impl::big::ToDouble(words());
    if (std::isinf(value)) TVM_FFI_THROW(OverflowError) << "BigInt does not fit finite double";
    return value;
  }

  /// The value as an `Int`, or nothing if it does not fit.
  template <typename Int, std::enable_if_t<std::is_integral_v<Int> && sizeof(Int) <= 8, int> = 0>
  std::optional<Int> as() const {
    Int narrowed = static_cast<Int>(words()[0]);
    if (impl::big::Compare(BigInt(narrowed).words(), words()) != 0) return std::nullopt;
    return narrowed;
  }

  uint64_t hash() const {
    if (small()) return static_cast<uint64_t>(data_.v_int64);
    impl::big::View view = words();
    return impl::HashBytes({reinterpret_cast<const char*>(view.data), 8 * view.size});
  }

  BigInt& operator++();
  BigInt& operator--();
  BigInt operator++(int) { return std::exchange(*this, ++BigInt(*this)); }
  BigInt operator--(int) { return std::exchange(*this, --BigInt(*this)); }
  BigInt& operator+=(const BigInt& rhs);
  BigInt& operator-=(const BigInt& rhs);
  BigInt& operator*=(const BigInt& rhs);
  BigInt& operator/=(const BigInt& rhs);
  BigInt& operator%=(const BigInt& rhs);
  BigInt& operator&=(const BigInt& rhs);
  BigInt& operator|=(const BigInt& rhs);
  BigInt& operator^=(const BigInt& rhs);
  BigInt& operator<<=(const BigInt& rhs);
  BigInt& operator>>=(const BigInt& rhs);

 private:
  friend struct impl::BigIntAccess;
  friend struct TypeTraits<BigInt>;

  explicit BigInt(const impl::big::Words& words) : data_{} {
    TVMFFIByteArray bytes{reinterpret_cast<const char*>(words.data()), 8 * words.size()};
    TVM_FFI_CHECK_SAFE_CALL(TVMFFIBigIntFromByteArray(&bytes, &data_));
  }

  void SetSmall(int64_t value) {
    data_.type_index = kTVMFFIInt;
    data_.zero_padding = 0;
    data_.v_int64 = value;
  }

  bool small() const { return data_.type_index != kTVMFFIBigInt; }

  impl::big::View words() const {
    if (small()) return {&data_.v_uint64, 1};
    TVMFFIByteArray bytes = TVMFFIBigIntGetContentByteArray(&data_);
    return {reinterpret_cast<const uint64_t*>(bytes.data), bytes.size / 8};
  }

  TVMFFIAny data_;
};

namespace impl {

struct BigIntAccess {
  static big::View Words(const BigInt& value) { return value.words(); }
  static BigInt Make(const big::Words& words) { return BigInt(words); }

  /// Tries `fast(x, y, &result)`, which reports overflow, before `slow` on the words.
  template <typename Fast, typename Slow>
  static BigInt Apply(const BigInt& a, const BigInt& b, Fast fast, Slow slow) {
    int64_t result = 0;
    if (a.small() && b.small() && !fast(a.data_.v_int64, b.data_.v_int64, &result)) return result;
    return BigInt(slow(a.words(), b.words()));
  }

  template <typename Op>
  static BigInt Bitwise(const BigInt& a, const BigInt& b, Op op) {
    if (a.small() && b.small()) return op(a.data_.v_int64, b.data_.v_int64);
    return BigInt(big::Zip(a.words(), b.words(), op));
  }

  static int Compare(const BigInt& a, const BigInt& b) {
    if (!a.small() || !b.small()) return big::Compare(a.words(), b.words());
    return (a.data_.v_int64 > b.data_.v_int64) - (a.data_.v_int64 < b.data_.v_int64);
  }

  /// A count too large for 64 bits shifts as far as the largest that fits.
  static size_t ShiftCount(const BigInt& count) {
    if (count.words().negative()) TVM_FFI_THROW(ValueError) << "Negative BigInt shift count";
    return count.small() ? count.data_.v_int64 : std::numeric_limits<int64_t>::max();
  }
};

}  // namespace impl

#define TVM_FFI_IMPL_BIG_INT_COMPARISON(op)                   \
  inline bool operator op(const BigInt& a, const BigInt& b) { \
    return impl::BigIntAccess::Compare(a, b) op 0;            \
  }
TVM_FFI_IMPL_BIG_INT_COMPARISON(==)
TVM_FFI_IMPL_BIG_INT_COMPARISON(!=)
TVM_FFI_IMPL_BIG_INT_COMPARISON(<)
TVM_FFI_IMPL_BIG_INT_COMPARISON(<=)
TVM_FFI_IMPL_BIG_INT_COMPARISON(>)
TVM_FFI_IMPL_BIG_INT_COMPARISON(>=)
#undef TVM_FFI_IMPL_BIG_INT_COMPARISON

inline BigInt min(const BigInt& a, const BigInt& b) { return b < a ? b : a; }
inline BigInt max(const BigInt& a, const BigInt& b) { return a < b ? b : a; }

inline BigInt operator+(const BigInt& a, const BigInt& b) {
  return impl::BigIntAccess::Apply(
      a, b, [](int64_t x, int64_t y, int64_t* out) { return __builtin_add_overflow(x, y, out); },
      [](impl::big::View x, impl::big::View y) { return impl::big::Add(x, y, false); });
}

inline BigInt operator-(const BigInt& a, const BigInt& b) {
  return impl::BigIntAccess::Apply(
      a, b, [](int64_t x, int64_t y, int64_t* out) { return __builtin_sub_overflow(x, y, out); },
      [](impl::big::View x, impl::big::View y) { return impl::big::Add(x, y, true); });
}

inline BigInt operator*(const BigInt& a, const BigInt& b) {
  return impl::BigIntAccess::Apply(
      a, b, [](int64_t x, int64_t y, int64_t* out) { return __builtin_mul_overflow(x, y, out); },
      impl::big::Multiply);
}

inline BigInt truncdiv(const BigInt& a, const BigInt& b) {
  if (!b) TVM_FFI_THROW(ZeroDivisionError) << "Division by zero";
  auto fast = [](int64_t x, int64_t y, int64_t* out) {
    if (y == -1) return __builtin_sub_overflow(0, x, out);
    *out = x / y;
    return false;
  };
  return impl::BigIntAccess::Apply(a, b, fast, impl::big::Divide);
}

inline BigInt truncmod(const BigInt& a, const BigInt& b) { return a - truncdiv(a, b) * b; }

inline BigInt floordiv(const BigInt& a, const BigInt& b) {
  BigInt quotient = truncdiv(a, b);
  return (a < 0) != (b < 0) && quotient * b != a ? quotient - 1 : quotient;
}

inline BigInt floormod(const BigInt& a, const BigInt& b) { return a - floordiv(a, b) * b; }
inline BigInt operator/(const BigInt& a, const BigInt& b) { return truncdiv(a, b); }
inline BigInt operator%(const BigInt& a, const BigInt& b) { return truncmod(a, b); }

inline BigInt operator&(const BigInt& a, const BigInt& b) {
  return impl::BigIntAccess::Bitwise(a, b, [](auto x, auto y) { return x & y; });
}

inline BigInt operator|(const BigInt& a, const BigInt& b) {
  return impl::BigIntAccess::Bitwise(a, b, [](auto x, auto y) { return x | y; });
}

inline BigInt operator^(const BigInt& a, const BigInt& b) {
  return impl::BigIntAccess::Bitwise(a, b, [](auto x, auto y) { return x ^ y; });
}

inline BigInt operator<<(const BigInt& a, const BigInt& count) {
  size_t bits = impl::BigIntAccess::ShiftCount(count);
  if (!a) return a;
  if (bits < 63) return a * (int64_t{1} << bits);
  if (bits >> 32) TVM_FFI_THROW(OverflowError) << "BigInt shift count is too large";
  return impl::BigIntAccess::Make(impl::big::ShiftLeft(impl::BigIntAccess::Words(a), bits));
}

inline BigInt operator>>(const BigInt& a, const BigInt& count) {
  size_t bits = impl::BigIntAccess::ShiftCount(count);
  impl::big::View words = impl::BigIntAccess::Words(a);
  if (words.size == 1) return static_cast<int64_t>(words[0]) >> (bits < 63 ? bits : 63);
  return impl::BigIntAccess::Make(impl::big::ShiftRight(words, bits));
}

inline BigInt operator+(const BigInt& value) { return value; }
inline BigInt operator-(const BigInt& value) { return 0 - value; }
inline BigInt operator~(const BigInt& value) { return -1 - value; }

inline BigInt& BigInt::operator++() { return *this += 1; }
inline BigInt& BigInt::operator--() { return *this -= 1; }
inline BigInt& BigInt::operator+=(const BigInt& rhs) { return *this = *this + rhs; }
inline BigInt& BigInt::operator-=(const BigInt& rhs) { return *this = *this - rhs; }
inline BigInt& BigInt::operator*=(const BigInt& rhs) { return *this = *this * rhs; }
inline BigInt& BigInt::operator/=(const BigInt& rhs) { return *this = *this / rhs; }
inline BigInt& BigInt::operator%=(const BigInt& rhs) { return *this = *this % rhs; }
inline BigInt& BigInt::operator&=(const BigInt& rhs) { return *this = *this & rhs; }
inline BigInt& BigInt::operator|=(const BigInt& rhs) { return *this = *this | rhs; }
inline BigInt& BigInt::operator^=(const BigInt& rhs) { return *this = *this ^ rhs; }
inline BigInt& BigInt::operator<<=(const BigInt& rhs) { return *this = *this << rhs; }
inline BigInt& BigInt::operator>>=(const BigInt& rhs) { return *this = *this >> rhs; }

inline BigInt::BigInt(double value) : BigInt() {
  if (std::isnan(value))
    TVM_FFI_THROW(ValueError) << "Cannot convert NaN: a BigInt is a whole number";
  if (std::isinf(value))
    TVM_FFI_THROW(OverflowError) << "Cannot convert infinity: a BigInt is finite";
  int exponent = 0;
  std::frexp(value, &exponent);
  int excess = exponent > 62 ? exponent - 62 : 0;
  *this = BigInt(static_cast<int64_t>(std::ldexp(value, -excess))) << excess;
}

inline std::ostream& operator<<(std::ostream& out, const BigInt& value) {
  return out << impl::big::ToDecimal(impl::BigIntAccess::Words(value));
}

/// Reads a decimal integer with an optional sign. On failure `value` stays as it was.
inline std::istream& operator>>(std::istream& in, BigInt& value) {
  if (!std::istream::sentry(in)) return in;
  int sign = in.peek();
  if (sign == '-' || sign == '+') in.get();
  std::string digits;
  for (int next; (next = in.peek()) >= '0' && next <= '9'; in.get()) {
    digits += static_cast<char>(next);
  }
  if (digits.empty()) {
    in.setstate(std::ios::failbit);
  } else {
    value = impl::BigIntAccess::Make(impl::big::FromDecimal(digits, sign == '-'));
  }
  return in;
}

template <>
inline constexpr bool use_default_type_traits_v<BigInt> = false;

template <>
struct TypeTraits<BigInt> : TypeTraitsBase {
  static constexpr int32_t field_static_type_index = kTVMFFIAny;

  static void CopyToAnyView(const BigInt& value, TVMFFIAny* out) { *out = value.data_; }

  static void MoveToAny(BigInt value, TVMFFIAny* out) {
    *out = value.data_;
    value.SetSmall(0);
  }

  static bool CheckAnyStrict(const TVMFFIAny* value) {
    return value->type_index == kTVMFFIInt || value->type_index == kTVMFFIBigInt;
  }

  static BigInt CopyFromAnyViewAfterCheck(const TVMFFIAny* value) {
    if (value->type_index == kTVMFFIBigInt) TVMFFIObjectIncRef(value->v_obj);
    TVMFFIAny retained = *value;
    return MoveFromAnyAfterCheck(&retained);
  }

  static BigInt MoveFromAnyAfterCheck(TVMFFIAny* value) {
    BigInt result;
    result.data_ = std::exchange(*value, TVMFFIAny{});
    return result;
  }

  static std::optional<BigInt> TryCastFromAnyView(const TVMFFIAny* value) {
    if (value->type_index == kTVMFFIBool) return BigInt(value->v_int64);
    if (CheckAnyStrict(value)) return CopyFromAnyViewAfterCheck(value);
    return std::nullopt;
  }

  static std::string TypeStr() { return "BigInt"; }
  static std::string TypeSchema() { return R"({"type":"ffi.BigInt"})"; }
};

}  // namespace tvm::ffi

template <>
struct std::hash<tvm::ffi::BigInt> {
  size_t operator()(const tvm::ffi::BigInt& value) const { return value.hash(); }
};

#endif  // TVM_FFI_BIG_INT_H_
