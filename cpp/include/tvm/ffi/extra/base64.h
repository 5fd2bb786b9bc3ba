// Standard Base64, with padding.
#ifndef TVM_FFI_EXTRA_BASE64_H_
#define TVM_FFI_EXTRA_BASE64_H_

#include <tvm/ffi/string.h>

#include <string>

namespace tvm::ffi {
namespace impl {

struct Base64Alphabet {
  static constexpr char kDigits[] =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  static constexpr unsigned char kNoDigit = 255;

  constexpr Base64Alphabet() {
    for (unsigned char& value : values) value = kNoDigit;
    for (unsigned char i = 0; i < 64; ++i) values[static_cast<unsigned char>(kDigits[i])] = i;
  }

  unsigned char values[256] = {};
};

}  // namespace impl

TVM_FFI_LOCAL inline String Base64Encode(TVMFFIByteArray bytes) {
  std::string text((bytes.size + 2) / 3 * 4, '=');
  char* out = text.data();
  uint32_t bits = 0;
  int count = 0;
  for (char byte : impl::View(bytes)) {
    bits = bits << 8 | static_cast<unsigned char>(byte);
    for (count += 8; count >= 6; count -= 6) {
      *out++ = impl::Base64Alphabet::kDigits[bits >> (count - 6) & 63];
    }
  }
  if (count > 0) *out = impl::Base64Alphabet::kDigits[bits << (6 - count) & 63];
  return text;
}

TVM_FFI_LOCAL inline String Base64Encode(const Bytes& data) {
  return Base64Encode(impl::Span(data.view()));
}

// Anything but whole groups of four digits, the last of them padded, is a ValueError.
TVM_FFI_LOCAL inline Bytes Base64Decode(TVMFFIByteArray bytes) {
  static constexpr impl::Base64Alphabet kAlphabet;
  std::string_view text = impl::View(bytes);
  if (text.size() % 4 != 0) {
    impl::Throw("ValueError", {"Invalid base64 encoding: the length ", impl::Decimal(text.size()),
                               " is no multiple of 4"});
  }
  for (int i = 0; i < 2 && !text.empty() && text.back() == '='; ++i) text.remove_suffix(1);

  std::string data(text.size() * 3 / 4, '\0');
  char* out = data.data();
  uint32_t bits = 0;
  int count = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    unsigned char value = kAlphabet.values[static_cast<unsigned char>(text[at])];
    if (value == impl::Base64Alphabet::kNoDigit) {
      impl::Throw("ValueError",
                  {"Invalid base64 encoding: unexpected character at offset ", impl::Decimal(at)});
    }
    bits = bits << 6 | value;
    if ((count += 6) >= 8) *out++ = static_cast<char>(bits >> (count -= 8));
  }
  return data;
}

TVM_FFI_LOCAL inline Bytes Base64Decode(const String& data) {
  return Base64Decode(impl::Span(data.view()));
}

}  // namespace tvm::ffi

#endif  // TVM_FFI_EXTRA_BASE64_H_
