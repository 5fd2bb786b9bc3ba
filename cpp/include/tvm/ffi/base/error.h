// Error, and the steps between a C++ exception and the status of a C function.
#ifndef TVM_FFI_BASE_ERROR_H_
#define TVM_FFI_BASE_ERROR_H_

#include <tvm/ffi/base/memory.h>

#include <exception>
#include <optional>
#include <string>

namespace tvm::ffi {

class ErrorObj : public Object, public TVMFFIErrorCell {
 public:
  static constexpr int32_t _type_index = kTVMFFIError;
  TVM_FFI_DECLARE_OBJECT_INFO_STATIC(StaticTypeKey::kTVMFFIError, ErrorObj, Object)
};

namespace impl {

TVM_FFI_OUTLINE ObjectPtr<Object> NewError(std::string_view kind, std::string_view message,
                                           std::string_view backtrace,
                                           TVMFFIObject* cause = nullptr,
                                           TVMFFIObject* context = nullptr) {
  TVMFFIByteArray texts[] = {Span(kind), Span(message), Span(backtrace)};
  void* error = nullptr;
  if (TVMFFIErrorCreateWithCauseAndExtraContext(&texts[0], &texts[1], &texts[2], cause, context,
                                                &error) != 0) {
    ThrowOutOfMemory();
  }
  return Adopt(error);
}

}  // namespace impl

// The exception that crosses libraries and languages. Prebuilt handlers match its name and layout.
class TVM_FFI_DLL Error : public ObjectRef, public std::exception {
 public:
  Error(const std::string& kind, const std::string& message, const std::string& backtrace)
      : ObjectRef(impl::NewError(kind, message, backtrace)) {}
  Error(const std::string& kind, const std::string& message, const TVMFFIByteArray* backtrace)
      : ObjectRef(impl::NewError(kind, message, backtrace ? impl::View(*backtrace) : "")) {}
  Error(const std::string& kind, const std::string& message, const std::string& backtrace,
        const std::optional<Error>& cause, const std::optional<ObjectRef>& context)
      : ObjectRef(impl::NewError(kind, message, backtrace, cause ? impl::Header(*cause) : nullptr,
                                 context ? impl::Header(*context) : nullptr)) {}

  std::string kind() const { return std::string(impl::View(get()->kind)); }
  std::string message() const { return std::string(impl::View(get()->message)); }
  // Innermost frame first.
  std::string backtrace() const { return std::string(impl::View(get()->backtrace)); }
  std::optional<Error> cause_chain() const { return Link<Error>(get()->cause_chain); }
  std::optional<ObjectRef> extra_context() const { return Link<ObjectRef>(get()->extra_context); }

  // The backtrace in Python's order.
  std::string TracebackMostRecentCallLast() const {
    std::string lines;
    for (std::string_view rest = impl::View(get()->backtrace); !rest.empty();) {
      if (rest.back() == '\n') rest.remove_suffix(1);
      size_t start = rest.rfind('\n') + 1;
      impl::Append(lines, {rest.substr(start), "\n"});
      rest = rest.substr(0, start);
    }
    return lines;
  }

  std::string FullMessage() const {
    return impl::Join({"Traceback (most recent call last):\n", TracebackMostRecentCallLast(),
                       kind(), ": ", message(), "\n"});
  }

  void UpdateBacktrace(const TVMFFIByteArray* lines, int32_t mode) {
    get()->update_backtrace(impl::Header(*this), lines, mode);
  }

  const char* what() const noexcept override { return defined() ? get()->message.data : ""; }

  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NOTNULLABLE(Error, ObjectRef, ErrorObj);

