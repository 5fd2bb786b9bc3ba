// Exports a C++ function from a library, for load_module to find:
//
//   TVM_FFI_DLL_EXPORT_TYPED_FUNC(add_one, AddOne, "Writes x + 1 to y.", refl::arg("x"),
//                                 refl::arg("y"));
//
// What follows the function is optional: a doc, and the extras of arg.h.
#ifndef TVM_FFI_EXPORT_H_
#define TVM_FFI_EXPORT_H_

#include <tvm/ffi/base/static_init.h>
#include <tvm/ffi/impl/typed_call.h>

// Set to 0 to leave out the schemas and docs, from which stubs and keyword calls are made.
#ifndef TVM_FFI_DLL_EXPORT_INCLUDE_METADATA
#define TVM_FFI_DLL_EXPORT_INCLUDE_METADATA 1
#endif

namespace tvm::ffi::impl {

template <typename F>
TVM_FFI_INLINE int CallExport(F&& function, TVMFFISafeCallType entry, Call call, int32_t count,
                              TVMFFIAny* result) {
  return CallerOf<F>::Run(function, entry, call, count, result);
}

struct TVM_FFI_LOCAL ExportInfo : FunctionInfo {
  template <typename F, typename... Extras>
  TVM_FFI_OUTLINE ExportInfo(const char* name, const F&, const Extras&... extras)
      : FunctionInfo(name, CallerOf<F>::kSignature) {
    if constexpr (sizeof...(Extras) > 0) {
      (Add(extras), ...);
      // The preprocessor cannot tell whether there is a doc, and so whether to define its symbol.
      if (*doc != '\0') AddEntry("doc", Quoted(doc));
      Finish();
    }
  }
};

inline bool NamesContract(const reflection::arg& parameter) {
  return parameter.contract != nullptr;
}

inline bool NamesContract(const reflection::where&) { return true; }

template <typename... Extras>
bool NamesContract(const Extras&... extras) {
  if constexpr (sizeof...(Extras) == 1)
    return false;
  else
    return (NamesContract(extras) || ...);
}

inline int ReturnText(TextArg text, TVMFFIAny* result) {
  TVMFFIByteArray span = Span(text);
  return TVMFFIStringFromByteArray(&span, result);
}

TVM_FFI_OUTLINE int ReturnMetadata(const FunctionInfo& (*describe)(void*), TVMFFIAny* result) {
  TVM_FFI_SAFE_CALL_BEGIN();
  return ReturnText(describe(nullptr).Metadata(), result);
  TVM_FFI_SAFE_CALL_END();
}

}  // namespace tvm::ffi::impl

#define TVM_FFI_IMPL_FIRST(first, ...) first
#define TVM_FFI_IMPL_REST(first, ...) __VA_ARGS__
#define TVM_FFI_IMPL_HAS_REST(first, ...) (sizeof #__VA_ARGS__ > 1)

// A contract is parsed when its library loads, and other exports are described on first use.
#define TVM_FFI_IMPL_EXPORT_GUARD(Name, ...)                                  \
  static const ::tvm::ffi::impl::Guard* tvm_ffi_guard_##Name = nullptr;       \
  static void tvm_ffi_load_##Name() {                                         \
    if (::tvm::ffi::impl::NamesContract(TVM_FFI_IMPL_REST(__VA_ARGS__, 0))) { \
      tvm_ffi_guard_##Name = tvm_ffi_describe_##Name(nullptr).guard;          \
    }                                                                         \
  }                                                                           \
  [[maybe_unused]] static const bool tvm_ffi_loaded_##Name =                  \
      TVM_FFI_IMPL_HAS_REST(__VA_ARGS__, ) &&                                 \
      ::tvm::ffi::impl::RunStaticInit(&tvm_ffi_load_##Name);

#if TVM_FFI_DLL_EXPORT_INCLUDE_METADATA
#define TVM_FFI_IMPL_EXPORT_TEXT(symbol, status)                             \
  extern "C" TVM_FFI_DLL_EXPORT int symbol(void*, const TVMFFIAny*, int32_t, \
                                           TVMFFIAny* tvm_ffi_result) {      \
    return status;                                                           \
  }
#else
#define TVM_FFI_IMPL_EXPORT_TEXT(symbol, status)
#endif

// A repeated call goes to the static function: another library may export the same symbol. The
// description is never freed, since the function can be called until the process ends.
#define TVM_FFI_DLL_EXPORT_TYPED_FUNC(Name, ...)                                                  \
  static const ::tvm::ffi::impl::FunctionInfo& tvm_ffi_describe_##Name(void*) {                   \
    static const auto* tvm_ffi_info = new ::tvm::ffi::impl::ExportInfo(#Name, __VA_ARGS__);       \
    return *tvm_ffi_info;                                                                         \
  }                                                                                               \
  static int tvm_ffi_call_##Name(void* tvm_ffi_self, const TVMFFIAny* tvm_ffi_args,               \
                                 int32_t tvm_ffi_count, TVMFFIAny* tvm_ffi_result) {              \
    return ::tvm::ffi::impl::CallExport(TVM_FFI_IMPL_FIRST(__VA_ARGS__, ~), &tvm_ffi_call_##Name, \
                                        {&tvm_ffi_describe_##Name, tvm_ffi_self, tvm_ffi_args},   \
                                        tvm_ffi_count, tvm_ffi_result);                           \
  }                                                                                               \
  TVM_FFI_IMPL_EXPORT_GUARD(Name, __VA_ARGS__)                                                    \
  TVM_FFI_IMPL_EXPORT_TEXT(                                                                       \
      __tvm_ffi__metadata_##Name,                                                                 \
      ::tvm::ffi::impl::ReturnMetadata(&tvm_ffi_describe_##Name, tvm_ffi_result))                 \
  extern "C" TVM_FFI_DLL_EXPORT int __tvm_ffi_##Name(void* self, const TVMFFIAny* args,           \
                                                     int32_t count, TVMFFIAny* result) {          \
    if (tvm_ffi_guard_##Name == nullptr) return tvm_ffi_call_##Name(self, args, count, result);   \
    return tvm_ffi_guard_##Name->call(self, args, count, result, tvm_ffi_guard_##Name,            \
                                      &tvm_ffi_call_##Name);                                      \
  }

// Documents an export in the way that Apache's runtime reads too.
#define TVM_FFI_DLL_EXPORT_TYPED_FUNC_DOC(Name, doc) \
  TVM_FFI_IMPL_EXPORT_TEXT(__tvm_ffi__doc_##Name, ::tvm::ffi::impl::ReturnText(doc, tvm_ffi_result))

#endif  // TVM_FFI_EXPORT_H_
