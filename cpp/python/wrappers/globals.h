// Calls the runtime's own global functions.
#ifndef TVM_FFI_PYTHON_WRAPPERS_GLOBALS_H_
#define TVM_FFI_PYTHON_WRAPPERS_GLOBALS_H_

#include <initializer_list>

#include "interpreter/api.h"

namespace tvm::ffi::python {

// Owns a handle, which may be null.
inline Any Own(void* handle) {
  return Any::Adopt(impl::ObjectValue(static_cast<TVMFFIObject*>(handle)));
}

inline Any StringValue(std::string_view text) {
  TVMFFIByteArray span = impl::Span(text);
  Any value;
  impl::CheckStatus(TVMFFIStringFromByteArray(&span, value.slot()));
  return value;
}

// None if there is no such function.
inline Any FindGlobal(std::string_view name) {
  TVMFFIByteArray span = impl::Span(name);
  void* function = nullptr;
  impl::CheckStatus(TVMFFIFunctionGetGlobal(&span, &function));
  return Own(function);
}

inline Any RequireGlobal(std::string_view name) {
  Any function = FindGlobal(name);
  if (!impl::HoldsObject(function.raw())) {
    impl::Throw("ValueError", {"Cannot find global function ", name});
  }
  return function;
}

inline Any CallNative(TVMFFIObject* function, std::initializer_list<TVMFFIAny> args) {
  Any result;
  impl::CheckStatus(TVMFFIFunctionGetCellPtr(function)->safe_call(
      function, args.begin(), static_cast<int32_t>(args.size()), result.slot()));
  return result;
}

inline Any CallGlobal(std::string_view name, std::initializer_list<TVMFFIAny> args = {}) {
  return CallNative(RequireGlobal(name).raw().v_obj, args);
}

// The index of a type, or a negative number if there is none.
inline int32_t FindType(std::string_view key) {
  TVMFFIByteArray span = impl::Span(key);
  return TVMFFITypeGetOrAllocIndex(&span, -1, 0, 0, 0, -2);
}

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_WRAPPERS_GLOBALS_H_
