// Converts Python values to native ones.
#ifndef TVM_FFI_PYTHON_TO_NATIVE_H_
#define TVM_FFI_PYTHON_TO_NATIVE_H_

#include "kinds.h"
#include "text.h"
#include "wrapper.h"

namespace tvm::ffi::python {

// Converts the values of one call, and notes what the tensors among them ask of that call.
class Converter {
 public:
  Converter() {}
  Converter(const Converter&) = delete;
  ~Converter() {
    if (UNLIKELY(seen_ != nullptr)) Forget();
  }

  // `*out` becomes an owned value, or is left alone on failure.
  HOT bool Convert(PyObject* value, TVMFFIAny* out) {
    if (ConvertPlain(value, out)) return true;
    if (PyUnicode_CheckExact(value)) return ConvertStr(value, out);
    return Convert(value, ConversionOf(Py_TYPE(value)), out);
  }
  bool Convert(PyObject* value, Conversion how, TVMFFIAny* out);

  // Handles the values that need no allocation. False means only that `value` is none of them.
  static HOT bool ConvertPlain(PyObject* value, TVMFFIAny* out) {
    PyTypeObject* cls = Py_TYPE(value);
    if (int64_t number; cls == &PyLong_Type && LIKELY(ReadSmallInt(value, &number))) {
      *out = impl::MakeValue(kTVMFFIInt, number);
    } else if (cls == &PyFloat_Type) {
      *out = impl::MakeValue(kTVMFFIFloat);
      out->v_float64 = PyFloat_AS_DOUBLE(value);
    } else if (value == Py_None) {
      *out = impl::MakeValue(kTVMFFINone);
    } else if (cls == &PyBool_Type) {
      *out = impl::MakeValue(kTVMFFIBool, value == Py_True);
    } else {
      return false;
    }
    return true;
  }

  // An Array or List from a list or tuple, and a Map or Dict from a dict.
  bool ConvertItems(PyObject* items, int32_t type_index, TVMFFIAny* out);
  bool ConvertEntries(PyObject* dict, int32_t type_index, TVMFFIAny* out);

  // For a container whose tensors came from a library with an exchange table.
  bool NoteContainer(const DLPackExchangeAPI* table, TVMFFIObject* container);

  // The table of the first argument that has one: it allocates and converts the results.
  const DLPackExchangeAPI* exchange = nullptr;
  // The stream of the first argument that is not on the CPU, if `has_stream`.
  bool has_stream = false;
  DLDevice device;
  void* stream;

 private:
  struct Seen;

  bool ConvertNested(PyObject* value, bool is_dict, TVMFFIAny* out);
  bool ConvertAdapted(PyObject* value, PyObject* adapter, TVMFFIAny* out);
  bool NoteTensor(TVMFFIObject* owned, const DLPackExchangeAPI* table, TVMFFIAny* out);
  bool ConvertDLPack(PyObject* value, TVMFFIAny* out);
  bool NoteStream(const DLPackExchangeAPI* table, DLDevice where);
  void Forget();

  int depth_ = 0;
  Seen* seen_ = nullptr;
};

// An owned value for a scope.
struct Owned {
  Owned() {}
  Owned(const Owned&) = delete;
  ~Owned() {
    if (impl::HoldsObject(value)) Drop(value.v_obj);
  }
  HOT bool Convert(PyObject* object) { return Converter().Convert(object, &value); }
  TVMFFIAny release() { return std::exchange(value, {}); }

  TVMFFIAny value{};
};

// The wrapper inside an ObjectRValueRef.
Ref MovedWrapper(PyObject* reference);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_TO_NATIVE_H_
