#include "interpreter/api.h"

#include <cstdarg>

namespace tvm::ffi::python {

void ThrowPending() {
  if (!PyErr_Occurred()) PyErr_SetString(PyExc_RuntimeError, "A library failed but set no error");
  throw nb::python_error();
}

void Throw(PyObject* cls, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  PyErr_FormatV(cls, format, arguments);
  va_end(arguments);
  ThrowPending();
}

void ClearUnlessInterrupt() {
  Check(!PyErr_Occurred() || PyErr_ExceptionMatches(PyExc_Exception));
  PyErr_Clear();
}

nb::object TakeException() noexcept {
  PyObject *type, *value, *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  if (traceback != nullptr) PyException_SetTraceback(value, traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  return nb::steal(value);
}

void RestoreException(nb::object exception) noexcept {
  PyObject* value = exception.release().ptr();
  PyErr_Restore(Py_NewRef(Py_TYPE(value)), value, PyException_GetTraceback(value));
}

}  // namespace tvm::ffi::python
