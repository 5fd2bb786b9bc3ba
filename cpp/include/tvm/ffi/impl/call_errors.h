// The errors for a call whose arguments do not fit. Callers match on their opening words.
#ifndef TVM_FFI_IMPL_CALL_ERRORS_H_
#define TVM_FFI_IMPL_CALL_ERRORS_H_

#include <tvm/ffi/impl/function_info.h>

namespace tvm::ffi::impl {

// Such as `(int, str)`.
TVM_FFI_OUTLINE std::string ArgumentTypes(const TVMFFIAny* args, int32_t count) {
  std::string types;
  for (int32_t i = 0; i < count; ++i) Append(types, {i == 0 ? "" : ", ", ShownType(args[i])});
  return Join({"(", types, ")"});
}

TVM_FFI_OUTLINE Error WrongCountError(const FunctionInfo& function, const TVMFFIAny* args,
                                      int32_t count) {
  std::string wanted = Decimal(function.required);
  if (function.required < function.signature.count) {
    Append(wanted, {" to ", Decimal(function.signature.count)});
  }
  return MakeError("TypeError",
                   {"Mismatched number of arguments when calling: `", function.Describe(),
                    "`. Expected ", wanted, " but got ", Decimal(count),
                    " arguments. The arguments were ", ArgumentTypes(args, count)});
}

// `describe` says what is wrong with the argument at `index`.
TVM_FFI_OUTLINE Error WrongTypeError(const FunctionInfo& function, const TVMFFIAny* args,
                                     int32_t index, MismatchSource describe) {
  std::string received = describe(args + index), parameter;
  if (function.parameters != nullptr)
    Append(parameter, {" for `", function.parameters[index].name, "`"});
  return MakeError(
      MismatchKind(received),
      {"Mismatched type on argument #", Decimal(index), " when calling: `", function.Describe(),
       "`. Expected `", function.signature.parameter(index).name(), "` but got `", received, "`",
       parameter, ". The arguments were ", ArgumentTypes(args, function.signature.count)});
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_CALL_ERRORS_H_
