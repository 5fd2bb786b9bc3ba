// Writes text as a Python string literal.
#ifndef TVM_FFI_IMPL_ESCAPE_H_
#define TVM_FFI_IMPL_ESCAPE_H_

#include <tvm/ffi/impl/text.h>

namespace tvm::ffi::impl {

// Removes one UTF-8 sequence of two bytes or more from `text`; 0 if none starts there.
inline uint32_t TakeWideCharacter(std::string_view& text) {
  auto lead = static_cast<unsigned char>(text[0]);
  size_t size = lead >= 0xf8 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc2 ? 2 : 0;
  if (size == 0 || size > text.size()) return 0;
  uint32_t character = lead & (0x7f >> size);
  for (size_t i = 1; i < size; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    character = character << 6 | (text[i] & 0x3f);
  }
  if (character < 0x80 || character > 0x10ffff) return 0;
  text.remove_prefix(size);
  return character;
}

TVM_FFI_OUTLINE std::string PythonLiteral(std::string_view text) {
  constexpr std::string_view kSpecial = "\"\\\n\r\t", kLetters = "\"\\nrt";
  std::string literal = "\"";
  while (!text.empty()) {
    char piece[12] = {text[0]};
    if (uint32_t wide = TakeWideCharacter(text)) {
      std::snprintf(piece, sizeof piece, wide > 0xffff ? "\\U%08x" : "\\u%04x", wide);
    } else {
      unsigned byte = static_cast<unsigned char>(text[0]);
      if (size_t at = kSpecial.find(text[0]); at != kSpecial.npos) {
        std::snprintf(piece, sizeof piece, "\\%c", kLetters[at]);
      } else if (byte < ' ' || byte > '~') {
        std::snprintf(piece, sizeof piece, "\\x%02x", byte);
      }
      text.remove_prefix(1);
    }
    literal += piece;
  }
  return literal + '"';
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_ESCAPE_H_
