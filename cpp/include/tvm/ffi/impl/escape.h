// Writes text as a Python string literal.
#ifndef TVM_FFI_IMPL_ESCAPE_H_
#define TVM_FFI_IMPL_ESCAPE_H_

#include <tvm/ffi/impl/text.h>

#include <cstring>

namespace tvm::ffi::impl {

// The size of the UTF-8 sequence of two bytes or more that starts `text`; 0 if none does.
inline size_t ReadWideCharacter(std::string_view text, uint32_t& character) {
  auto lead = static_cast<unsigned char>(text[0]);
  size_t size = lead >= 0xf8 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc2 ? 2 : 0;
  if (size == 0 || size > text.size()) return 0;
  character = lead & (0x7f >> size);
  for (size_t i = 1; i < size; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    character = character << 6 | (text[i] & 0x3f);
  }
  return character < 0x80 || character > 0x10ffff ? 0 : size;
}

TVM_FFI_OUTLINE std::string PythonLiteral(std::string_view text) {
  const char *special = "\"\\\n\r\t", *letters = "\"\\nrt";
  std::string literal;
  for (size_t at = 0; at < text.size();) {
    char escaped[12] = {text[at]};
    uint32_t wide = 0;
    if (size_t size = ReadWideCharacter(text.substr(at), wide)) {
      std::snprintf(escaped, sizeof escaped, wide > 0xffff ? "\\U%08x" : "\\u%04x", wide);
      at += size;
    } else {
      unsigned char byte = text[at++];
      if (const char* found = byte == 0 ? nullptr : std::strchr(special, byte)) {
        escaped[0] = '\\';
        escaped[1] = letters[found - special];
      } else if (byte < ' ' || byte > '~') {
        std::snprintf(escaped, sizeof escaped, "\\x%02x", byte);
      }
    }
    literal += escaped;
  }
  return Join({"\"", literal, "\""});
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_ESCAPE_H_
