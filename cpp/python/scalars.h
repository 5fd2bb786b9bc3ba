// Device and DataType: eight bytes of value each. Their methods are written in Python.
#ifndef TVM_FFI_PYTHON_SCALARS_H_
#define TVM_FFI_PYTHON_SCALARS_H_

#include "interpreter.h"

namespace tvm::ffi::python {

struct DeviceObject {
  PyObject ob_base;
  DLDevice device;
};

struct DataTypeObject {
  PyObject ob_base;
  DLDataType dtype;
};

inline PyTypeObject *device_type, *data_type_type;

// An instance of the class given to `core._set_class_device`.
PyObject* DeviceToPython(DLDevice device);
// A `tvm_ffi.dtype`.
PyObject* DTypeToPython(DLDataType dtype);

bool InitScalars(PyObject* module);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_SCALARS_H_
