// The types of a function's result and parameters, as names and as schemas.
#ifndef TVM_FFI_IMPL_SIGNATURE_H_
#define TVM_FFI_IMPL_SIGNATURE_H_

#include <tvm/ffi/any.h>

namespace tvm::ffi::impl {

struct TypeText {
  TextSource name, schema, exact;
};

struct Signature {
  const TypeText& result() const { return types[0]; }
  const TypeText& parameter(int32_t index) const { return types[index + 1]; }

  const TypeText* types;  // the result, then the parameters; null for a packed function
  int32_t count;          // of parameters
};

// A class, because GCC shares a variable template between libraries whatever its visibility.
template <typename... Types>
struct TVM_FFI_LOCAL TypeTexts {
  static constexpr TypeText kAll[] = {
      {kTypeName<Types>, kTypeSchema<Types>, kExactSchema<Types>}...};
};

template <typename R, typename... Args>
constexpr Signature SignatureOf() {
  return {TypeTexts<Bare<R>, Bare<Args>...>::kAll, sizeof...(Args)};
}

// `form` is the plain schema or the exact one.
TVM_FFI_OUTLINE std::string FunctionSchema(Signature signature, TextSource TypeText::* form) {
  if (signature.types == nullptr) return Schema(StaticTypeKey::kTVMFFIFunction);
  std::string json = Join({R"({"type":"ffi.Function","named_args":{"return":[)",
                           (signature.result().*form)(), R"(],"params":[)"});
  for (int32_t i = 0; i < signature.count; ++i) {
    Append(json, {i == 0 ? "" : ",", (signature.parameter(i).*form)()});
  }
  Append(json, {"]}}"});
  return json;
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_SIGNATURE_H_
