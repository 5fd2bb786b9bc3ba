// Error objects and the thread's raised-error slot.
#include <tvm/ffi/error.h>

#include "platform/export.h"

namespace tvm::ffi::runtime {
namespace {

class OwnedError : public ErrorObj {
 public:
  OwnedError(std::string_view kind_text, std::string_view message_text, std::string_view frames,
             TVMFFIObjectHandle cause, TVMFFIObjectHandle context)
      : kind_(kind_text), message_(message_text), frames_(frames) {
    kind = impl::Span(kind_);
    message = impl::Span(message_);
    backtrace = impl::Span(frames_);
    update_backtrace = &Update;
    TVMFFIObjectIncRef(cause_chain = cause);
    TVMFFIObjectIncRef(extra_context = context);
  }
  // Clients replace these two in place.
  ~OwnedError() {
    TVMFFIObjectDecRef(cause_chain);
    TVMFFIObjectDecRef(extra_context);
  }

 private:
  static void Update(TVMFFIObjectHandle handle, const TVMFFIByteArray* lines, int32_t mode) {
    auto* error = impl::FromHeader<OwnedError>(handle);
    if (mode == kTVMFFIBacktraceUpdateModeAppend) {
      error->frames_.append(impl::View(*lines));
    } else {
      error->frames_.assign(impl::View(*lines));
    }
    error->backtrace = impl::Span(error->frames_);
  }

  std::string kind_, message_, frames_;
};

struct RaisedSlot {
  // Exit-time destructors can still raise and take errors afterwards.
  ~RaisedSlot() { TVMFFIObjectDecRef(__atomic_exchange_n(&error, nullptr, __ATOMIC_RELAXED)); }
  TVMFFIObjectHandle error = nullptr;
};

thread_local RaisedSlot raised;

// An error that needs no memory. It is never freed, and takes no backtrace.
TVMFFIObject* OutOfMemory() {
  static struct {
    TVMFFIObject header{impl::kSoleOwner, kTVMFFIError, 0, nullptr};
    TVMFFIErrorCell cell{impl::Span("MemoryError"),
                         impl::Span("Out of memory"),
                         impl::Span(""),
                         [](TVMFFIObjectHandle, const TVMFFIByteArray*, int32_t) {},
                         nullptr,
                         nullptr};
  } error;
  return &error.header;
}

}  // namespace

TVM_FFI_C_EXPORT int TVMFFIErrorCreateWithCauseAndExtraContext(
    const TVMFFIByteArray* kind, const TVMFFIByteArray* text, const TVMFFIByteArray* frames,
    TVMFFIObjectHandle cause, TVMFFIObjectHandle context, TVMFFIObjectHandle* out) {
  try {
    *out = impl::Detach(make_object<OwnedError>(impl::View(*kind), impl::View(*text),
                                                frames ? impl::View(*frames) : "", cause, context));
    return 0;
  } catch (const std::exception&) {
    return -1;
  }
}

TVM_FFI_C_EXPORT int TVMFFIErrorCreate(const TVMFFIByteArray* kind, const TVMFFIByteArray* text,
                                       const TVMFFIByteArray* frames, TVMFFIObjectHandle* out) {
  return TVMFFIErrorCreateWithCauseAndExtraContext(kind, text, frames, nullptr, nullptr, out);
}

TVM_FFI_C_EXPORT void TVMFFIErrorSetRaised(TVMFFIObjectHandle error) {
  // The old error goes first: releasing it can run code that uses the slot.
  TVMFFIObjectIncRef(error);
  while (raised.error != nullptr) TVMFFIObjectDecRef(std::exchange(raised.error, nullptr));
  raised.error = error;
}

TVM_FFI_C_EXPORT void TVMFFIErrorSetRaisedFromCStrParts(const char* kind, const char** parts,
                                                        int32_t count) {
  try {
    std::string message;
    for (int32_t i = 0; i < count; ++i) message += parts[i] != nullptr ? parts[i] : "";
    impl::Raise(impl::MakeError(kind != nullptr ? kind : "RuntimeError", {message}));
  } catch (const std::bad_alloc&) {
    TVMFFIErrorSetRaised(OutOfMemory());
  }
}

TVM_FFI_C_EXPORT void TVMFFIErrorSetRaisedFromCStr(const char* kind, const char* text) {
  TVMFFIErrorSetRaisedFromCStrParts(kind, &text, 1);
}

TVM_FFI_C_EXPORT void TVMFFIErrorMoveFromRaised(TVMFFIObjectHandle* out) {
  *out = std::exchange(raised.error, nullptr);
}

}  // namespace tvm::ffi::runtime