 private:
  template <typename Ref>
  static std::optional<Ref> Link(void* handle) {
    if (handle == nullptr) return std::nullopt;
    return impl::Wrap<Ref>(impl::Share(static_cast<TVMFFIObject*>(handle)));
  }
};

// Throw this when the host language already has an exception pending.
inline Error EnvErrorAlreadySet() {
  return impl::Wrap<Error>(impl::NewError("EnvErrorAlreadySet", "", ""));
}

namespace impl {

// An error with the caller's backtrace.
TVM_FFI_OUTLINE Error MakeError(std::string_view kind, Pieces message) {
  return Wrap<Error>(NewError(kind, Join(message), View(*TVMFFIBacktrace(nullptr, 0, nullptr, 0))));
}

[[noreturn]] TVM_FFI_OUTLINE void Throw(std::string_view kind, Pieces message) {
  throw MakeError(kind, message);
}

// The error behind a status other than 0.
TVM_FFI_OUTLINE Error TakeRaised(int status = -1) {
  if (status == -2) return EnvErrorAlreadySet();
  void* error = nullptr;
  TVMFFIErrorMoveFromRaised(&error);
  if (error == nullptr)
    return MakeError("RuntimeError", {"A call failed without raising an error"});
  return Wrap<Error>(Adopt(error));
}

[[noreturn]] TVM_FFI_OUTLINE void ThrowRaised(int status = -1) { throw TakeRaised(status); }

inline void CheckStatus(int status) {
  if (status != 0) ThrowRaised(status);
}

// Each Raise fills the thread's slot and returns the status for a failure.
TVM_FFI_OUTLINE int Raise(const Error& error) {
  TVMFFIErrorSetRaised(Header(error));
  return -1;
}

inline int Raise(const char* kind, const char* message) {
  TVMFFIErrorSetRaisedFromCStr(kind, message);
  return -1;
}

// For the exception being handled, when it is no Error.
TVM_FFI_OUTLINE int RaiseCurrent() {
  // A thread that is being cancelled unwinds with no C++ exception, and must go on unwinding.
  if (!std::current_exception()) throw;
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return Raise("MemoryError", "Out of memory");
  } catch (const std::exception& error) {
    return Raise("InternalError", error.what());
  } catch (...) {
    return Raise("InternalError", "An exception that is no std::exception was thrown");
  }
}

}  // namespace impl

inline int32_t TypeKeyToIndex(std::string_view key) {
  TVMFFIByteArray span = impl::Span(key);
  int32_t index = 0;
  impl::CheckStatus(TVMFFITypeKeyToIndex(&span, &index));
  return index;
}

namespace impl {

// Each caller passes a lambda, which has a type of its own, and so gets its own remembered index.
template <typename Key>
TVM_FFI_LOCAL inline int32_t LookUpIndex(Key key) {
  static const int32_t index = TypeKeyToIndex(key());
  return index;
}

}  // namespace impl

}  // namespace tvm::ffi

// Bracket the body of a function that returns a status.
#define TVM_FFI_SAFE_CALL_BEGIN() \
  try {                           \
  (void)0
#define TVM_FFI_SAFE_CALL_END()                    \
  return 0;                                        \
  }                                                \
  catch (const ::tvm::ffi::Error& tvm_ffi_error) { \
    return ::tvm::ffi::impl::Raise(tvm_ffi_error); \
  }                                                \
  catch (...) {                                    \
    return ::tvm::ffi::impl::RaiseCurrent();       \
  }                                                \
  TVM_FFI_UNREACHABLE()

// Throws the raised error if a C function failed. Callers differ on whether a semicolon follows.
#define TVM_FFI_CHECK_SAFE_CALL(call)    \
  {                                      \
    ::tvm::ffi::impl::CheckStatus(call); \
  }

// Bracket the body of a function that has no way to report a failure.
#define TVM_FFI_LOG_EXCEPTION_CALL_BEGIN() TVM_FFI_SAFE_CALL_BEGIN()
#define TVM_FFI_LOG_EXCEPTION_CALL_END(Name)                             \
  }                                                                      \
  catch (const ::std::exception& tvm_ffi_error) {                        \
    ::std::fprintf(stderr, #Name " failed: %s\n", tvm_ffi_error.what()); \
    ::std::exit(-1);                                                     \
  }

#endif  // TVM_FFI_BASE_ERROR_H_
