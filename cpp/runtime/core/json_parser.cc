// Text to tokens. The messages are those of Python's json module, which callers match on.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/json_document.h"
#include "platform/decimal.h"

namespace tvm::ffi::runtime {

using namespace impl;

namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool StartsCharacter(char byte) { return (byte & 0xc0) != 0x80; }

bool IsInNumber(char c) {
  return (c >= '0' && c <= '9') || c == '-' || c == '+' || c == '.' || c == 'e' || c == 'E';
}

bool IsSpecial(unsigned char c) { return c == '"' || c == '\\' || c < ' '; }

// The same test on eight bytes: the lowest bit set in the result lies in the first special one.
uint64_t MarkSpecial(uint64_t word) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  uint64_t borrows =
      ((word ^ kOnes * '"') - kOnes) | ((word ^ kOnes * '\\') - kOnes) | (word - kOnes * ' ');
  return borrows & ~word & kOnes * 0x80;
}

void AppendUtf8(std::string& text, uint32_t character) {
  constexpr unsigned char kLeads[] = {0x00, 0xc0, 0xe0, 0xf0};
  int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
  text.push_back(static_cast<char>(kLeads[more] | character >> 6 * more));
  while (more-- > 0) text.push_back(static_cast<char>(0x80 | (character >> 6 * more & 0x3f)));
}

const char* SkipSpace(const char* at) {
  while (TVM_FFI_PREDICT_FALSE(*at <= ' ') &&
         (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')) {
    ++at;
  }
  return at;
}

}  // namespace

// Each Read starts at `at` and returns where it stopped, or null after recording an error. The
// place is passed along so that it stays in a register. No loop passes the NUL after the text.
class JsonParser {
 public:
  JsonParser(const String& text, JsonDocument& document)
      : begin_(text.data()), end_(begin_ + text.size()), document_(document) {
    if (StartsWith(begin_, kByteOrderMark)) begin_ += kByteOrderMark.size();
  }

  const char* ReadDocument() {
    // Until a container is closed, its extent holds the index of the one around it.
    size_t open = 0, depth = 0;
    char closer = 0;
    for (const char* at = begin_; at != nullptr;) {
      at = SkipSpace(at);
      bool just_opened = *at == '[' || *at == '{';
      if (just_opened) {
        if (++depth > kMaxJsonDepth) return FailTooDeep(at);
        closer = *at == '[' ? ']' : '}';
        Add(*at++ == '[' ? JsonToken::kArray : JsonToken::kObject).extent = open;
        open = tokens_.size() - 1;
      } else if ((at = *at == '"' ? ReadString(at) : ReadBareValue(at)) == nullptr) {
        break;
      }
      for (at = SkipSpace(at); *at == closer && depth != 0; at = SkipSpace(at + 1), --depth) {
        open = std::exchange(tokens_[open].extent, tokens_.size() - open);
        closer = tokens_[open].kind == JsonToken::kArray ? ']' : '}';
        just_opened = false;
      }
      if (depth == 0) return at == end_ ? at : Fail("Extra data", at);
      if (!just_opened && *at++ != ',') return Fail("Expecting ',' delimiter", at - 1);
      ++tokens_[open].size;
      if (closer == '}') at = ReadKey(SkipSpace(at));
    }
    return nullptr;
  }

 private:
  TVM_FFI_INLINE const char* ReadKey(const char* at) {
    if (*at != '"') return Fail("Expecting property name enclosed in double quotes", at);
    if ((at = ReadString(at)) == nullptr) return nullptr;
    at = SkipSpace(at);
    return *at == ':' ? at + 1 : Fail("Expecting ':' delimiter", at);
  }

  // Nearly all are integers that are too short to overflow.
  TVM_FFI_INLINE const char* ReadBareValue(const char* at) {
    const char* stop = at;
    uint64_t number = 0;
    for (; *stop >= '0' && *stop <= '9'; ++stop) number = 10 * number + (*stop - '0');
    if (stop == at || stop - at > 18 || IsInNumber(*stop)) return ReadLiteralOrNumber(at);
    Add(JsonToken::kInt).integer = number;
    return stop;
  }

  TVM_FFI_NO_INLINE const char* ReadLiteralOrNumber(const char* at) {
    using Limits = std::numeric_limits<double>;
    auto take = [&](std::string_view word) { return StartsWith(at, word) && (at += word.size()); };
    if (take("null")) {
      Add(JsonToken::kNull);
    } else if (take("true")) {
      Add(JsonToken::kBool).integer = 1;
    } else if (take("false")) {
      Add(JsonToken::kBool).integer = 0;
    } else if (take("NaN")) {
      Add(JsonToken::kFloat).number = Limits::quiet_NaN();
    } else if (take("Infinity")) {
      Add(JsonToken::kFloat).number = Limits::infinity();
    } else if (take("-Infinity")) {
      Add(JsonToken::kFloat).number = -Limits::infinity();
    } else {
      return ReadNumber(at);
    }
    return at;
  }

