// Builds messages and JSON text. Every library compiles this code for its errors and metadata, so
// it is out of line and keeps clear of std::string, whose members take long to compile.
#ifndef TVM_FFI_IMPL_TEXT_H_
#define TVM_FFI_IMPL_TEXT_H_

#include <tvm/ffi/base_detail.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <string>
#include <string_view>

namespace tvm::ffi::impl {

// A number as text, valid until the end of the expression.
struct Decimal {
  TVM_FFI_UNOPTIMIZED explicit Decimal(long long number) {
    std::snprintf(digits, sizeof digits, "%lld", number);
  }
  TVM_FFI_INLINE operator std::string_view() const { return digits; }

  char digits[24];
};

// Borrowed text. Unlike a string_view, it is not measured by a loop at compile time.
struct Piece : TVMFFIByteArray {
  TVM_FFI_INLINE Piece(const char* text, size_t count) : TVMFFIByteArray{text, count} {}
  TVM_FFI_INLINE Piece(const char* text) : TVMFFIByteArray{text, __builtin_strlen(text)} {}
  TVM_FFI_INLINE Piece(const TVMFFIByteArray& span) : TVMFFIByteArray(span) {}
  TVM_FFI_INLINE Piece(const Decimal& number) : Piece(number.digits) {}
  Piece(std::string_view text) : Piece(text.data(), text.size()) {}
  Piece(const std::string& text) : Piece(text.data(), text.size()) {}
};

inline bool SameText(Piece a, Piece b) noexcept {
  return a.size == b.size && (a.size == 0 || std::memcmp(a.data, b.data, a.size) == 0);
}

using Pieces = std::initializer_list<Piece>;

using TextSource = std::string (*)();

TVM_FFI_OUTLINE std::string Owned(Piece text) {
  std::string copy(text.size, '\0');
  if (text.size != 0) std::memcpy(copy.data(), text.data, text.size);
  return copy;
}

// Text that grows at its end. What is added must not be a part of it.
class Text {
 public:
  TVM_FFI_INLINE Text() {}
  Text(const Text&) = delete;
  TVM_FFI_INLINE ~Text() { ::operator delete(data_); }

  TVM_FFI_OUTLINE void Add(Pieces pieces) {
    for (const Piece& piece : pieces) {
      if (piece.size != 0) std::memcpy(Extend(piece.size), piece.data, piece.size);
    }
  }

  TVM_FFI_UNOPTIMIZED void Add(const char* prefix, TextSource source) {
    Format("%s%s", prefix, source().data());
  }

  __attribute__((format(printf, 2, 3))) TVM_FFI_UNOPTIMIZED void Format(const char* format, ...) {
    std::va_list args;
    va_start(args, format);
    int size = std::vsnprintf(nullptr, 0, format, args);
    va_end(args);
    if (size <= 0) return;
    char* room = Extend(size);
    va_start(args, format);
    std::vsnprintf(room, size + size_t{1}, format, args);
    va_end(args);
  }

  // As a JSON string. Bytes beyond ASCII pass through.
  TVM_FFI_UNOPTIMIZED void AddQuoted(Piece text) {
    const char *special = "\"\\/\b\f\n\r\t", *letters = "\"\\/bfnrt";
    *Extend(1) = '"';
    for (size_t i = 0; i < text.size; ++i) {
      unsigned char byte = text.data[i];
      if (const char* found =
              byte > '\\' || byte == 0 ? nullptr : __builtin_strchr(special, byte)) {
        *Extend(1) = '\\';
        byte = letters[found - special];
      } else if (byte < ' ' || byte == 0x7f) {
        Format("\\u%04x", byte);
        continue;
      }
      *Extend(1) = byte;
    }
    *Extend(1) = '"';
  }

  TVM_FFI_INLINE bool empty() const { return size_ == 0; }
  TVM_FFI_INLINE const char* c_str() const { return size_ == 0 ? "" : data_; }
  TVM_FFI_INLINE operator Piece() const { return {c_str(), size_}; }

 private:
  // Adds `count` bytes for the caller to fill.
  TVM_FFI_UNOPTIMIZED char* Extend(size_t count) {
    if (size_ + count >= capacity_) {
      size_t capacity = 2 * (size_ + count) + 64;
      void* larger = ::operator new(capacity);
      if (size_ != 0) std::memcpy(larger, data_, size_);
      ::operator delete(data_);
      data_ = static_cast<char*>(larger);
      capacity_ = capacity;
    }
    data_[size_ += count] = '\0';
    return data_ + size_ - count;
  }

  char* data_ = nullptr;
  size_t size_ = 0, capacity_ = 0;
};

TVM_FFI_OUTLINE std::string Join(Pieces pieces) {
  Text text;
  text.Add(pieces);
  return Owned(text);
}

template <typename String>
TVM_FFI_OUTLINE void Append(String& text, Pieces pieces) {
  for (const Piece& piece : pieces) text.append(piece.data, piece.size);
}

// `open`, the texts of `args` with `separator` between them, and `close`.
TVM_FFI_OUTLINE std::string Enclose(Pieces open, std::initializer_list<TextSource> args,
                                    const char* separator, const char* close) {
  Text text;
  text.Add(open);
  for (const TextSource& arg : args) text.Add(&arg == args.begin() ? "" : separator, arg);
  text.Add({close});
  return Owned(text);
}

// The name of a generic type, such as `Map<str, int>`.
TVM_FFI_OUTLINE std::string GenericName(Piece origin, std::initializer_list<TextSource> args) {
  return Enclose({origin, "<"}, args, ", ", ">");
}

// A type schema with no arguments.
TVM_FFI_UNOPTIMIZED std::string Schema(Piece origin) {
  Text json;
  json.Format(R"({"type":)");
  json.AddQuoted(origin);
  json.Format("}");
  return Owned(json);
}

TVM_FFI_OUTLINE std::string Schema(Piece origin, std::initializer_list<TextSource> args) {
  return Enclose({R"({"type":")", origin, R"(","args":[)"}, args, ",", "]}");
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_TEXT_H_
