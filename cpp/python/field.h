// Reads and writes reflected fields: FieldGetter, FieldSetter and the property made of them.
#ifndef TVM_FFI_PYTHON_FIELD_H_
#define TVM_FFI_PYTHON_FIELD_H_

#include "interpreter.h"

namespace tvm::ffi::python {

// `owner` is the type that declares the field.
PyObject* NewFieldGetter(int32_t owner, const TVMFFIFieldInfo& field);
PyObject* NewFieldSetter(int32_t owner, const TVMFFIFieldInfo& field);

bool InitFields(PyObject* module);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_FIELD_H_
