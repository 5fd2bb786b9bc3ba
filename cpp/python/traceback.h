// Translates between the text of a native backtrace and a Python traceback.
// These serve an error that is already under way, so they raise no exception of their own.
#ifndef TVM_FFI_PYTHON_TRACEBACK_H_
#define TVM_FFI_PYTHON_TRACEBACK_H_

#include <string>

#include "interpreter.h"

namespace tvm::ffi::python {

// Adds the lines, innermost first, to the outer end of the exception's traceback.
void AddFrames(PyObject* exception, std::string_view backtrace);
std::string BacktraceOf(PyObject* exception);

// `str(object)` as valid UTF-8, or a placeholder. The object may be null.
std::string Printable(PyObject* object);

bool InitTracebacks();

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_TRACEBACK_H_
