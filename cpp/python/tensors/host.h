// The elements of a tensor on the CPU: as a buffer, as a copy and as bytes.
#ifndef TVM_FFI_PYTHON_TENSORS_HOST_H_
#define TVM_FFI_PYTHON_TENSORS_HOST_H_

#include "interpreter/api.h"

namespace tvm::ffi::python {

void GetBuffer(PyObject* self, Py_buffer* buffer, int flags);
void ReleaseBuffer(PyObject* self, Py_buffer* buffer);

void BindHostTensors(nb::module_& module);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_TENSORS_HOST_H_
