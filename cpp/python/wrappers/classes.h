// The Python class that the objects of each native type get.
#ifndef TVM_FFI_PYTHON_WRAPPERS_CLASSES_H_
#define TVM_FFI_PYTHON_WRAPPERS_CLASSES_H_

#include "wrappers/wrapper.h"

namespace tvm::ffi::python {

// `cls` may be null.
void BindClass(int32_t type_index, PyTypeObject* cls);

// The index of a type given by key or index. Throws KeyError if there is no such type.
int32_t TypeIndexOf(nb::handle key_or_index);

inline PyTypeObject* AsClass(nb::handle cls) {
  if (!cls.is_type()) Throw(PyExc_TypeError, "Expected a class, not %R", cls.ptr());
  return reinterpret_cast<PyTypeObject*>(cls.ptr());
}

// Both consume the reference. The class need not be a wrapper: see PyNativeObject.
nb::object WrapSlowly(TVMFFIObject* owned);

HOT nb::object Wrap(TVMFFIObject* owned) {
  PyTypeObject* cls = ClassBoundTo(owned->type_index).untracked;
  return LIKELY(cls != nullptr) ? NewUntrackedWrapper(cls, owned) : WrapSlowly(owned);
}

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_WRAPPERS_CLASSES_H_
