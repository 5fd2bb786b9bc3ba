// Builds messages and JSON text. Out of line, because inlined string code is slow to compile.
#ifndef TVM_FFI_IMPL_TEXT_H_
#define TVM_FFI_IMPL_TEXT_H_

#include <tvm/ffi/base_detail.h>

#include <cstdio>
#include <initializer_list>
#include <string>
#include <string_view>

namespace tvm::ffi::impl {

using Pieces = std::initializer_list<std::string_view>;

TVM_FFI_OUTLINE void Append(std::string& text, Pieces pieces) {
  for (std::string_view piece : pieces) text.append(piece.data(), piece.size());
}

TVM_FFI_OUTLINE std::string Join(Pieces pieces) {
  std::string text;
  Append(text, pieces);
  return text;
}

// A number as a piece of text, valid until the end of the expression.
class Decimal {
 public:
  TVM_FFI_OUTLINE explicit Decimal(long long number) {
    size_ = std::snprintf(digits_, sizeof digits_, "%lld", number);
  }
  operator std::string_view() const { return {digits_, static_cast<size_t>(size_)}; }

 private:
  char digits_[24];
  int size_;
};

// Appends `text` as a JSON string. Bytes beyond ASCII pass through.
TVM_FFI_OUTLINE void AppendQuoted(std::string& json, std::string_view text) {
  constexpr std::string_view kSpecial = "\"\\/\b\f\n\r\t", kLetters = "\"\\/bfnrt";
  json.push_back('"');
  for (char c : text) {
    char piece[8] = {c};
    if (size_t at = kSpecial.find(c); at != kSpecial.npos) {
      piece[0] = '\\';
      piece[1] = kLetters[at];
    } else if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') {
      std::snprintf(piece, sizeof piece, "\\u%04x", static_cast<unsigned char>(c));
    }
    json.append(piece);
  }
  json.push_back('"');
}

using TextSource = std::string (*)();

TVM_FFI_OUTLINE void AppendEach(std::string& text, std::initializer_list<TextSource> sources,
                                std::string_view separator) {
  for (const TextSource& source : sources) {
    Append(text, {&source == sources.begin() ? "" : separator, source()});
  }
}

// The name of a generic type, such as `Map<str, int>`.
TVM_FFI_OUTLINE std::string GenericName(std::string_view origin,
                                        std::initializer_list<TextSource> args) {
  std::string name = Join({origin, "<"});
  AppendEach(name, args, ", ");
  name.push_back('>');
  return name;
}

// A type schema with no arguments.
TVM_FFI_OUTLINE std::string Schema(std::string_view origin) {
  std::string json = Join({"{\"type\":"});
  AppendQuoted(json, origin);
  json.push_back('}');
  return json;
}

TVM_FFI_OUTLINE std::string Schema(std::string_view origin,
                                   std::initializer_list<TextSource> args) {
  std::string json = Join({"{\"type\":\"", origin, "\",\"args\":["});
  AppendEach(json, args, ",");
  Append(json, {"]}"});
  return json;
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_TEXT_H_
