#include "calls/keywords.h"

namespace tvm::ffi::python {

bool Keywords::Arrange(PyObject* const* args, size_t count, PyObject* keywords) {
  PyObject** slots = slots_.data();
  size_t size = plan_.positional;
  for (size_t i = 0; i < size; ++i) slots[i] = i < count ? args[i] : nullptr;
  count_ = count;
  for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(keywords); ++k) {
    size_t at = plan_.IndexOf(PyTuple_GET_ITEM(keywords, k));
    if (at >= size || slots[at] != nullptr) return false;
    slots[at] = args[count + k];
    if (at >= count_) count_ = at + 1;
  }
  for (size_t i = count; i < size; ++i) {
    if (slots[i] == nullptr && (slots[i] = plan_.defaults[i]) == Py_Ellipsis) return false;
  }
  args_ = slots;
  return true;
}

void Keywords::Refuse(PyObject* function, size_t count, PyObject* keywords) {
  nb::object name = nb::getattr(function, "__qualname__");
  auto fail = [&](const char* format, PyObject* parameter) {
    Throw(PyExc_TypeError, format, name.ptr(), parameter);
  };
  for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(keywords); ++k) {
    PyObject* keyword = PyTuple_GET_ITEM(keywords, k);
    size_t at = plan_.IndexOf(keyword);
    if (at >= plan_.positional) fail("%S() got an unexpected keyword argument %R", keyword);
    if (at < count) fail("%S() got multiple values for argument %R", keyword);
  }
  for (size_t i = count; i < plan_.positional; ++i) {
    if (plan_.defaults[i] == Py_Ellipsis && PySequence_Contains(keywords, plan_.names[i]) == 0) {
      fail("%S() missing required argument: %R", plan_.names[i]);
    }
  }
  Throw(PyExc_TypeError, "%S() takes fewer arguments than were given", name.ptr());
}

}  // namespace tvm::ffi::python
