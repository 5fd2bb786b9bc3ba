// Native objects that hold a Python object: functions that call one, and opaque ones.
#ifndef TVM_FFI_PYTHON_WRAPPERS_HOLDER_H_
#define TVM_FFI_PYTHON_WRAPPERS_HOLDER_H_

#include <dlpack/dlpack.h>

#include "interpreter/state.h"

namespace tvm::ffi::python {

struct Holder {
  TVMFFIObject header;
  union {
    TVMFFIFunctionCell function;
    TVMFFIOpaqueObjectCell opaque;
  };
  PyObject* held;
  const void* detail;  // a callback's exchange table, or a foreign function's entry point
};

// The results are owned. Any thread may call or release them.
TVMFFIObject* NewHolder(int32_t type_index, PyObject* held, TVMFFISafeCallType call,
                        const void* detail);
inline TVMFFIObject* NewCallback(PyObject* callable, const DLPackExchangeAPI* exchange) {
  return NewHolder(kTVMFFIFunction, callable, state.call_python, exchange);
}
inline TVMFFIObject* NewOpaque(PyObject* object) {
  return NewHolder(kTVMFFIOpaquePyObject, object, nullptr, nullptr);
}

// Releases the result of NewCallback while the GIL is held and the caller has the callable too.
void DropCallback(TVMFFIObject* owned) noexcept;

// The Python object that a holder holds; null for any other object.
PyObject* HeldObject(const TVMFFIObject* object);

inline bool IsCallback(const TVMFFIObject* function) {
  return function->type_index == kTVMFFIFunction &&
         reinterpret_cast<const Holder*>(function)->function.safe_call == state.call_python;
}

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_WRAPPERS_HOLDER_H_
