// Converts native values to Python ones. Tensors go through `exchange`, if one is given.
#ifndef TVM_FFI_PYTHON_TO_PYTHON_H_
#define TVM_FFI_PYTHON_TO_PYTHON_H_

#include "classes.h"

namespace tvm::ffi::python {

PyObject* AdoptOther(TVMFFIAny owned, const DLPackExchangeAPI* exchange);

// Consumes the value, also on failure.
HOT PyObject* Adopt(const TVMFFIAny& owned, const DLPackExchangeAPI* exchange = nullptr) {
  if (owned.type_index == kTVMFFIInt) return PyLong_FromLong(owned.v_int64);
  if (owned.type_index == kTVMFFINone) return Py_NewRef(Py_None);
  if (owned.type_index >= kTVMFFIStaticObjectEnd) return Wrap(owned.v_obj);
  return AdoptOther(owned, exchange);
}

// The value is retained before any Python code can run, so it may be an item of a container.
HOT PyObject* ToPython(TVMFFIAny borrowed, const DLPackExchangeAPI* exchange = nullptr) {
  impl::Retain(borrowed);
  return Adopt(borrowed, exchange);
}

PyObject* TupleOfInts(const int64_t* numbers, size_t count);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_TO_PYTHON_H_
