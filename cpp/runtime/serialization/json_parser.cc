// Text to tokens. The messages are those of Python's json module, which callers match on.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "json_document.h"

namespace tvm::ffi::impl {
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

}  // namespace

// A Read that must succeed returns false after recording an error.
class JsonParser {
 public:
  JsonParser(std::string_view text, JsonDocument& document)
      : begin_(text.data()), end_(begin_ + text.size()), at_(begin_), document_(document) {}

  bool ReadDocument() {
    if (Take(kByteOrderMark)) begin_ = at_;
    do {
      size_t depth = open_.size();
      if (!ReadValue()) return false;
      bool just_opened = open_.size() > depth;
      if (!ReadUpToValue(just_opened)) return false;
    } while (!open_.empty());
    SkipSpace();
    return at_ == end_ || Fail("Extra data", at_);
  }

 private:
  // Reads a scalar, or the opening of a container.
  bool ReadValue() {
    SkipSpace();
    if (Peek() == '"') return ReadString();
    if (Peek() == '[') return Open(JsonToken::kArray);
    if (Peek() == '{') return Open(JsonToken::kObject);
    return ReadShortInteger() || ReadLiteral() || ReadNumber();
  }

  // Closes the containers that end here, and reads the comma and key before the next value.
  bool ReadUpToValue(bool just_opened) {
    for (; !open_.empty(); just_opened = false) {
      JsonToken& container = tokens_[open_.back()];
      bool is_object = container.kind == JsonToken::kObject;
      SkipSpace();
      if (Take(is_object ? '}' : ']')) {
        container.extent = tokens_.size() - open_.back();
        open_.pop_back();
        continue;
      }
      if (!just_opened && !Take(',')) return Fail("Expecting ',' delimiter", at_);
      ++container.size;
      return !is_object || ReadKey();
    }
    return true;
  }

  TVM_FFI_INLINE bool Open(JsonToken::Kind kind) {
    if (open_.size() == kMaxJsonDepth) {
      return Fail(Join({"Nested more than ", Decimal(kMaxJsonDepth), " levels deep"}), at_);
    }
    ++at_;
    open_.push_back(tokens_.size());
    Add(kind);
    return true;
  }

  bool ReadKey() {
    SkipSpace();
    if (Peek() != '"') return Fail("Expecting property name enclosed in double quotes", at_);
    if (!ReadString()) return false;
    SkipSpace();
    return Take(':') || Fail("Expecting ':' delimiter", at_);
  }

  // The commonest number, which needs no check for overflow. False if there is none here.
  bool ReadShortInteger() {
    const char *digit = at_, *stop = at_ + std::min<size_t>(end_ - at_, 18);
    int64_t number = 0;
    for (; digit != stop && *digit >= '0' && *digit <= '9'; ++digit) {
      number = 10 * number + (*digit - '0');
    }
    if (digit == at_ || (digit != end_ && IsInNumber(*digit))) return false;
    at_ = digit;
    Add(JsonToken::kInt).integer = number;
    return true;
  }

  TVM_FFI_NO_INLINE bool ReadLiteral() {
    using Limits = std::numeric_limits<double>;
    if (Take("null")) {
      Add(JsonToken::kNull);
    } else if (Take("true")) {
      Add(JsonToken::kBool).integer = 1;
    } else if (Take("false")) {
      Add(JsonToken::kBool).integer = 0;
    } else if (Take("NaN")) {
      Add(JsonToken::kFloat).number = Limits::quiet_NaN();
    } else if (Take("Infinity")) {
      Add(JsonToken::kFloat).number = Limits::infinity();
    } else if (Take("-Infinity")) {
      Add(JsonToken::kFloat).number = -Limits::infinity();
    } else {
      return false;
    }
    return true;
  }

  TVM_FFI_NO_INLINE bool ReadNumber() {
    const char* start = at_;
    at_ = std::find_if_not(at_, end_, [](char c) { return IsInNumber(c); });
    auto read = [&](auto& number) {
      auto [stop, error] = std::from_chars(start, at_, number);
      return stop == at_ ? error : std::errc::invalid_argument;
    };
    if (int64_t integer; read(integer) == std::errc()) {
      Add(JsonToken::kInt).integer = integer;
      return true;
    }
    double number = 0;
    std::errc error = read(number);
    if (error == std::errc::result_out_of_range) {
      // libstdc++ before version 12 says this of subnormal numbers too.
      long double wide = 0;
      if (read(wide) != std::errc() || std::fabs(wide) > 1) {
        return Fail("Expecting value within the range of a double", start);
      }
      number = static_cast<double>(wide);
    } else if (error != std::errc()) {
      return Fail("Expecting value", start);
    }
    Add(JsonToken::kFloat).number = number;
    return true;
  }

