// What registration knows of a tensor contract. The code behind it is reached only through the
// `arg` that names one, so a source with no contract compiles none of it.
#ifndef TVM_FFI_IMPL_GUARD_H_
#define TVM_FFI_IMPL_GUARD_H_

#include <tvm/ffi/impl/signature.h>

namespace tvm::ffi::impl {

// A parameter as its author declared it.
struct TVM_FFI_LOCAL NamedParameter {
  std::string name;
  bool has_default;
  Any fallback;
  const char* contract;  // null if it has none; borrowed until registration
};

// Stands before the body of a function with a contract. It has no virtual functions, since GCC
// would analyse their one implementation in every source.
struct TVM_FFI_LOCAL Guard {
  // Each of the conditions ends in a NUL.
  using Maker = const Guard* (*)(std::string_view label, Signature, const NamedParameter*,
                                 std::string_view conditions);

  // `body` gets an argument for each parameter, and only ones that keep the contract.
  int (*call)(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result, const Guard*,
              TVMFFISafeCallType body);
  bool (*accepts)(const Guard*, const TVMFFIAny* args, int32_t count);
  void (*destroy)(const Guard*);

  std::string entries;  // of the metadata, as `,"key":value`
  bool has_results = false;
};

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_GUARD_H_
