// A Python Shape is a tuple that remembers its native object, since that is a key by identity.
#ifndef TVM_FFI_PYTHON_SHAPE_H_
#define TVM_FFI_PYTHON_SHAPE_H_

#include "wrapper.h"

namespace tvm::ffi::python {

// An owned reference to the native object, which is made at first use.
TVMFFIObject* NativeShape(PyObject* shape);

// `native` is borrowed.
bool RememberNative(PyObject* shape, TVMFFIObject* native);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_SHAPE_H_
