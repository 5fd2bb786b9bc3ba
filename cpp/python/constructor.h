// _Constructor: the __init__ of a reflected class, and the shortcut that calling the class takes.
#ifndef TVM_FFI_PYTHON_CONSTRUCTOR_H_
#define TVM_FFI_PYTHON_CONSTRUCTOR_H_

#include "call.h"

namespace tvm::ffi::python {

struct Constructor : FunctionObject {
  int32_t type_index;
  bool generated;  // it is derived from the fields, and reads keywords after a marker
};

// Its vectorcall. The two instances differ only in their address, which records `release_gil`.
template <bool kRelease>
PyObject* Initialise(PyObject* self, PyObject* const* args, size_t flags, PyObject* keywords);

// Lets calls of `cls` skip the argument tuple and the lookups of `type.__call__`.
void ShortenConstruction(PyTypeObject* cls);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CONSTRUCTOR_H_
