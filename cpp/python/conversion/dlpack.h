// Tensors come from other libraries, and go to them, without a copy. Handles returned are owned.
#ifndef TVM_FFI_PYTHON_CONVERSION_DLPACK_H_
#define TVM_FFI_PYTHON_CONVERSION_DLPACK_H_

#include "interpreter/api.h"

namespace tvm::ffi::python {

// The table of our major version in what `__dlpack_c_exchange_api__` offers, or null.
const DLPackExchangeAPI* ExchangeTableOf(nb::handle offer);

// Consumes a DLPack capsule of either kind. `alignment` 0 means no check.
TVMFFIObject* ImportCapsule(nb::handle capsule, int32_t alignment = 0, bool contiguous = false);
TVMFFIObject* ImportExchanged(PyObject* tensor, const DLPackExchangeAPI* table);
// Consumes the tensor, also on failure.
TVMFFIObject* ImportManaged(DLManagedTensorVersioned* managed);
// For a tensor that has elements, but nowhere to keep them.
[[noreturn]] void ThrowNoMemory();
// A tensor over memory that nothing but `owner`, if there is one, keeps alive.
TVMFFIObject* ImportBorrowed(const DLTensor& view, nb::handle owner = {}, bool read_only = false);

// Gives the tensor to the table's library. Null if that cannot take it.
nb::object HandOver(TVMFFIObject* tensor, const DLPackExchangeAPI* table);
nb::object ExportCapsule(TVMFFIObject* tensor, bool versioned);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CONVERSION_DLPACK_H_
