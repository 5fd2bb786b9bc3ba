// Native errors become Python exceptions and the reverse. An exception that makes the round trip
// comes back as itself.
#ifndef TVM_FFI_PYTHON_WRAPPERS_ERROR_H_
#define TVM_FFI_PYTHON_WRAPPERS_ERROR_H_

#include "interpreter/api.h"

namespace tvm::ffi::python {

// The exception that a call would raise for a borrowed error.
nb::object ExceptionFor(TVMFFIObject* error, int depth = 0);

// These set the Python exception: for a failed call, or for the C++ exception in flight.
void RaiseStatus(int status) noexcept;
void RaiseCurrentException() noexcept;

// An owned error that holds the exception.
TVMFFIObject* ErrorFromException(nb::handle exception);
// The exception that such an error holds; null for any other error.
PyObject* HeldException(const TVMFFIObject* error);
// Moves the exception that is set to the thread's error slot, and returns the status for a failure.
int PassExceptionOn() noexcept;

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_WRAPPERS_ERROR_H_
