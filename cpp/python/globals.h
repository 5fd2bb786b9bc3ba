// Calls the runtime's own global functions. These throw tvm::ffi::Error.
#ifndef TVM_FFI_PYTHON_GLOBALS_H_
#define TVM_FFI_PYTHON_GLOBALS_H_

#include <tvm/ffi/any.h>

#include <initializer_list>

namespace tvm::ffi::python {

// An owned reference, or null if there is no such function.
inline TVMFFIObject* FindGlobal(std::string_view name) {
  TVMFFIByteArray span = impl::Span(name);
  void* function = nullptr;
  impl::CheckStatus(TVMFFIFunctionGetGlobal(&span, &function));
  return static_cast<TVMFFIObject*>(function);
}

inline TVMFFIObject* RequireGlobal(std::string_view name) {
  TVMFFIObject* function = FindGlobal(name);
  if (function == nullptr) impl::Throw("ValueError", {"Cannot find global function ", name});
  return function;
}

inline Any CallNative(TVMFFIObject* function, std::initializer_list<TVMFFIAny> args) {
  Any result;
  impl::CheckStatus(TVMFFIFunctionGetCellPtr(function)->safe_call(
      function, args.begin(), static_cast<int32_t>(args.size()), result.slot()));
  return result;
}

inline Any CallGlobal(std::string_view name, std::initializer_list<TVMFFIAny> args) {
  return CallNative(Any::Adopt(impl::ObjectValue(RequireGlobal(name))).raw().v_obj, args);
}

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_GLOBALS_H_
