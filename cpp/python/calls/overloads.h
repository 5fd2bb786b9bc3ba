// Chooses among overloads by their plans, where no native dispatcher can: for keywords, for names
// that a plain ObjectDef repeats, and for comparisons, which may answer NotImplemented.
#ifndef TVM_FFI_PYTHON_CALLS_OVERLOADS_H_
#define TVM_FFI_PYTHON_CALLS_OVERLOADS_H_

#include "calls/plan.h"

namespace tvm::ffi::python {

struct Choice {
  PyObject* function;
  std::vector<PyObject*> args;  // all by position
  Fit fit;
};

// `keywords` may be null. Unless the plan compares, this throws if none fits.
Choice Choose(PyObject* overloaded, PyObject* const* args, size_t count, PyObject* keywords);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CALLS_OVERLOADS_H_
