// Exports a C++ function from a library, for load_module to find:
//
//   TVM_FFI_DLL_EXPORT_TYPED_FUNC(add_one, AddOne, "Writes x + 1 to y.", refl::arg("x"),
//                                 refl::arg("y"));
//
// What follows the function is optional: a doc, and the extras of reflection/arg.h.
#ifndef TVM_FFI_IMPL_EXPORT_H_
#define TVM_FFI_IMPL_EXPORT_H_

#include <tvm/ffi/impl/function_info.h>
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

template <typename F>
TVM_FFI_LOCAL constexpr FunctionFacts DescribeExport(const char* name, const F&) {
  return {name, CallerOf<F>::kSignature};
}

// A doc given to the export macro goes in the metadata, under `doc`, since the preprocessor cannot
// tell whether there is one and so whether to define the doc symbol.
TVM_FFI_UNOPTIMIZED void FinishExport(FunctionInfo& info) {
  if (*info.doc != '\0') {
    info.entries.Format(R"(,"doc":)");
    info.entries.AddQuoted(info.doc);
  }
  info.Finish();
}

// Never freed: the function can be called until the process ends. No plain reference, since GCC
// warns that one from a call with temporary arguments may dangle.
struct TVM_FFI_LOCAL KeptFacts {
  TVM_FFI_INLINE operator const FunctionFacts&() const { return *info; }
  const FunctionInfo* info;
};

template <typename F, typename First, typename... Rest>
TVM_FFI_OUTLINE KeptFacts DescribeExport(const char* name, const F&, const First& first,
                                         const Rest&... rest) {
  auto* info = new FunctionInfo(name, CallerOf<F>::kSignature);
  (info->Add(first), ..., info->Add(rest));
  FinishExport(*info);
  return {info};
}

TVM_FFI_INLINE int ReturnText(Piece text, TVMFFIAny* result) {
  return TVMFFIStringFromByteArray(&text, result);
}

TVM_FFI_UNOPTIMIZED int ReturnMetadata(const FunctionFacts& (*describe)(void*), TVMFFIAny* result) {
  TVM_FFI_SAFE_CALL_BEGIN();
  Text json;
  AddMetadata(json, describe(nullptr));
  return ReturnText(json, result);
  TVM_FFI_SAFE_CALL_END();
}

}  // namespace tvm::ffi::impl

#define TVM_FFI_IMPL_FIRST(first, ...) first

#if TVM_FFI_DLL_EXPORT_INCLUDE_METADATA
#define TVM_FFI_IMPL_EXPORT_TEXT(symbol, status)                             \
  extern "C" TVM_FFI_DLL_EXPORT int symbol(void*, const TVMFFIAny*, int32_t, \
                                           TVMFFIAny* tvm_ffi_result) {      \
    return status;                                                           \
  }
#else
#define TVM_FFI_IMPL_EXPORT_TEXT(symbol, status)
#endif

// A repeated call goes to the static function: another library may export the same symbol.
#define TVM_FFI_DLL_EXPORT_TYPED_FUNC(Name, ...)                                                  \
  static const ::tvm::ffi::impl::FunctionFacts& tvm_ffi_describe_##Name(void*) {                  \
    static const auto tvm_ffi_facts = ::tvm::ffi::impl::DescribeExport(#Name, __VA_ARGS__);       \
    return tvm_ffi_facts;                                                                         \
  }                                                                                               \
  static int tvm_ffi_call_##Name(void* tvm_ffi_self, const TVMFFIAny* tvm_ffi_args,               \
                                 int32_t tvm_ffi_count, TVMFFIAny* tvm_ffi_result) {              \
    return ::tvm::ffi::impl::CallExport(TVM_FFI_IMPL_FIRST(__VA_ARGS__, ~), &tvm_ffi_call_##Name, \
                                        {&tvm_ffi_describe_##Name, tvm_ffi_self, tvm_ffi_args},   \
                                        tvm_ffi_count, tvm_ffi_result);                           \
  }                                                                                               \
  TVM_FFI_IMPL_EXPORT_TEXT(                                                                       \
      __tvm_ffi__metadata_##Name,                                                                 \
      ::tvm::ffi::impl::ReturnMetadata(&tvm_ffi_describe_##Name, tvm_ffi_result))                 \
  extern "C" TVM_FFI_DLL_EXPORT int __tvm_ffi_##Name(void* self, const TVMFFIAny* args,           \
                                                     int32_t count, TVMFFIAny* result) {          \
    return tvm_ffi_call_##Name(self, args, count, result);                                        \
  }

// Documents an export in the way that Apache's runtime reads too.
#define TVM_FFI_DLL_EXPORT_TYPED_FUNC_DOC(Name, doc) \
  TVM_FFI_IMPL_EXPORT_TEXT(__tvm_ffi__doc_##Name, ::tvm::ffi::impl::ReturnText(doc, tvm_ffi_result))

#endif  // TVM_FFI_IMPL_EXPORT_H_
