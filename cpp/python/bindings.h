// The cold half of the module, bound with nanobind.
#ifndef TVM_FFI_PYTHON_BINDINGS_H_
#define TVM_FFI_PYTHON_BINDINGS_H_

#include "interpreter.h"
// After Python.h and its settings.
#include <nanobind/nanobind.h>
#include <nanobind/stl/string_view.h>

namespace tvm::ffi::python {

namespace nb = nanobind;

// Takes the result of a function that follows CPython's convention.
template <typename T>
T Checked(T result) {
  if (!result) throw nb::python_error();
  return result;
}

inline nb::object Steal(PyObject* owned) { return nb::steal(Checked(owned)); }

// The index of a type given by key or index. Raises KeyError if there is no such type.
int32_t TypeIndexOf(nb::handle key_or_index);

void BindConstants(nb::module_& module);
void BindRecords(nb::module_& module);
void BindInternals(nb::module_& module);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_BINDINGS_H_
