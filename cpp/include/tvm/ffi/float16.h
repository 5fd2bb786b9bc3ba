// Float16 and BFloat16: elements of 16 bits, for code on the CPU. They convert to and from `float`,
// in which all arithmetic is done. Storing rounds to the nearest value, and a tie to the even one.
#ifndef TVM_FFI_FLOAT16_H_
#define TVM_FFI_FLOAT16_H_

#include <tvm/ffi/dtype_trait.h>

#include <cstring>

namespace tvm::ffi {
namespace impl {

inline uint32_t BitsOf(float number) {
  uint32_t bits;
  std::memcpy(&bits, &number, sizeof bits);
  return bits;
}

inline float FloatOf(uint32_t bits) {
  float number;
  std::memcpy(&number, &bits, sizeof number);
  return number;
}

// `bits` without its lowest `count` bits, rounded to the nearest, and a tie to even.
inline uint32_t ShiftRounding(uint32_t bits, uint32_t count) {
  return (bits + (1u << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

inline constexpr uint32_t kFloatSign = 0x80000000, kFloatInfinity = 0x7f800000;

}  // namespace impl

// IEEE 754 binary16: a sign, 5 bits of exponent and 10 of fraction.
struct Float16 {
  Float16() = default;
  Float16(float number) {
    uint32_t all = impl::BitsOf(number);
    bits = static_cast<uint16_t>((all & impl::kFloatSign) >> 16 | Narrow(all & ~impl::kFloatSign));
  }
  operator float() const { return impl::FloatOf((bits & 0x8000u) << 16 | Widen(bits & 0x7fffu)); }

  uint16_t bits;

 private:
  static constexpr uint32_t kInfinity = 0x7c00, kNaN = 0x7e00, kLeastNormal = 0x400;
  // The difference between the two biases, in the place of a float's exponent.
  static constexpr uint32_t kRebias = (127 - 15) << 23;

  // These two map the bits of a number that is not negative.
  static uint32_t Narrow(uint32_t wide) {
    if (wide > impl::kFloatInfinity) return kNaN;
    if (wide >= Widen(kLeastNormal)) {
      uint32_t rounded = impl::ShiftRounding(wide - kRebias, 13);
      return rounded < kInfinity ? rounded : kInfinity;
    }
    // A subnormal counts units of 2**-24.
    uint32_t shift = 126 - (wide >> 23), significand = (wide & 0x7fffff) | 0x800000;
    return shift > 24 ? 0 : impl::ShiftRounding(significand, shift);
  }
  static uint32_t Widen(uint32_t narrow) {
    if (narrow < kLeastNormal) return impl::BitsOf(static_cast<float>(narrow) / (1 << 24));
    return narrow < kInfinity ? (narrow << 13) + kRebias : narrow << 13 | impl::kFloatInfinity;
  }
};

// The upper half of a float.
struct BFloat16 {
  BFloat16() = default;
  BFloat16(float number) {
    uint32_t all = impl::BitsOf(number);
    // Rounding could turn a NaN into an infinity.
    bool is_nan = (all & ~impl::kFloatSign) > impl::kFloatInfinity;
    bits = static_cast<uint16_t>(is_nan ? all >> 16 | 0x40 : impl::ShiftRounding(all, 16));
  }
  operator float() const { return impl::FloatOf(uint32_t{bits} << 16); }

  uint16_t bits;
};

template <>
struct dtype_trait<Float16> : impl::DTypeConstant<kDLFloat, 16> {};
template <>
struct dtype_trait<BFloat16> : impl::DTypeConstant<kDLBfloat, 16> {};

}  // namespace tvm::ffi

#endif  // TVM_FFI_FLOAT16_H_
