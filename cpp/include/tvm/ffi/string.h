// String and Bytes: immutable, inline up to 7 bytes and shared beyond that.
#ifndef TVM_FFI_STRING_H_
#define TVM_FFI_STRING_H_

#include <tvm/ffi/impl/escape.h>
#include <tvm/ffi/impl/key.h>
#include <tvm/ffi/object.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

// Not used here, but sources count on getting them with this header.
#include <cctype>
#include <iomanip>

namespace tvm::ffi {
namespace impl {

// The heap form of a string or bytes, around the buffer of a std::string that was moved in.
struct AdoptedText {
  TVM_FFI_LOCAL static TVMFFIAny New(int32_t type_index, std::string&& text) {
    auto* object = new AdoptedText{{}, {}, std::move(text)};
    object->span = Span(object->text);
    InitHeader(&object->header, type_index, [](void* handle, int flags) {
      if (flags & kTVMFFIObjectDeleterFlagBitMaskWeak) delete static_cast<AdoptedText*>(handle);
    });
    return ObjectValue(&object->header);
  }

  TVMFFIObject header;
  TVMFFIByteArray span;
  std::string text;
};

// An owned value of the type `kSmall`, or of its heap form.
template <int32_t kSmall>
class ByteSequence {
 public:
  ByteSequence() = default;
  ByteSequence(const char* data, size_t size) {
    TVMFFIByteArray span{data, size};
    CheckStatus(kSmall == kTVMFFISmallStr ? TVMFFIStringFromByteArray(&span, &value_)
                                          : TVMFFIBytesFromByteArray(&span, &value_));
  }
  explicit ByteSequence(std::string&& text) {
    if (text.size() < sizeof value_.v_bytes) {
      ByteSequence(text.data(), text.size()).swap(*this);
    } else {
      value_ =
          AdoptedText::New(kSmall == kTVMFFISmallStr ? kTVMFFIStr : kTVMFFIBytes, std::move(text));
    }
  }
  ByteSequence(const ByteSequence& other) noexcept : value_(other.value_) { Retain(value_); }
  ByteSequence(ByteSequence&& other) noexcept { swap(other); }
  ~ByteSequence() { Release(value_); }
  ByteSequence& operator=(const ByteSequence& other) noexcept {
    ByteSequence(other).swap(*this);
    return *this;
  }
  ByteSequence& operator=(ByteSequence&& other) noexcept {
    ByteSequence(std::move(other)).swap(*this);
    return *this;
  }
  void swap(ByteSequence& other) noexcept { std::swap(value_, other.value_); }

  // Valid while this very object lives, since short content is stored inside it.
  std::string_view view() const noexcept { return Content(value_); }
  const char* data() const noexcept { return view().data(); }
  size_t size() const noexcept { return view().size(); }
  bool empty() const noexcept { return size() == 0; }
  operator std::string() const { return {data(), size()}; }

 private:
  template <typename, int32_t, int32_t>
  friend struct ByteSequenceTraits;

  TVMFFIAny value_ = MakeValue(kSmall);
};

// Any of the ways to spell text in an argument.
struct TextArg : std::string_view {
  TextArg(const char* text) : std::string_view(text) {}
  TextArg(const std::string& text) : std::string_view(text) {}
  TextArg(std::string_view text) : std::string_view(text) {}
  TextArg(const TVMFFIByteArray& text) : std::string_view(text.data, text.size) {}
  template <int32_t kSmall>
  TextArg(const ByteSequence<kSmall>& text) : std::string_view(text.view()) {}
};

}  // namespace impl

// The operators between a `Self` and itself, a std::string or a C string, on either side.
#define TVM_FFI_OPERATOR_(Result, op, A, B, body)                       \
  friend Result operator op(A left, B right) {                          \
    std::string_view a = impl::TextArg(left), b = impl::TextArg(right); \
    return body;                                                        \
  }
#define TVM_FFI_OPERATORS_(Self, Result, op, body)                     \
  TVM_FFI_OPERATOR_(Result, op, const Self&, const Self&, body)        \
  TVM_FFI_OPERATOR_(Result, op, const Self&, const std::string&, body) \
  TVM_FFI_OPERATOR_(Result, op, const std::string&, const Self&, body) \
  TVM_FFI_OPERATOR_(Result, op, const Self&, const char*, body)        \
  TVM_FFI_OPERATOR_(Result, op, const char*, const Self&, body)
#define TVM_FFI_COMPARISONS_(Self)                      \
  TVM_FFI_OPERATORS_(Self, bool, ==, a == b)            \
  TVM_FFI_OPERATORS_(Self, bool, !=, a != b)            \
  TVM_FFI_OPERATORS_(Self, bool, <, a.compare(b) < 0)   \
  TVM_FFI_OPERATORS_(Self, bool, <=, a.compare(b) <= 0) \
  TVM_FFI_OPERATORS_(Self, bool, >, a.compare(b) > 0)   \
  TVM_FFI_OPERATORS_(Self, bool, >=, a.compare(b) >= 0)

class Bytes : public impl::ByteSequence<kTVMFFISmallBytes> {
 public:
  Bytes() = default;
  Bytes(const char* data, size_t size) : ByteSequence(data, size) {}
  Bytes(TVMFFIByteArray span) : Bytes(span.data, span.size) {}
  Bytes(const std::string& content) : Bytes(content.data(), content.size()) {}
  Bytes(std::string&& content) : ByteSequence(std::move(content)) {}

