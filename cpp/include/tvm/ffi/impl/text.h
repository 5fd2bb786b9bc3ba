// Builds messages and JSON text. It is all out of line, so that a caller stays small.
#ifndef TVM_FFI_IMPL_TEXT_H_
#define TVM_FFI_IMPL_TEXT_H_

#include <tvm/ffi/base_detail.h>

#include <cstdio>
#include <initializer_list>
#include <string>
#include <string_view>

namespace tvm::ffi::impl {

using Pieces = std::initializer_list<std::string_view>;

// Gives a text that is seldom needed, such as the name or the schema of a type.
using TextSource = std::string (*)();

TVM_FFI_OUTLINE void Append(std::string& text, Pieces pieces) {
  for (std::string_view piece : pieces) text += piece;
}

TVM_FFI_OUTLINE std::string Join(Pieces pieces) {
  std::string text;
  Append(text, pieces);
  return text;
}

TVM_FFI_OUTLINE std::string Decimal(int64_t number) {
  char digits[24];
  std::snprintf(digits, sizeof digits, "%lld", static_cast<long long>(number));
  return Join({digits});
}

// A JSON string, quotes included. Bytes beyond ASCII pass through.
TVM_FFI_OUTLINE std::string Quoted(std::string_view text) {
  constexpr std::string_view kSpecial = "\"\\/\b\f\n\r\t", kLetters = "\"\\/bfnrt";
  std::string json = Join({"\""});
  size_t plain = 0;  // where the bytes start that have yet to be copied
  for (size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = text[at];
    if (byte >= ' ' && byte != '"' && byte != '\\' && byte != '/' && byte != 0x7f) continue;
    char escaped[8] = {'\\'};
    if (size_t known = kSpecial.find(text[at]); known != kSpecial.npos) {
      escaped[1] = kLetters[known];
    } else {
      std::snprintf(escaped, sizeof escaped, "\\u%04x", byte);
    }
    Append(json, {{text.data() + plain, at - plain}, escaped});
    plain = at + 1;
  }
  Append(json, {{text.data() + plain, text.size() - plain}, "\""});
  return json;
}

// `open`, the texts of `args` with `separator` between them, and `close`.
TVM_FFI_OUTLINE std::string Enclose(Pieces open, std::initializer_list<TextSource> args,
                                    const char* separator, const char* close) {
  std::string text = Join(open);
  for (const TextSource& arg : args) Append(text, {&arg == args.begin() ? "" : separator, arg()});
  Append(text, {close});
  return text;
}

// The name of a generic type, such as `Map<str, int>`.
TVM_FFI_OUTLINE std::string GenericName(std::string_view origin,
                                        std::initializer_list<TextSource> args) {
  return Enclose({origin, "<"}, args, ", ", ">");
}

// A type schema with no arguments.
TVM_FFI_OUTLINE std::string Schema(std::string_view origin) {
  return Join({R"({"type":)", Quoted(origin), "}"});
}

TVM_FFI_OUTLINE std::string Schema(std::string_view origin,
                                   std::initializer_list<TextSource> args) {
  return Enclose({R"({"type":)", Quoted(origin), R"(,"args":[)"}, args, ",", "]}");
}

// A schema with what its plain form leaves out: that None is a value of the type, and which other
// types convert to it.
TVM_FFI_OUTLINE std::string Annotated(TextSource plain, bool nullable,
                                      std::initializer_list<TextSource> sources = {}) {
  std::string json = plain();
  json.pop_back();
  if (nullable) Append(json, {R"(,"nullable":true)"});
  if (sources.size() != 0) json += Enclose({R"(,"converts_from":[)"}, sources, ",", "]");
  Append(json, {"}"});
  return json;
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_TEXT_H_
