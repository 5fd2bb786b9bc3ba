#include "calls/keywords.h"

namespace tvm::ffi::python {

PyObject* Keywords::Describe(PyObject* function) {
  nb::object described = nb::getattr(function, state.names.parameters);
  if (!PyTuple_CheckExact(described.ptr())) Throw(PyExc_TypeError, "`_parameters` must be a tuple");
  nb::ft_object_guard lock(function);
  PyObject*& kept = AsFunction(function)->parameters;
  if (kept == nullptr) StoreShared(kept, described.release().ptr());
  return kept;
}

HOT size_t Keywords::IndexOf(PyObject* keyword) const {
  PyObject** known = &PyTuple_GET_ITEM(parameters_, 0);
  for (size_t i = 0; i < size_; ++i) {
    if (known[i] == keyword) return i;
  }
  for (size_t i = 0; i < size_; ++i) {
    if (PyUnicode_Check(known[i]) && PyUnicode_Compare(known[i], keyword) == 0) return i;
  }
  return size_;
}

bool Keywords::Arrange(PyObject* const* args, size_t count, PyObject* keywords) {
  PyObject** slots = slots_.data();
  for (size_t i = 0; i < size_; ++i) slots[i] = i < count ? args[i] : nullptr;
  count_ = count;
  for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(keywords); ++k) {
    size_t at = IndexOf(PyTuple_GET_ITEM(keywords, k));
    if (at == size_ || slots[at] != nullptr) return false;
    slots[at] = args[count + k];
    if (at >= count_) count_ = at + 1;
  }
  for (size_t i = count; i < size_; ++i) {
    if (slots[i] != nullptr) continue;
    slots[i] = PyTuple_GET_ITEM(parameters_, size_ + i);
    if (slots[i] == Py_Ellipsis) return false;
  }
  args_ = slots;
  return true;
}

void Keywords::Refuse(size_t count, PyObject* keywords) {
  nb::object name = nb::getattr(function_, "__qualname__");
  auto fail = [&](const char* format, PyObject* parameter) {
    Throw(PyExc_TypeError, format, name.ptr(), parameter);
  };
  for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(keywords); ++k) {
    PyObject* keyword = PyTuple_GET_ITEM(keywords, k);
    size_t at = IndexOf(keyword);
    if (at == size_) fail("%S() got an unexpected keyword argument %R", keyword);
    if (at < count) fail("%S() got multiple values for argument %R", keyword);
  }
  for (size_t i = count; i < size_; ++i) {
    PyObject* parameter = PyTuple_GET_ITEM(parameters_, i);
    if (PyTuple_GET_ITEM(parameters_, size_ + i) == Py_Ellipsis &&
        PySequence_Contains(keywords, parameter) == 0) {
      fail("%S() missing required argument: %R", parameter);
    }
  }
  Throw(PyExc_TypeError, "%S() takes fewer arguments than were given", name.ptr());
}

}  // namespace tvm::ffi::python