  // -1, 0 or 1.
  static int memncmp(const char* a, const char* b, size_t a_size, size_t b_size) {
    int order = impl::View({a, a_size}).compare(impl::View({b, b_size}));
    return (order > 0) - (order < 0);
  }
  static bool memequal(const void* a, const void* b, size_t a_size, size_t b_size) {
    return a_size == b_size && (a_size == 0 || std::memcmp(a, b, a_size) == 0);
  }

  TVM_FFI_COMPARISONS_(Bytes)
};

// UTF-8 by convention, and always followed by a NUL.
class String : public impl::ByteSequence<kTVMFFISmallStr> {
 public:
  static constexpr size_t npos = std::string_view::npos;

  String() = default;
  String(std::nullptr_t) = delete;
  String(const char* data, size_t size) : ByteSequence(data, size) {}
  String(const char* text) : String(text, std::strlen(text)) {}
  String(const std::string& text) : String(text.data(), text.size()) {}
  String(std::string&& text) : ByteSequence(std::move(text)) {}
  explicit String(std::string_view text) : String(text.data(), text.size()) {}
  explicit String(TVMFFIByteArray span) : String(span.data, span.size) {}

  const char* c_str() const noexcept { return data(); }
  size_t length() const noexcept { return size(); }
  char at(size_t index) const { return view().at(index); }
  int compare(impl::TextArg other) const {
    return Bytes::memncmp(data(), other.data(), size(), other.size());
  }

  size_t find(impl::TextArg part, size_t from = 0) const {
    return view().find(part.data(), from, part.size());
  }
  size_t find(const char* part, size_t from, size_t size) const {
    return view().find(part, from, size);
  }
  String substr(size_t from = 0, size_t count = npos) const {
    return String(view().substr(from, count));
  }

  bool starts_with(impl::TextArg part) const { return starts_with(part.data(), part.size()); }
  bool starts_with(const char* part, size_t count) const {
    return count <= size() && Bytes::memequal(data(), part, count, count);
  }
  bool ends_with(impl::TextArg part) const { return ends_with(part.data(), part.size()); }
  bool ends_with(const char* part, size_t count) const {
    return count <= size() && Bytes::memequal(data() + size() - count, part, count, count);
  }

  // The pieces borrow from this object.
  std::vector<std::string_view> Split(char separator) const {
    std::vector<std::string_view> pieces;
    std::string_view rest = view();
    for (size_t at; (at = rest.find(separator)) != npos; rest.remove_prefix(at + 1)) {
      pieces.push_back(rest.substr(0, at));
    }
    pieces.push_back(rest);
    return pieces;
  }

  TVM_FFI_COMPARISONS_(String)
  TVM_FFI_OPERATORS_(String, String, +, impl::Join({a, b}))

  friend std::ostream& operator<<(std::ostream& out, const String& text) {
    return out << text.view();
  }
};

#undef TVM_FFI_COMPARISONS_
#undef TVM_FFI_OPERATORS_
#undef TVM_FFI_OPERATOR_

inline std::string_view ToStringView(TVMFFIByteArray span) { return impl::View(span); }

// The text as a JSON string, quotes included.
inline String EscapeStringJSON(const String& text) { return impl::Quoted(text.view()); }

inline String EscapeString(const String& text) { return EscapeStringJSON(text); }

// The text as a Python string literal in ASCII, quotes included.
inline String EscapedStringPy(const String& text) { return impl::PythonLiteral(text.view()); }

namespace impl {

// The text of a string in any of its three forms. For another value, `data()` is null.
TVM_FFI_LOCAL inline std::string_view TextOf(const TVMFFIAny* value) noexcept {
  if (IsString(*value)) return Content(*value);
  return value->type_index == kTVMFFIRawStr ? value->v_c_str : std::string_view();
}

template <typename T, int32_t kHeap, int32_t kBorrowed>
struct ByteSequenceTraits : TypeTraitsBase {
  static constexpr bool kText = kHeap == kTVMFFIStr;

