// Takes words, numbers and signs from one text of a contract, and says where it is malformed.
#ifndef TVM_FFI_IMPL_CONTRACT_SCANNER_H_
#define TVM_FFI_IMPL_CONTRACT_SCANNER_H_

#include <tvm/ffi/impl/contract/writer.h>

namespace tvm::ffi::impl::contract {

class TVM_FFI_LOCAL Scanner {
 public:
  explicit Scanner(Contract& contract) : contract_(contract) {}

  // Messages call the text `subject`, followed by the name of its `owner`. It must end in a NUL.
  TVM_FFI_OUTLINE void Start(std::string_view text, const char* subject, const char* owner,
                             size_t most = kMostCharacters) {
    text_ = {text.data(), text.size() < most ? text.size() : most};
    at_ = taken_ = text.data(), subject_ = subject, owner_ = owner;
    end_ = at_ + text_.size();
    if (text.size() <= most) return;
    Fail(at_ + most, "the text can have at most %d bytes", static_cast<int>(most));
  }

  // `why` is a pattern of Writer.
  [[noreturn]] TVM_FFI_OUTLINE void Fail(const char* place, const char* why, ...) {
    int column = static_cast<int>(place - text_.data());
    Writer write;
    write("%s: %s%s, at column %d: ", contract_.label.c_str(), subject_, owner_, column + 1);
    va_list rest;
    va_start(rest, why);
    write.Write(why, rest);
    va_end(rest);
    write("\n  ");
    for (size_t i = 0; i < text_.size(); ++i) {
      write.Put({text_[i] >= ' ' && text_[i] <= '~' ? &text_[i] : "?", 1});
    }
    for (write("\n  "); column > 0; --column) write(" ");
    write("^");
    write.Raise("ValueError");
  }

  static bool IsDigit(char c) { return c >= '0' && c <= '9'; }
  static bool IsUpper(char c) { return c >= 'A' && c <= 'Z'; }
  static bool IsLetter(char c) { return IsUpper(c) || (c >= 'a' && c <= 'z') || c == '_'; }

  // Skips spaces, and gives the place of what follows.
  TVM_FFI_OUTLINE const char* Here() { return at_ += std::strspn(at_, " \t\r\n"); }
  TVM_FFI_OUTLINE bool AtEnd() { return Here() >= end_; }
  // Reads only that part of the text.
  void Confine(const char* begin, const char* end) { MoveTo(begin), end_ = end; }
  void MoveTo(const char* place) { at_ = taken_ = place; }
  std::string_view Since(const char* place) const {
    return {place, static_cast<size_t>(taken_ - place)};
  }

  // A word is taken only whole.
  TVM_FFI_OUTLINE bool Take(const char* sign) {
    size_t size = std::strlen(sign);
    if (AtEnd() || std::strncmp(at_, sign, size) != 0) return false;
    if (IsLetter(*sign) && (IsLetter(at_[size]) || IsDigit(at_[size]))) return false;
    return MoveTo(at_ + size), true;
  }

  TVM_FFI_OUTLINE void Expect(const char* sign) {
    if (!Take(sign)) Fail(Here(), "expected `%s`", sign);
  }

  // Empty if there is none.
  TVM_FFI_OUTLINE std::string_view TakeWord() {
    const char *place = Here(), *end = place;
    while (IsLetter(*end) || (end != place && IsDigit(*end))) ++end;
    return MoveTo(end), Since(place);
  }

  TVM_FFI_OUTLINE int64_t TakeNumber() {
    const char* place = Here();
    if (!IsDigit(*place)) Fail(place, "expected a number");
    int64_t number = 0;
    for (; IsDigit(*at_); MoveTo(at_ + 1)) {
      if (__builtin_mul_overflow(number, 10, &number) ||
          __builtin_add_overflow(number, *at_ - '0', &number)) {
        Fail(place, "the number does not fit 64 bits");
      }
    }
    return number;
  }

  TVM_FFI_OUTLINE void NeedRoom(int used, int room, const char* place, const char* what) {
    if (used >= room) Fail(place, "there can be at most %d %s", room, what);
  }

  TVM_FFI_OUTLINE static bool Same(std::string_view a, std::string_view b) { return a == b; }

  TVM_FFI_OUTLINE Parameter* FindParameter(std::string_view name) const {
    for (int i = 0; i < contract_.count; ++i) {
      if (Same(contract_.parameters[i].name, name)) return &contract_.parameters[i];
    }
    return nullptr;
  }

 protected:
  Contract& contract_;

 private:
  std::string_view text_;
  const char* end_ = nullptr;
  const char *at_ = nullptr,
             *taken_ = nullptr;  // the second is before the spaces that were skipped
  const char *subject_ = "", *owner_ = "";
};

}  // namespace tvm::ffi::impl::contract

#endif  // TVM_FFI_IMPL_CONTRACT_SCANNER_H_
