// Calls a function with a contract. It returns the `out` tensors, and first allocates those that
// were left out, since only this side knows the caller's framework.
#ifndef TVM_FFI_PYTHON_CALLS_RESULTS_H_
#define TVM_FFI_PYTHON_CALLS_RESULTS_H_

#include "calls/plan.h"

namespace tvm::ffi::python {

bool KeepsContract(const contract::Contract& rules, const TVMFFIAny* values, size_t count);

// What happens if a gradient, a mode or a tracer of torch's has to see the call.
enum class Torch {
  kDivert,  // it goes through the function's operator
  kReport,  // the result is NotImplemented
  kIgnore,  // it runs all the same, as the operator's own kernel must
};

// Null, with the exception set, if the function fails.
nb::object CallForResults(PyObject* function, const Plan& plan, PyObject* const* args, size_t count,
                          Torch torch = Torch::kDivert);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CALLS_RESULTS_H_
