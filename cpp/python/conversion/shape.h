// A Python Shape is a tuple that remembers its native object, since that is a key by identity.
#ifndef TVM_FFI_PYTHON_CONVERSION_SHAPE_H_
#define TVM_FFI_PYTHON_CONVERSION_SHAPE_H_

#include "interpreter/api.h"

namespace tvm::ffi::python {

// The native object, which is made at first use.
Any NativeShape(PyObject* shape);

// `native` is borrowed.
void RememberNative(nb::handle shape, TVMFFIObject* native);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CONVERSION_SHAPE_H_
