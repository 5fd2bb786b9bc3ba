#include "conversion/shape.h"

#include <tvm/ffi/impl/lifetime.h>

#include "interpreter/builtins.h"
#include "wrappers/wrapper.h"

namespace tvm::ffi::python {
namespace {

// A wrapper of a new native object with the tuple's extents.
nb::object Build(PyObject* extents) {
  size_t size = PyTuple_GET_SIZE(extents);
  constexpr size_t kFixed = sizeof(TVMFFIObject) + sizeof(TVMFFIShapeCell);
  auto* native = static_cast<TVMFFIObject*>(impl::Allocate(kFixed + size * sizeof(int64_t)));
  impl::InitHeader(native, kTVMFFIShape, &impl::FreeObject);
  auto* data = reinterpret_cast<int64_t*>(TVMFFIShapeGetCellPtr(native) + 1);
  *TVMFFIShapeGetCellPtr(native) = {data, size};
  nb::object wrapper = NewWrapper(state.types.wrapper, native);
  for (size_t i = 0; i < size; ++i) {
    data[i] = PyLong_AsLongLong(PyTuple_GET_ITEM(extents, i));
    Check(data[i] != -1 || !PyErr_Occurred());
  }
  return wrapper;
}

}  // namespace

Any NativeShape(PyObject* shape) {
  nb::object dict = Steal(PyObject_GenericGetDict(shape, nullptr));
  nb::ft_object_guard lock(shape);
  if (nb::object known = DictItem(dict, state.names.cached); known && IsWrapper(known)) {
    if (Loan loan(known); loan.holds(kTVMFFIShape)) return ShareHandle(known);
  }
  nb::object made = Build(shape);
  dict[state.names.cached] = made;
  return ShareHandle(made);
}

void RememberNative(nb::handle shape, TVMFFIObject* native) {
  impl::Retain(native);
  nb::object wrapper = NewWrapper(state.types.wrapper, native);
  Check(PyObject_GenericSetAttr(shape.ptr(), state.names.cached.ptr(), wrapper.ptr()) == 0);
}

}  // namespace tvm::ffi::python
