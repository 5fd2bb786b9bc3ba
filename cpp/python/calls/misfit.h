// Compares packed arguments with a plan, to choose an overload or to explain a refusal.
#ifndef TVM_FFI_PYTHON_CALLS_MISFIT_H_
#define TVM_FFI_PYTHON_CALLS_MISFIT_H_

#include "calls/plan.h"

namespace tvm::ffi::python {

struct Packed {
  PyObject* const* args;
  const TVMFFIAny* values;
  size_t count;
};

// How well they fit the plan, or the best of its overloads. After kNo, `misfit` starts with the
// position of an argument and the index of its parameter.
Fit Judge(const Plan& plan, Packed packed, std::vector<Step>& misfit);

// Whether a contract says what happens to that argument, whichever overload gets it.
bool Governs(const Plan& plan, Packed packed, size_t at);

// Sets the exception for a call that failed. It comes before the arguments are released, which
// could replace the thread's error.
__attribute__((cold)) void RaiseFailure(int status, PyObject* function, Packed packed);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CALLS_MISFIT_H_