  static void CopyToAnyView(const T& content, TVMFFIAny* out) { *out = content.value_; }
  static void MoveToAny(T content, TVMFFIAny* out) {
    *out = content.value_;
    content.value_ = {};
  }
  static bool CheckAnyStrict(const TVMFFIAny* value) {
    return kText ? IsString(*value) : IsBytes(*value);
  }
  static T CopyFromAnyViewAfterCheck(const TVMFFIAny* value) {
    T content;
    Retain(content.value_ = *value);
    return content;
  }
  static T MoveFromAnyAfterCheck(TVMFFIAny* value) {
    T content;
    content.value_ = *value;
    *value = {};
    return content;
  }
  static std::optional<T> TryCastFromAnyView(const TVMFFIAny* value) {
    if (CheckAnyStrict(value)) return CopyFromAnyViewAfterCheck(value);
    if (value->type_index != kBorrowed) return std::nullopt;
    T content;
    CheckStatus(TVMFFIAnyViewToOwnedAny(value, &content.value_));
    return content;
  }
  static std::string TypeStr() { return kText ? "str" : "bytes"; }
  static std::string TypeSchema() { return Schema(TypeKey(kHeap)); }
};

// A pointer to text or bytes that the caller keeps alive. Keeping one makes a copy.
template <typename Pointer, int32_t kIndex>
struct BorrowedTraits : TypeTraitsBase {
  static constexpr bool storage_enabled = false;

  static void CopyToAnyView(Pointer content, TVMFFIAny* out) {
    *out = PointerValue(content != nullptr ? kIndex : kTVMFFINone, content);
  }
  static void MoveToAny(Pointer content, TVMFFIAny* out) {
    TVMFFIAny view;
    CopyToAnyView(content, &view);
    CheckStatus(TVMFFIAnyViewToOwnedAny(&view, out));
  }
  static std::optional<Pointer> TryCastFromAnyView(const TVMFFIAny* value) {
    if constexpr (kIndex == kTVMFFIRawStr) {
      if (Pointer text = TextOf(value).data()) return text;
    } else if (value->type_index == kIndex) {
      return static_cast<Pointer>(value->v_ptr);
    }
    return std::nullopt;
  }
  static std::string TypeStr() { return TypeIndexToTypeKey(kIndex); }
  static std::string TypeSchema() { return Schema(TypeKey(kIndex)); }
};

// As a parameter it takes bytes as well as text.
template <typename T>
struct StdStringTraits : TypeTraitsBase {
  static constexpr bool storage_enabled = false;

  static void CopyToAnyView(const T& text, TVMFFIAny* out) {
    *out = PointerValue(kTVMFFIRawStr, text.c_str());
  }
  static void MoveToAny(const T& text, TVMFFIAny* out) {
    TVMFFIByteArray content = Span(text);
    CheckStatus(TVMFFIStringFromByteArray(&content, out));
  }
  static std::optional<T> TryCastFromAnyView(const TVMFFIAny* value) {
    if (IsBytes(*value)) return T(Content(*value));
    if (value->type_index == kTVMFFIByteArrayPtr) {
      return T(View(*static_cast<TVMFFIByteArray*>(value->v_ptr)));
    }
    if (std::string_view text = TextOf(value); text.data() != nullptr) return T(text);
    return std::nullopt;
  }
  static std::string TypeStr() { return "std::string"; }
  static std::string TypeSchema() { return Schema("std::string"); }
};

}  // namespace impl

template <>
struct TypeTraits<String> : impl::ByteSequenceTraits<String, kTVMFFIStr, kTVMFFIRawStr> {};

template <>
struct TypeTraits<Bytes> : impl::ByteSequenceTraits<Bytes, kTVMFFIBytes, kTVMFFIByteArrayPtr> {};

template <>
struct TypeTraits<const char*> : impl::BorrowedTraits<const char*, kTVMFFIRawStr> {};

template <size_t kSize>
struct TypeTraits<char[kSize]> : impl::BorrowedTraits<const char*, kTVMFFIRawStr> {};

template <>
struct TypeTraits<TVMFFIByteArray*> : impl::BorrowedTraits<TVMFFIByteArray*, kTVMFFIByteArrayPtr> {
};

template <>
struct TypeTraits<std::string> : impl::StdStringTraits<std::string> {};

namespace impl {

struct ContentHash {
  template <int32_t kSmall>
  size_t operator()(const ByteSequence<kSmall>& content) const {
    return std::hash<std::string_view>()(content.view());
  }
};

}  // namespace impl
}  // namespace tvm::ffi

template <>
struct std::hash<tvm::ffi::String> : tvm::ffi::impl::ContentHash {};
template <>
struct std::hash<tvm::ffi::Bytes> : tvm::ffi::impl::ContentHash {};

#endif  // TVM_FFI_STRING_H_
