// Converts Python values to native ones.
#ifndef TVM_FFI_PYTHON_CONVERSION_TO_NATIVE_H_
#define TVM_FFI_PYTHON_CONVERSION_TO_NATIVE_H_

#include "conversion/kinds.h"
#include "conversion/text.h"
#include "interpreter/builtins.h"
#include "wrappers/wrapper.h"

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
  HOT void Convert(PyObject* value, TVMFFIAny* out) {
    if (ConvertPlain(value, out)) return;
    if (PyUnicode_CheckExact(value)) return ConvertStr(value, out);
    Convert(value, ConversionOf(Py_TYPE(value)), out);
  }
  void Convert(PyObject* value, Conversion how, TVMFFIAny* out);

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
  Any ConvertItems(PyObject* items, int32_t type_index);
  Any ConvertEntries(PyObject* dict, int32_t type_index);

  // The table of the first argument that has one: it allocates and converts the results.
  const DLPackExchangeAPI* exchange = nullptr;
  // The stream of the first argument that is not on the CPU, if `has_stream`.
  bool has_stream = false;
  DLDevice device;
  void* stream;

 private:
  struct Seen;

  Any ConvertContainer(PyObject* wrapper);
  Any ConvertNested(PyObject* value, bool is_dict);
  void ConvertAdapted(PyObject* value, PyObject* adapter, TVMFFIAny* out);
  Any NoteProducer(TVMFFIObject* owned, PyObject* producer);
  Any NoteTensor(TVMFFIObject* owned, const DLPackExchangeAPI* table);
  void NoteStream(const DLPackExchangeAPI* table, DLDevice where);
  void UseStream(DLDevice where, void* chosen);
  nb::object CapsuleOf(nb::handle producer) const;
  void Forget();

  int depth_ = 0;
  Seen* seen_ = nullptr;
};

// A value on its own, outside any call.
HOT Any ToNative(nb::handle value) {
  Any native;
  Converter().Convert(value.ptr(), native.slot());
  return native;
}

// The wrapper inside an ObjectRValueRef.
nb::object MovedWrapper(PyObject* reference);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CONVERSION_TO_NATIVE_H_
