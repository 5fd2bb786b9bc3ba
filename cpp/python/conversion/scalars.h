// Device and DataType: eight bytes of value each. Their methods are written in Python.
#ifndef TVM_FFI_PYTHON_CONVERSION_SCALARS_H_
#define TVM_FFI_PYTHON_CONVERSION_SCALARS_H_

#include "interpreter/api.h"

namespace tvm::ffi::python {

// They are no nanobind classes, because clients give Device mixins and metaclasses of their own,
// and because a call reads their values directly.
struct DeviceObject {
  PyObject ob_base;
  DLDevice device;
};

struct DataTypeObject {
  PyObject ob_base;
  DLDataType dtype;
};

// An instance of the class given to `core._set_class_device`.
nb::object DeviceToPython(DLDevice device);
// A `tvm_ffi.dtype`.
nb::object DTypeToPython(DLDataType dtype);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CONVERSION_SCALARS_H_