  TVM_FFI_INLINE bool ReadString() {
    ++at_;
    std::string_view text = TakePlainText();
    if (!Take('"')) return FinishString(text);
    Add(JsonToken::kString, text.size()).characters = text.data();
    return true;
  }

  // For a string in which `head` is followed by an escape or a mistake.
  TVM_FFI_NO_INLINE bool FinishString(std::string_view head) {
    std::string& text = document_.unescaped_.emplace_front(head);
    while (Take('\\') && at_ != end_) {
      if (!ReadEscape(text)) return false;
      text += TakePlainText();
    }
    if (at_ == end_) return Fail("Unterminated string starting at", head.data() - 1);
    if (!Take('"')) return Fail("Invalid control character at", at_);
    Add(JsonToken::kString, text.size()).characters = text.data();
    return true;
  }

  TVM_FFI_INLINE std::string_view TakePlainText() {
    const char *start = at_, *stop = at_;
    uint64_t word, marks = 0;
    for (; end_ - stop >= 8 && marks == 0; stop += marks != 0 ? __builtin_ctzll(marks) / 8 : 8) {
      std::memcpy(&word, stop, sizeof word);
      marks = MarkSpecial(word);
    }
    while (marks == 0 && stop != end_ && !IsSpecial(*stop)) ++stop;
    at_ = stop;
    return {start, static_cast<size_t>(stop - start)};
  }

  bool ReadEscape(std::string& text) {
    constexpr std::string_view kLetters = "\"\\/bfnrt", kMeanings = "\"\\/\b\f\n\r\t";
    if (*at_ == 'u') return ReadUnicodeEscape(text);
    size_t index = kLetters.find(*at_);
    if (index == kLetters.npos) return Fail("Invalid \\escape", at_);
    text.push_back(kMeanings[index]);
    ++at_;
    return true;
  }

  bool ReadUnicodeEscape(std::string& text) {
    const char* start = at_;
    uint32_t character = 0, low = 0;
    if (!TakeCodeUnit(character)) return Fail("Invalid \\uXXXX escape", start);
    if (character >= 0xd800 && character < 0xe000) {
      bool paired =
          character < 0xdc00 && Take('\\') && TakeCodeUnit(low) && low >= 0xdc00 && low < 0xe000;
      if (!paired) return Fail("Invalid surrogate pair of \\uXXXX escapes", start);
      character = 0x10000 + ((character - 0xd800) << 10) + (low - 0xdc00);
    }
    AppendUtf8(text, character);
    return true;
  }

  bool TakeCodeUnit(uint32_t& unit) {
    if (!Take('u') || end_ - at_ < 4) return false;
    at_ += 4;
    return std::from_chars(at_ - 4, at_, unit, 16).ptr == at_;
  }

  char Peek() const { return at_ != end_ ? *at_ : '\0'; }

  bool Take(char expected) {
    if (Peek() != expected) return false;
    ++at_;
    return true;
  }

  bool Take(std::string_view word) {
    if (std::string_view(at_, end_ - at_).substr(0, word.size()) != word) return false;
    at_ += word.size();
    return true;
  }

  TVM_FFI_INLINE void SkipSpace() {
    while (at_ != end_ && *at_ <= ' ' &&
           (*at_ == ' ' || *at_ == '\n' || *at_ == '\r' || *at_ == '\t')) {
      ++at_;
    }
  }

  TVM_FFI_INLINE JsonToken& Add(JsonToken::Kind kind, size_t size = 0) {
    const JsonToken token{kind, size, {0}};
    tokens_.push_back(token);
    return tokens_.back();
  }

  // Columns and offsets count characters, as an editor or a Python string does.
  TVM_FFI_COLD_CODE bool Fail(std::string_view problem, const char* place) {
    std::string_view before(begin_, place - begin_);
    const char* line_start = begin_ + (before.rfind('\n') + 1);
    document_.error_ =
        Join({problem, ": line ", Decimal(std::count(begin_, place, '\n') + 1), " column ",
              Decimal(std::count_if(line_start, place, StartsCharacter) + 1), " (char ",
              Decimal(std::count_if(begin_, place, StartsCharacter)), ")"});
    return false;
  }

  const char* begin_;
  const char* end_;
  const char* at_;
  JsonDocument& document_;
  std::vector<JsonToken>& tokens_ = document_.tokens_;
  std::vector<size_t> open_;
};

JsonDocument::JsonDocument(std::string_view text) {
  // About what a graph needs. Past the cap, growth follows what is really there.
  tokens_.reserve(std::min<size_t>(text.size() / 4, 1 << 20));
  JsonParser(text, *this).ReadDocument();
}

const JsonToken& JsonDocument::root() const {
  if (!error_.empty()) Throw("ValueError", {error_});
  return tokens_.front();
}

}  // namespace tvm::ffi::impl
