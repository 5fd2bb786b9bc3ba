// Calls a function with a contract. It returns the `out` tensors, and first allocates those that
// were left out, since only this side knows the caller's framework.
#ifndef TVM_FFI_PYTHON_CALLS_RESULTS_H_
#define TVM_FFI_PYTHON_CALLS_RESULTS_H_

#include "calls/plan.h"

namespace tvm::ffi::python {

// Null, with the exception set, if the function fails.
nb::object CallForResults(PyObject* function, const Plan& plan, PyObject* const* args,
                          size_t count);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CALLS_RESULTS_H_
