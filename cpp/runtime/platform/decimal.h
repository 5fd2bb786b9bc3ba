// Reads a decimal number whatever the locale, with any standard library.
#ifndef TVM_FFI_RUNTIME_PLATFORM_DECIMAL_H_
#define TVM_FFI_RUNTIME_PLATFORM_DECIMAL_H_

#include <locale.h>
#include <stdlib.h>

#include <charconv>
#include <optional>
#include <string>

namespace tvm::ffi::runtime {

// The text holds only digits, signs, points and exponent letters, and all of it must be the number.
// One that is too large becomes an infinity, and one that is too small zero.
inline std::optional<double> ReadDecimal(const char* begin, const char* end) {
  double number = 0;
#ifdef __cpp_lib_to_chars  // not in libc++
  auto [reached, error] = std::from_chars(begin, end, number);
  if (error == std::errc() && reached == end) return number;
#endif
  if (begin == end || *begin == '+') return std::nullopt;
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  std::string text(begin, end);
  char* rest = nullptr;
  number = strtod_l(text.c_str(), &rest, plain);
  return *rest == '\0' ? std::optional(number) : std::nullopt;
}

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_PLATFORM_DECIMAL_H_
