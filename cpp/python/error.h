// Native errors become Python exceptions and the reverse. An exception that makes the round trip
// comes back as itself.
#ifndef TVM_FFI_PYTHON_ERROR_H_
#define TVM_FFI_PYTHON_ERROR_H_

#include <exception>

#include "interpreter.h"

namespace tvm::ffi::python {

inline PyTypeObject* error_type;

// Sets the exception for a borrowed error, for a failed call, or for the C++ exception in flight.
void RaiseError(TVMFFIObject* error);
void RaiseStatus(int status);
void RaiseCurrentException();

HOT bool Succeeded(int status) {
  if (UNLIKELY(status != 0)) RaiseStatus(status);
  return status == 0;
}

// Runs a step that may throw. If it does, the result is null or false and an exception is set.
template <typename Step>
HOT auto Guard(Step step) -> decltype(step()) {
  try {
    return step();
  } catch (const std::exception&) {
    RaiseCurrentException();
    return {};
  }
}

// An owned error that holds the exception.
TVMFFIObject* ErrorFromException(PyObject* exception);
// The exception that such an error holds, borrowed; null for any other error.
PyObject* HeldException(const TVMFFIObject* error);
// Moves the pending exception to the thread's error slot, and returns the status for a failure.
int PassExceptionOn();

bool InitErrors(PyObject* module);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_ERROR_H_
