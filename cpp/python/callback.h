// Native objects that hold a Python object: functions that call one, and opaque ones.
#ifndef TVM_FFI_PYTHON_CALLBACK_H_
#define TVM_FFI_PYTHON_CALLBACK_H_

#include "interpreter.h"

namespace tvm::ffi::python {

// The results are owned. Any thread may call or release them.
TVMFFIObject* NewCallback(PyObject* callable, const DLPackExchangeAPI* exchange);
TVMFFIObject* NewOpaque(PyObject* object);
// A function over a C entry point, with `keeper` kept alive for it. With `mlir`, the entry point
// takes one array of the addresses of its arguments and of its status.
TVMFFIObject* NewForeignFunction(void* entry, bool mlir, PyObject* keeper);

// Releases the result of NewCallback while the GIL is held and the caller has the callable too.
void DropCallback(TVMFFIObject* owned);

// The Python object that one of the above holds, borrowed; null for any other object.
PyObject* HeldObject(const TVMFFIObject* object);
bool IsCallback(const TVMFFIObject* function);

// Each conversion makes a new holder, so this makes holders of one Python object equal as keys.
bool InitHolders(PyObject* module);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CALLBACK_H_
