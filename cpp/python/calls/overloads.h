// Chooses among overloads by their plans, where no native dispatcher can: for keywords, for names
// that a plain ObjectDef repeats, for comparisons, which may answer NotImplemented, and where a
// framework has to be told what a contract says.
#ifndef TVM_FFI_PYTHON_CALLS_OVERLOADS_H_
#define TVM_FFI_PYTHON_CALLS_OVERLOADS_H_

#include <optional>

#include "calls/plan.h"

namespace tvm::ffi::python {

struct Choice {
  PyObject* function;
  std::vector<PyObject*> args;  // all by position
  Fit fit;
};

// Calls overloads that have contracts. It calls nothing, and gives nothing, if the contract of the
// one that would run may have to refuse the call or hand it to torch. A failure gives null.
std::optional<nb::object> CallDispatcher(PyObject* overloaded, PyObject* const* args, size_t count);

// `keywords` may be null. Unless the plan compares, this throws if none fits.
Choice Choose(PyObject* overloaded, PyObject* const* args, size_t count, PyObject* keywords);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CALLS_OVERLOADS_H_
