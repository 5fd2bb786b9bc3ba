// The adapter for numpy, which reads and makes arrays through numpy's C ABI.
#ifndef TVM_FFI_PYTHON_CONVERSION_NUMPY_H_
#define TVM_FFI_PYTHON_CONVERSION_NUMPY_H_

#include "conversion/views.h"

namespace tvm::ffi::python {

// Null if the array has fewer axes than that, or if ImportNumpy is needed.
View* ViewNumpy(PyObject* array, int least_rank);
// The result is owned. It is null if the array is one to leave to `__dlpack__`.
TVMFFIObject* ImportNumpy(PyObject* array);
// A contiguous array that is not initialised. Null if that takes more than numpy's own dtypes and
// the alignment of malloc.
nb::object NewNumpyArray(const DLTensor& like, size_t alignment);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CONVERSION_NUMPY_H_
