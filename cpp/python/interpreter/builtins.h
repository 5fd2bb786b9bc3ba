// Reads and makes Python's built-in objects, the same way in each version of CPython.
#ifndef TVM_FFI_PYTHON_INTERPRETER_BUILTINS_H_
#define TVM_FFI_PYTHON_INTERPRETER_BUILTINS_H_

#include "interpreter/api.h"

namespace tvm::ffi::python {

// An attribute of a class as its instances find it, or null.
inline nb::object LookUp(PyTypeObject* type, nb::handle name) {
#if PY_VERSION_HEX >= 0x030D0000
  return nb::steal(_PyType_LookupRef(type, name.ptr()));
#else
  return nb::borrow(_PyType_Lookup(type, name.ptr()));
#endif
}

// An item of a dict, or null.
inline nb::object DictItem(nb::handle dict, nb::handle key) {
  nb::ft_object_guard lock(dict);
  PyObject* item = PyDict_GetItemWithError(dict.ptr(), key.ptr());
  Check(item != nullptr || !PyErr_Occurred());
  return nb::borrow(item);
}

// Lets threads use an object without all writing to its reference count. Without a GIL, only the
// collector frees it from then on.
inline void ShareAmongThreads([[maybe_unused]] nb::handle object) {
#if PY_VERSION_HEX >= 0x030E0000
  PyUnstable_Object_EnableDeferredRefcount(object.ptr());
#endif
}

// A value must be UTF-8. A name or a message is shown whatever it holds.
inline nb::object Decode(std::string_view text) {
  return Steal(PyUnicode_DecodeUTF8(text.data(), text.size(), nullptr));
}
inline nb::object Name(std::string_view text) {
  return Steal(PyUnicode_DecodeUTF8(text.data(), text.size(), "backslashreplace"));
}
inline nb::object Name(const TVMFFIByteArray& text) { return Name(impl::View(text)); }

inline nb::object BytesOf(std::string_view content) {
  return Steal(PyBytes_FromStringAndSize(content.data(), content.size()));
}

inline nb::object TupleOf(PyObject* const* args, size_t count) {
  nb::object tuple = Steal(PyTuple_New(count));
  for (size_t i = 0; i < count; ++i) PyTuple_SET_ITEM(tuple.ptr(), i, Py_NewRef(args[i]));
  return tuple;
}

inline nb::object TupleOfInts(const int64_t* numbers, size_t count) {
  nb::object tuple = Steal(PyTuple_New(count));
  for (size_t i = 0; i < count; ++i) {
    PyTuple_SET_ITEM(tuple.ptr(), i, Steal(PyLong_FromLongLong(numbers[i])).release().ptr());
  }
  return tuple;
}

// Reads an int of one digit without a call.
HOT bool ReadSmallInt(PyObject* exact_int, int64_t* out) {
  auto* number = reinterpret_cast<PyLongObject*>(exact_int);
#if PY_VERSION_HEX >= 0x030C0000
  if (!PyUnstable_Long_IsCompact(number)) return false;
  *out = PyUnstable_Long_CompactValue(number);
#else
  Py_ssize_t sign = Py_SIZE(number);
  if (static_cast<size_t>(sign + 1) > 2) return false;
  *out = sign == 0 ? 0 : sign * static_cast<int64_t>(number->ob_digit[0]);
#endif
  return true;
}

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_INTERPRETER_BUILTINS_H_
