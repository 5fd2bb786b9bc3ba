// Translates between the text of a native backtrace and a Python traceback.
#ifndef TVM_FFI_PYTHON_WRAPPERS_TRACEBACK_H_
#define TVM_FFI_PYTHON_WRAPPERS_TRACEBACK_H_

#include <string>

#include "interpreter/api.h"

namespace tvm::ffi::python {

// Adds the lines, innermost first, to the outer end of the exception's traceback.
void AddFrames(nb::handle exception, std::string_view backtrace);
std::string BacktraceOf(nb::handle exception);

// A str as valid UTF-8.
std::string Encode(nb::handle text);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_WRAPPERS_TRACEBACK_H_
