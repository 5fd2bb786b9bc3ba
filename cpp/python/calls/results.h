// Calls a function with a contract. It returns the `out` tensors, and first allocates those that
// were left out, since only this side knows the caller's framework.
#ifndef TVM_FFI_PYTHON_CALLS_RESULTS_H_
#define TVM_FFI_PYTHON_CALLS_RESULTS_H_

#include <tvm/ffi/impl/contract/call.h>

#include <bitset>
#include <memory>

#include "calls/call.h"

namespace tvm::ffi::python {

namespace contract = impl::contract;

// What a `core._Contract` holds. A function from `with_contract` may outlive it.
struct SharedContract {
  std::shared_ptr<const contract::Contract> rules;
  std::bitset<contract::kMostParameters> views;  // the parameters that only borrow their tensor
};

// The function's `contract` must be set.
PyObject* CallForResults(PyObject* function, PyObject* const* args, size_t count);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CALLS_RESULTS_H_
