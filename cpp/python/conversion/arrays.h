// Tensors that keep a numpy array or torch's storage alive by its Python object, which takes one
// allocation. numpy's `__dlpack__` and buffer protocol each cost more than a whole call.
#ifndef TVM_FFI_PYTHON_CONVERSION_ARRAYS_H_
#define TVM_FFI_PYTHON_CONVERSION_ARRAYS_H_

#include "interpreter/api.h"

namespace tvm::ffi::python {

// Most tensors die with their call. So a call borrows them from a list of views, which all go back
// when it ends, for the next call to use. One that the callee kept lives on as any tensor does.
struct ArrayTensor;
// False if ImportNumpy is needed, as for an array that is read-only or has no axes.
bool ViewNumpy(PyObject* array, ArrayTensor** views, TVMFFIAny* out);
void EndViews(ArrayTensor* views) noexcept;

// The results are owned. This one is null if the array is one to leave to `__dlpack__`.
TVMFFIObject* ImportNumpy(PyObject* array);
// Refuses a tensor whose values are not in its memory. An old torch has no table.
TVMFFIObject* ImportTorch(PyObject* tensor, const DLPackExchangeAPI* table);
// A contiguous array that is not initialised. Null if that takes more than numpy's own dtypes and
// the alignment of malloc.
nb::object NewNumpyArray(const DLTensor& like, size_t alignment);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CONVERSION_ARRAYS_H_