  const char* ReadNumber(const char* at) {
    const char* stop = std::find_if_not(at, end_, IsInNumber);
    int64_t integer = 0;
    if (auto read = std::from_chars(at, stop, integer);
        read.ptr == stop && read.ec == std::errc()) {
      Add(JsonToken::kInt).integer = integer;
      return stop;
    }
    std::optional<double> number = ReadDecimal(at, stop);
    if (!number) return Fail("Expecting value", at);
    if (std::isinf(*number)) return Fail("Expecting value within the range of a double", at);
    Add(JsonToken::kFloat).number = *number;
    return stop;
  }

  TVM_FFI_INLINE const char* ReadString(const char* quote) {
    const char* stop = SkipPlainText(quote + 1);
    if (*stop != '"') return ReadEscapedString(quote, stop);
    Add(JsonToken::kString, stop - quote - 1).characters = quote + 1;
    return stop + 1;
  }

  // For a string with an escape or a mistake at `at`.
  TVM_FFI_NO_INLINE const char* ReadEscapedString(const char* quote, const char* at) {
    std::string& text = document_.unescaped_.emplace_front(quote + 1, at);
    while (*at == '\\' && ++at != end_) {
      const char* plain = *at == 'u' ? ReadUnicodeEscape(at, text) : ReadEscape(at, text);
      if (plain == nullptr) return nullptr;
      at = SkipPlainText(plain);
      text.append(plain, at - plain);
    }
    if (at == end_) return Fail("Unterminated string starting at", quote);
    if (*at != '"') return Fail("Invalid control character at", at);
    Add(JsonToken::kString, text.size()).characters = text.data();
    return at + 1;
  }

  TVM_FFI_INLINE const char* SkipPlainText(const char* at) const {
    for (uint64_t word; end_ - at >= 8; at += 8) {
      std::memcpy(&word, at, sizeof word);
      if (uint64_t marks = MarkSpecial(word)) return at + __builtin_ctzll(marks) / 8;
    }
    while (!IsSpecial(*at)) ++at;
    return at;
  }

  const char* ReadEscape(const char* at, std::string& text) {
    constexpr std::string_view kLetters = "\"\\/bfnrt", kMeanings = "\"\\/\b\f\n\r\t";
    size_t index = kLetters.find(*at);
    if (index == kLetters.npos) return Fail("Invalid \\escape", at);
    text.push_back(kMeanings[index]);
    return at + 1;
  }

  const char* ReadUnicodeEscape(const char* at, std::string& text) {
    auto read = [&](const char* digits, uint32_t& unit) {
      return end_ - digits >= 4 && std::from_chars(digits, digits + 4, unit, 16).ptr == digits + 4;
    };
    uint32_t character = 0, low = 0;
    if (!read(at + 1, character)) return Fail("Invalid \\uXXXX escape", at);
    const char* stop = at + 5;
    if (character >= 0xd800 && character < 0xe000) {
      bool paired = character < 0xdc00 && StartsWith(stop, "\\u") && read(stop + 2, low) &&
                    low >= 0xdc00 && low < 0xe000;
      if (!paired) return Fail("Invalid surrogate pair of \\uXXXX escapes", at);
      character = 0x10000 + ((character - 0xd800) << 10) + (low - 0xdc00);
      stop += 6;
    }
    AppendUtf8(text, character);
    return stop;
  }

  bool StartsWith(const char* at, std::string_view word) const {
    return std::string_view(at, end_ - at).substr(0, word.size()) == word;
  }

  TVM_FFI_INLINE JsonToken& Add(JsonToken::Kind kind, size_t size = 0) {
    return tokens_.emplace_back(kind, size);
  }

  TVM_FFI_COLD_CODE TVM_FFI_NO_INLINE const char* FailTooDeep(const char* place) {
    return Fail(Join({"Nested more than ", Decimal(kMaxJsonDepth), " levels deep"}), place);
  }

  // Columns and offsets count characters, as an editor or a Python string does.
  TVM_FFI_COLD_CODE TVM_FFI_NO_INLINE const char* Fail(std::string_view problem,
                                                       const char* place) {
    std::string_view before(begin_, place - begin_);
    const char* line_start = begin_ + (before.rfind('\n') + 1);
    document_.error_ =
        Join({problem, ": line ", Decimal(std::count(begin_, place, '\n') + 1), " column ",
              Decimal(std::count_if(line_start, place, StartsCharacter) + 1), " (char ",
              Decimal(std::count_if(begin_, place, StartsCharacter)), ")"});
    return nullptr;
  }

  const char* begin_;
  const char* end_;
  JsonDocument& document_;
  std::vector<JsonToken>& tokens_ = document_.tokens_;
};

[[gnu::flatten]] JsonDocument::JsonDocument(const String& text) {
  // About what a graph needs. Past the cap, growth follows what is really there.
  tokens_.reserve(std::min<size_t>(text.size() / 4 + 1, 1 << 20));
  JsonParser(text, *this).ReadDocument();
}

const JsonToken& JsonDocument::root() const {
  if (!error_.empty()) Throw("ValueError", {error_});
  return tokens_.front();
}

}  // namespace tvm::ffi::runtime
