// Tensors come from other libraries, and go to them, without a copy. Handles returned are owned.
#ifndef TVM_FFI_PYTHON_TENSOR_H_
#define TVM_FFI_PYTHON_TENSOR_H_

#include "interpreter.h"

namespace tvm::ffi::python {

inline PyTypeObject* tensor_type;

// Consumes a DLPack capsule of either kind. `alignment` 0 means no check.
TVMFFIObject* ImportCapsule(PyObject* capsule, int32_t alignment, bool contiguous);
TVMFFIObject* ImportExchanged(PyObject* tensor, const DLPackExchangeAPI* table,
                              int32_t alignment = 0, bool contiguous = false);
// A tensor over memory that it does not keep alive.
TVMFFIObject* ImportBorrowed(const DLTensor& view);
// False if the array is one to leave to `__dlpack__`. Otherwise `*out` is the tensor, or null.
bool ImportNumpy(PyObject* array, TVMFFIObject** out);
// DLPack promises a borrowed view for one call. torch's is good for as long as the tensor lives.
TVMFFIObject* ImportTorch(PyObject* tensor, const DLPackExchangeAPI* table);

// Gives a tensor of the table's library where it can, else one of ours. Consumes the reference.
PyObject* AdoptTensor(TVMFFIObject* owned, const DLPackExchangeAPI* exchange);
PyObject* ExportCapsule(TVMFFIObject* tensor, bool versioned);

// A capsule with an exchange table for Python objects whose attribute `tensor` is one of ours.
PyObject* ExchangeTableForTests();

bool InitTensors(PyObject* module);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_TENSOR_H_
