// The macros that throw an Error:
//
//   TVM_FFI_THROW(ValueError) << "no axis " << axis;
//   TVM_FFI_CHECK(x.ndim() == 1, ValueError) << "x must be a vector";
//   TVM_FFI_ICHECK_EQ(a, b);  // an InternalError that shows both values
#ifndef TVM_FFI_BASE_CHECK_H_
#define TVM_FFI_BASE_CHECK_H_

#include <tvm/ffi/base/error.h>

#include <optional>
#include <sstream>

#ifndef TVM_FFI_ALWAYS_LOG_BEFORE_THROW
#define TVM_FFI_ALWAYS_LOG_BEFORE_THROW 0
#endif

namespace tvm::ffi::impl {

struct SourcePlace {
  const char* file;
  int line;
  const char* function;
};

// The stream that collects the message of an error.
class TVM_FFI_LOCAL Message final : public std::ostringstream {
 public:
  TVM_FFI_OUTLINE Message(const char* kind, const TVMFFIByteArray* frames)
      : kind_(kind), frames_(View(*frames)) {}
  TVM_FFI_OUTLINE ~Message() {}

  std::ostringstream& stream() { return *this; }
  Error error() const { return Wrap<Error>(NewError(kind_, str(), frames_)); }

 private:
  const char* kind_;
  std::string frames_;
};

// `Thrower<log>{} & stream << ...` throws once the message is complete. A destructor could not do
// that safely: writing a piece of the message may throw too, and a second exception ends the
// process.
template <bool kLog>
struct Thrower {
  [[noreturn]] TVM_FFI_OUTLINE void operator&(std::ostream& stream) const {
    const Message& message = static_cast<Message&>(stream);
    if constexpr (kLog) std::fputs(message.error().FullMessage().c_str(), stderr);
    throw message.error();
  }
};

// The operands of a failed comparison as text. Empty if it held.
using Operands = std::optional<std::string>;

template <typename A, typename B>
TVM_FFI_OUTLINE Operands ShowOperands(const A& a, const B& b) {
  std::ostringstream text;
  text << " (" << a << " vs. " << b << ") ";
  return text.str();
}

// Callers compare sizes with plain literals, which is harmless but would warn inside a template.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-compare"
#define TVM_FFI_COMPARISON_(Name, op)                                  \
  template <typename A, typename B>                                    \
  TVM_FFI_LOCAL inline Operands Unless##Name(const A& a, const B& b) { \
    return a op b ? Operands() : ShowOperands(a, b);                   \
  }
TVM_FFI_COMPARISON_(LT, <)
TVM_FFI_COMPARISON_(LE, <=)
TVM_FFI_COMPARISON_(GT, >)
TVM_FFI_COMPARISON_(GE, >=)
TVM_FFI_COMPARISON_(EQ, ==)
TVM_FFI_COMPARISON_(NE, !=)
#undef TVM_FFI_COMPARISON_
#pragma GCC diagnostic pop

template <typename Pointer>
inline Pointer NotNull(Pointer&& pointer, const char* kind, const char* text, SourcePlace place) {
  if (pointer == nullptr) {
    Thrower<false>{} &
        Message(kind, TVMFFIBacktrace(place.file, place.line, place.function, 0)).stream()
            << "Check not null: " << text << " is null. ";
  }
  return std::forward<Pointer>(pointer);
}

}  // namespace tvm::ffi::impl

#define TVM_FFI_IMPL_HERE (::tvm::ffi::impl::SourcePlace{__FILE__, __LINE__, TVM_FFI_FUNC_SIG})

#define TVM_FFI_IMPL_MESSAGE(kind) \
  ::tvm::ffi::impl::Message(kind, TVMFFIBacktrace(__FILE__, __LINE__, TVM_FFI_FUNC_SIG, 0)).stream()
#define TVM_FFI_IMPL_THROW(kind, log) \
  ::tvm::ffi::impl::Thrower<(log) != 0>{} & TVM_FFI_IMPL_MESSAGE(kind)
#define TVM_FFI_THROW(Kind) TVM_FFI_IMPL_THROW(#Kind, TVM_FFI_ALWAYS_LOG_BEFORE_THROW)
// Also prints the error, for places where nobody may catch it.
#define TVM_FFI_LOG_AND_THROW(Kind) TVM_FFI_IMPL_THROW(#Kind, true)

