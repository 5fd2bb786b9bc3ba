// Parsed JSON as one flat run of tokens, so that reading it allocates almost nothing.
#ifndef TVM_FFI_RUNTIME_CORE_JSON_DOCUMENT_H_
#define TVM_FFI_RUNTIME_CORE_JSON_DOCUMENT_H_

#include <tvm/ffi/any.h>

#include <forward_list>
#include <string>
#include <string_view>
#include <vector>

namespace tvm::ffi::runtime {

// Reading and writing share this limit, so that whatever was written can be read.
inline constexpr size_t kMaxJsonDepth = 10000;

// A value. The members of an array or object follow it directly, each key before its value.
struct JsonToken {
  enum Kind : uint64_t { kNull, kBool, kInt, kFloat, kString, kArray, kObject };

  JsonToken(Kind of, size_t count) : kind(of), size(count), integer(0) {}

  bool is_container() const { return kind >= kArray; }
  std::string_view text() const { return {characters, size}; }
  const JsonToken* first() const { return this + 1; }
  // The token after this value and all that it contains.
  const JsonToken* next() const { return this + (is_container() ? extent : 1); }
  // Keys are short, so a call of memcmp would cost more than the comparison.
  TVM_FFI_INLINE bool Spells(std::string_view key) const {
    if (size != key.size()) return false;
    if (size < 4 || size > 8) return text() == key;
    return std::memcmp(characters, key.data(), 4) == 0 &&
           std::memcmp(characters + size - 4, key.data() + size - 4, 4) == 0;
  }
  // The last value that an object has for `key`, or null.
  TVM_FFI_INLINE const JsonToken* Find(std::string_view key) const {
    const JsonToken* found = nullptr;
    for (const JsonToken *name = first(), *end = next(); name != end; name = name[1].next()) {
      if (name->Spells(key)) found = name + 1;
    }
    return found;
  }
  Any ToValue() const;

  Kind kind : 8;
  // The bytes of a string, the elements of an array or the members of an object.
  uint64_t size : 56;
  union {
    int64_t integer;
    double number;
    const char* characters;
    size_t extent;
  };
};

// Borrows the text that it was parsed from.
class JsonDocument {
 public:
  explicit JsonDocument(const String& text);

  // What is wrong with the text and where; empty if nothing is.
  const std::string& error() const { return error_; }
  // Raises that error as a ValueError.
  const JsonToken& root() const;

 private:
  friend class JsonParser;

  std::vector<JsonToken> tokens_;
  std::forward_list<std::string> unescaped_;
  std::string error_;
};

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_CORE_JSON_DOCUMENT_H_
