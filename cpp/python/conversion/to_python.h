// Converts native values to Python ones. Tensors go through `exchange`, if one is given.
#ifndef TVM_FFI_PYTHON_CONVERSION_TO_PYTHON_H_
#define TVM_FFI_PYTHON_CONVERSION_TO_PYTHON_H_

#include "wrappers/classes.h"

namespace tvm::ffi::python {

nb::object AdoptOther(TVMFFIAny owned, const DLPackExchangeAPI* exchange);

// Consumes the value, also on failure.
HOT nb::object Adopt(const TVMFFIAny& owned, const DLPackExchangeAPI* exchange = nullptr) {
  if (owned.type_index == kTVMFFIInt) return Steal(PyLong_FromLong(owned.v_int64));
  if (owned.type_index == kTVMFFINone) return nb::steal(Py_NewRef(Py_None));
  if (owned.type_index >= kTVMFFIStaticObjectEnd) return Wrap(owned.v_obj);
  return AdoptOther(owned, exchange);
}

// The value is retained before any Python code can run, so it may be an item of a container.
HOT nb::object ToPython(TVMFFIAny borrowed, const DLPackExchangeAPI* exchange = nullptr) {
  impl::Retain(borrowed);
  return Adopt(borrowed, exchange);
}

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CONVERSION_TO_PYTHON_H_
