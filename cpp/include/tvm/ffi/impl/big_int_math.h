// Arithmetic on integers of any size, for the cases that overflow BigInt's 64-bit form.
#ifndef TVM_FFI_IMPL_BIG_INT_MATH_H_
#define TVM_FFI_IMPL_BIG_INT_MATH_H_

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tvm::ffi::impl::big {

__extension__ typedef unsigned __int128 Wide;

/// Words, lowest first. They are two's complement unless a function speaks of a magnitude.
using Words = std::vector<uint64_t>;

/// A borrowed two's-complement number of at least one word, which reads as sign-extended.
struct View {
  View(const uint64_t* data, size_t size) : data(data), size(size) {}
  View(const Words& words) : View(words.data(), words.size()) {}

  bool negative() const { return data[size - 1] >> 63; }
  uint64_t operator[](size_t i) const { return i < size ? data[i] : negative() ? ~0ULL : 0; }

  const uint64_t* data;
  size_t size;
};

inline int Compare(View a, View b) {
  if (a.negative() != b.negative()) return a.negative() ? -1 : 1;
  for (size_t i = a.size > b.size ? a.size : b.size; i-- > 0;) {
    if (a[i] != b[i]) return a[i] < b[i] ? -1 : 1;
  }
  return 0;
}

/// Applies `op` to each pair of words, lowest first, with one word of room for a carry.
template <typename Op>
Words Zip(View a, View b, Op op) {
  Words out((a.size > b.size ? a.size : b.size) + 1);
  for (size_t i = 0; i < out.size(); ++i) out[i] = op(a[i], b[i]);
  return out;
}

inline Words Add(View a, View b, bool subtract) {
  Wide carry = subtract;
  return Zip(a, b, [&](uint64_t x, uint64_t y) {
    Wide sum = carry + x + (subtract ? ~y : y);
    carry = sum >> 64;
    return static_cast<uint64_t>(sum);
  });
}

inline void Negate(Words& words) {
  bool carry = true;
  for (uint64_t& word : words) {
    word = ~word + carry;
    carry = carry && word == 0;
  }
}

inline void Trim(Words& magnitude) {
  while (!magnitude.empty() && magnitude.back() == 0) magnitude.pop_back();
}

/// The absolute value, without leading zero words.
inline Words Magnitude(View a) {
  Words out(a.data, a.data + a.size);
  if (a.negative()) Negate(out);
  Trim(out);
  return out;
}

inline Words WithSign(Words magnitude, bool negative) {
  magnitude.push_back(0);
  if (negative) Negate(magnitude);
  return magnitude;
}

inline Words Multiply(View a, View b) {
  Words x = Magnitude(a), y = Magnitude(b), out(x.size() + y.size());
  for (size_t i = 0; i < x.size(); ++i) {
    uint64_t carry = 0;
    for (size_t j = 0; j < y.size(); ++j) {
      Wide sum = static_cast<Wide>(x[i]) * y[j] + out[i + j] + carry;
      out[i + j] = static_cast<uint64_t>(sum);
      carry = static_cast<uint64_t>(sum >> 64);
    }
    out[i + y.size()] = carry;
  }
  return WithSign(std::move(out), a.negative() != b.negative());
}

inline Words ShiftLeft(View a, size_t bits) {
  size_t whole = bits / 64, rest = bits % 64;
  Words out(a.size + whole + 1);
  for (size_t i = 0; i <= a.size; ++i) {
    out[i + whole] = a[i] << rest | (i && rest ? a[i - 1] >> (64 - rest) : 0);
  }
  return out;
}

/// Rounds towards negative infinity.
inline Words ShiftRight(View a, size_t bits) {
  size_t whole = bits / 64, rest = bits % 64;
  Words out(whole < a.size ? a.size - whole : 1);
  for (size_t i = 0; i < out.size(); ++i) {
    out[i] = a[i + whole] >> rest | (rest ? a[i + whole + 1] << (64 - rest) : 0);
  }
  return out;
}

/// Divides a magnitude in place and returns the remainder.
inline uint64_t DivideByWord(Words& magnitude, uint64_t divisor) {
  Wide rest = 0;
  for (size_t i = magnitude.size(); i-- > 0;) {
    rest = rest << 64 | magnitude[i];
    magnitude[i] = static_cast<uint64_t>(rest / divisor);
    rest %= divisor;
  }
  Trim(magnitude);
  return static_cast<uint64_t>(rest);
}

/// Takes `digit * divisor` off the words at `rest`, and returns whether that went below zero.
inline bool SubtractMultiple(uint64_t* rest, const Words& divisor, uint64_t digit) {
  uint64_t borrow = 0;
  for (size_t i = 0; i <= divisor.size(); ++i) {
    Wide owed = static_cast<Wide>(i < divisor.size() ? divisor[i] : 0) * digit + borrow;
    borrow = static_cast<uint64_t>(owed >> 64) + (rest[i] < static_cast<uint64_t>(owed));
    rest[i] -= static_cast<uint64_t>(owed);
  }
  return borrow != 0;
}

/// Adds `divisor` to the words at `rest`, and returns whether they have come back above zero.
inline bool AddBack(uint64_t* rest, const Words& divisor) {
  Wide carry = 0;
  for (size_t i = 0; i <= divisor.size(); ++i) {
    carry += static_cast<Wide>(rest[i]) + (i < divisor.size() ? divisor[i] : 0);
    rest[i] = static_cast<uint64_t>(carry);
    carry >>= 64;
  }
  return carry != 0;
}

/// Long division by a number other than zero, rounding towards zero.
inline Words Divide(View a, View b) {
  // With the divisor's top bit set, a digit estimated from the top words is at most 2 too large.
  size_t scale = __builtin_clzll(Magnitude(b).back());
  Words divisor = Magnitude(ShiftLeft(b, scale)), rest = Magnitude(ShiftLeft(a, scale));
  size_t n = divisor.size();
  Words quotient(rest.size() >= n ? rest.size() - n + 1 : 0);
  rest.push_back(0);
  for (size_t i = quotient.size(); i-- > 0;) {
    Wide estimate = (static_cast<Wide>(rest[i + n]) << 64 | rest[i + n - 1]) / divisor.back();
    uint64_t digit = estimate >> 64 ? ~0ULL : static_cast<uint64_t>(estimate);
    for (bool over = SubtractMultiple(&rest[i], divisor, digit); over; --digit) {
      over = !AddBack(&rest[i], divisor);
    }
    quotient[i] = digit;
  }
  return WithSign(std::move(quotient), a.negative() != b.negative());
}

/// The nearest double, or an infinity.
inline double ToDouble(View a) {
  Words magnitude = Magnitude(a);
  size_t n = magnitude.size();
  if (n == 0) return 0;
  if (n > 17) return a.negative() ? -HUGE_VAL : HUGE_VAL;
  size_t low = n > 2 ? n - 2 : 0;
  Wide top = n > 1 ? static_cast<Wide>(magnitude[low + 1]) << 64 | magnitude[low] : magnitude[0];
  // The words left out still break a tie.
  for (size_t i = 0; i < low; ++i) top |= magnitude[i] != 0;
  double value = std::ldexp(static_cast<double>(top), static_cast<int>(64 * low));
  return a.negative() ? -value : value;
}

inline constexpr size_t kDigitsPerWord = 19;
inline constexpr uint64_t kDecimalWord = 10000000000000000000ULL;

inline std::string ToDecimal(View a) {
  Words magnitude = Magnitude(a);
  std::string reversed;
  do {
    uint64_t group = DivideByWord(magnitude, kDecimalWord);
    for (size_t i = 0; i < kDigitsPerWord; ++i, group /= 10) {
      reversed += static_cast<char>('0' + group % 10);
    }
  } while (!magnitude.empty());
  while (reversed.size() > 1 && reversed.back() == '0') reversed.pop_back();
  if (a.negative()) reversed += '-';
  return {reversed.rbegin(), reversed.rend()};
}

/// Reads text that holds nothing but digits.
inline Words FromDecimal(std::string_view digits, bool negative) {
  Words magnitude;
  for (size_t start = 0; start < digits.size(); start += kDigitsPerWord) {
    uint64_t scale = 1, carry = 0;
    for (char digit : digits.substr(start, kDigitsPerWord)) {
      scale *= 10;
      carry = carry * 10 + static_cast<uint64_t>(digit - '0');
    }
    for (uint64_t& word : magnitude) {
      Wide sum = static_cast<Wide>(word) * scale + carry;
      word = static_cast<uint64_t>(sum);
      carry = static_cast<uint64_t>(sum >> 64);
    }
    if (carry) magnitude.push_back(carry);
  }
  return WithSign(std::move(magnitude), negative);
}

}  // namespace tvm::ffi::impl::big

#endif  // TVM_FFI_IMPL_BIG_INT_MATH_H_
