#include "shape.h"

#include <tvm/ffi/impl/lifetime.h>

#include "hooks.h"

namespace tvm::ffi::python {
namespace {

// A wrapper of a new native object with the tuple's extents.
PyObject* Build(PyObject* extents) {
  size_t size = PyTuple_GET_SIZE(extents);
  constexpr size_t kFixed = sizeof(TVMFFIObject) + sizeof(TVMFFIShapeCell);
  auto* native = static_cast<TVMFFIObject*>(std::malloc(kFixed + size * sizeof(int64_t)));
  if (native == nullptr) return PyErr_NoMemory();
  impl::InitHeader(native, kTVMFFIShape, &impl::FreeObject);
  auto* data = reinterpret_cast<int64_t*>(TVMFFIShapeGetCellPtr(native) + 1);
  *TVMFFIShapeGetCellPtr(native) = {data, size};
  for (size_t i = 0; i < size; ++i) {
    data[i] = PyLong_AsLongLong(PyTuple_GET_ITEM(extents, i));
    if (data[i] == -1 && PyErr_Occurred()) return std::free(native), nullptr;
  }
  return NewWrapper(wrapper_type, native);
}

TVMFFIObject* ShareShape(const Ref& wrapper) {
  if (!wrapper || !IsWrapper(wrapper.get())) return nullptr;
  Loan loan(wrapper.get());
  if (!loan.holds(kTVMFFIShape)) return nullptr;
  impl::Retain(loan.get());
  return loan.get();
}

}  // namespace

TVMFFIObject* NativeShape(PyObject* shape) {
  Ref dict(PyObject_GenericGetDict(shape, nullptr));
  if (!dict) return nullptr;
  Lock lock(dict.get());
  if (TVMFFIObject* known = ShareShape(DictItem(dict.get(), names.cached))) return known;
  Ref made(Build(shape));
  if (!made || PyDict_SetItem(dict.get(), names.cached, made.get()) != 0) return nullptr;
  return ShareShape(made);
}

bool RememberNative(PyObject* shape, TVMFFIObject* native) {
  impl::Retain(native);
  Ref wrapper(NewWrapper(wrapper_type, native));
  return wrapper && PyObject_GenericSetAttr(shape, names.cached, wrapper.get()) == 0;
}

}  // namespace tvm::ffi::python
