// Code that runs when its library is loaded.
#ifndef TVM_FFI_BASE_STATIC_INIT_H_
#define TVM_FFI_BASE_STATIC_INIT_H_

#include <tvm/ffi/base/error.h>

namespace tvm::ffi::impl {

TVM_FFI_OUTLINE int CallCatching(void (*block)()) {
  TVM_FFI_SAFE_CALL_BEGIN();
  block();
  TVM_FFI_SAFE_CALL_END();
}

// An exception cannot pass through dlopen, so a failure is handed to the loader, which raises it
// afterwards. Where no such loader is at work, the failure ends the process.
TVM_FFI_OUTLINE bool RunStaticInit(void (*block)()) {
  if (CallCatching(block) == 0) return true;
  Error error = TakeRaised();
  TVMFFIByteArray name = Span("ffi.ReportLoadError");
  TVMFFIAny argument = ObjectValue(Header(error)), taken{};
  void* report = nullptr;
  if (TVMFFIFunctionGetGlobal(&name, &report) == 0 && report != nullptr) {
    TVMFFIFunctionCall(report, &argument, 1, &taken);
    TVMFFIObjectDecRef(report);
  }
  if (taken.v_int64 == 0) throw error;
  return false;
}

}  // namespace tvm::ffi::impl

#define TVM_FFI_IMPL_STATIC_INIT(block)                                \
  static void block();                                                 \
  [[maybe_unused]] static const bool TVM_FFI_STR_CONCAT(block, _ran) = \
      ::tvm::ffi::impl::RunStaticInit(&block);                         \
  TVM_FFI_COLD_CODE static void block()

// Followed by a body in braces.
#define TVM_FFI_STATIC_INIT_BLOCK() \
  TVM_FFI_IMPL_STATIC_INIT(TVM_FFI_STR_CONCAT(tvm_ffi_static_init_, __COUNTER__))

#endif  // TVM_FFI_BASE_STATIC_INIT_H_
