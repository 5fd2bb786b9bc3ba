// Lets Python's collector see through native objects, so that cycles through them are freed.
//
// A wrapper reports the Python objects held by the native objects that it alone owns. Nothing else
// can reach those while the wrapper is not on loan, so every pass of a collection sees the same.
#ifndef TVM_FFI_PYTHON_WRAPPERS_CYCLES_H_
#define TVM_FFI_PYTHON_WRAPPERS_CYCLES_H_

#include "interpreter/api.h"

namespace tvm::ffi::python {

// The tp_traverse of the classes derived from CObject.
int TraverseWrapper(PyObject* self, visitproc visit, void* arg);

// Whether the collector looks into objects of this type.
bool MayHoldPythonObjects(int32_t type_index);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_WRAPPERS_CYCLES_H_