// `fail` never comes back, and unlike an `if`, a `while` cannot capture the caller's `else`.
#define TVM_FFI_IMPL_CHECK(test, fail) \
  while (TVM_FFI_PREDICT_FALSE(!(test))) fail << "Check failed: (" #test ") is false: "
#define TVM_FFI_IMPL_COMPARE(Name, op, a, b, fail)                         \
  while (auto tvm_ffi_operands = ::tvm::ffi::impl::Unless##Name((a), (b))) \
  fail << "Check failed: " #a " " #op " " #b << *tvm_ffi_operands << ": "

#define TVM_FFI_CHECK(test, Kind) TVM_FFI_IMPL_CHECK(test, TVM_FFI_THROW(Kind))
#define TVM_FFI_CHECK_LT(a, b, Kind) TVM_FFI_IMPL_COMPARE(LT, <, a, b, TVM_FFI_THROW(Kind))
#define TVM_FFI_CHECK_LE(a, b, Kind) TVM_FFI_IMPL_COMPARE(LE, <=, a, b, TVM_FFI_THROW(Kind))
#define TVM_FFI_CHECK_GT(a, b, Kind) TVM_FFI_IMPL_COMPARE(GT, >, a, b, TVM_FFI_THROW(Kind))
#define TVM_FFI_CHECK_GE(a, b, Kind) TVM_FFI_IMPL_COMPARE(GE, >=, a, b, TVM_FFI_THROW(Kind))
#define TVM_FFI_CHECK_EQ(a, b, Kind) TVM_FFI_IMPL_COMPARE(EQ, ==, a, b, TVM_FFI_THROW(Kind))
#define TVM_FFI_CHECK_NE(a, b, Kind) TVM_FFI_IMPL_COMPARE(NE, !=, a, b, TVM_FFI_THROW(Kind))
// An expression whose value is the pointer.
#define TVM_FFI_CHECK_NOTNULL(pointer, Kind) \
  ::tvm::ffi::impl::NotNull((pointer), #Kind, #pointer, TVM_FFI_IMPL_HERE)

#define TVM_FFI_ICHECK(test) TVM_FFI_CHECK(test, InternalError)
#define TVM_FFI_ICHECK_LT(a, b) TVM_FFI_CHECK_LT(a, b, InternalError)
#define TVM_FFI_ICHECK_LE(a, b) TVM_FFI_CHECK_LE(a, b, InternalError)
#define TVM_FFI_ICHECK_GT(a, b) TVM_FFI_CHECK_GT(a, b, InternalError)
#define TVM_FFI_ICHECK_GE(a, b) TVM_FFI_CHECK_GE(a, b, InternalError)
#define TVM_FFI_ICHECK_EQ(a, b) TVM_FFI_CHECK_EQ(a, b, InternalError)
#define TVM_FFI_ICHECK_NE(a, b) TVM_FFI_CHECK_NE(a, b, InternalError)
#define TVM_FFI_ICHECK_NOTNULL(pointer) TVM_FFI_CHECK_NOTNULL(pointer, InternalError)

// With NDEBUG these are compiled but not run.
#ifdef NDEBUG
#define TVM_FFI_IMPL_DEBUG while (false)
#define TVM_FFI_DCHECK_NOTNULL(pointer) (pointer)
#else
#define TVM_FFI_IMPL_DEBUG
#define TVM_FFI_DCHECK_NOTNULL(pointer) TVM_FFI_ICHECK_NOTNULL(pointer)
#endif
#define TVM_FFI_DCHECK(test) TVM_FFI_IMPL_DEBUG TVM_FFI_ICHECK(test)
#define TVM_FFI_DCHECK_LT(a, b) TVM_FFI_IMPL_DEBUG TVM_FFI_ICHECK_LT(a, b)
#define TVM_FFI_DCHECK_LE(a, b) TVM_FFI_IMPL_DEBUG TVM_FFI_ICHECK_LE(a, b)
#define TVM_FFI_DCHECK_GT(a, b) TVM_FFI_IMPL_DEBUG TVM_FFI_ICHECK_GT(a, b)
#define TVM_FFI_DCHECK_GE(a, b) TVM_FFI_IMPL_DEBUG TVM_FFI_ICHECK_GE(a, b)
#define TVM_FFI_DCHECK_EQ(a, b) TVM_FFI_IMPL_DEBUG TVM_FFI_ICHECK_EQ(a, b)
#define TVM_FFI_DCHECK_NE(a, b) TVM_FFI_IMPL_DEBUG TVM_FFI_ICHECK_NE(a, b)

#endif  // TVM_FFI_BASE_CHECK_H_
