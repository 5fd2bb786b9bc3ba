// The classes and the policy that the Python half of the package hands over while it is imported.
#ifndef TVM_FFI_PYTHON_HOOKS_H_
#define TVM_FFI_PYTHON_HOOKS_H_

#include "interpreter.h"

namespace tvm::ffi::python {

// Each is None until `core._complete` sets it, and is never released.
struct Hooks {
  PyObject *string_class, *bytes_class, *shape_class, *device_class;
  PyObject* keyword_marker;
  PyObject* classify;      // (class) -> the route that its instances take
  PyObject* make_class;    // (type index) binds a class to that type
  PyObject* make_dtype;    // (code, bits, lanes) -> dtype
  PyObject* make_pointer;  // (address) -> c_void_p
  PyObject* make_capsule;  // (tensor of any library) -> DLPack capsule
  PyObject* find_stream;   // (tensor of any library) -> the address of its stream, or None
};
inline Hooks hooks;

// Interned attribute names.
struct Names {
  PyObject *init, *init_base, *parameters, *origin, *dtype, *obj, *value, *error, *from_object,
      *cached;
};
inline Names names;

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_HOOKS_H_
