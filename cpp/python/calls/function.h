// Function, and _Method: a function that binds to the object it is read from.
#ifndef TVM_FFI_PYTHON_CALLS_FUNCTION_H_
#define TVM_FFI_PYTHON_CALLS_FUNCTION_H_

#include "calls/plan.h"
#include "wrappers/slots.h"

namespace tvm::ffi::python {

// Records where a function's signature and doc come from, and applies its `keep_gil` mark.
// It comes before other threads can call the function.
void Label(nb::handle function, nb::handle name, nb::str metadata, nb::handle doc,
           bool planned = false);

// The tp_call of a class of functions. It leaves `kCall` in the instance for all later calls.
template <vectorcallfunc kCall>
PyObject* FirstCall(PyObject* self, PyObject* args, PyObject* keywords) {
  vectorcallfunc& call = AsFunction(self)->vectorcall;
  if (LoadShared(call) == nullptr) StoreShared(call, kCall);
  return PyVectorcall_Call(self, args, keywords);
}

// A subclass of Function whose instances bind as methods.
PyTypeObject* AddMethodClass(const char* name, size_t size, ternaryfunc call);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CALLS_FUNCTION_H_
