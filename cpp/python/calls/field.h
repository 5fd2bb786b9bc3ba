// Reads and writes reflected fields: FieldGetter, FieldSetter and the property made of them.
#ifndef TVM_FFI_PYTHON_CALLS_FIELD_H_
#define TVM_FFI_PYTHON_CALLS_FIELD_H_

#include "interpreter/api.h"

namespace tvm::ffi::python {

// `owner` is the type that declares the field.
nb::object NewFieldGetter(int32_t owner, const TVMFFIFieldInfo& field);
nb::object NewFieldSetter(int32_t owner, const TVMFFIFieldInfo& field);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CALLS_FIELD_H_
