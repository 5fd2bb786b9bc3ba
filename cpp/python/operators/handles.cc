// What the operators of torch need of objects and functions, and Python cannot give.
#include "calls/plan.h"
#include "conversion/to_python.h"

namespace tvm::ffi::python {
namespace {

// It also keeps the object's address from being used again.
using Weak = WeakObjectPtr<Object>;

void Watch(Weak* self, nb::handle object) {
  if (!IsWrapper(object)) Throw(PyExc_TypeError, "Expected a native object");
  new (self) Weak(impl::Share(ShareHandle(object).raw().v_obj));
}

nb::object Lock(const Weak& self) {
  ObjectPtr<Object> strong = self.lock();
  return strong ? ToPython(impl::ObjectValue(impl::Header(strong.get()))) : nb::none();
}

// Another wrapper of the same function, with a copy of its attributes.
nb::object Twin(nb::handle function) {
  Any held = RequireObject(function, kTVMFFIFunction);
  impl::Retain(held.raw());
  nb::object twin = NewWrapper(Py_TYPE(function.ptr()), held.raw().v_obj);
  FunctionObject &from = *AsFunction(function), &to = *AsFunction(twin);
  to.vectorcall = LoadShared(from.vectorcall);
  to.gil = LoadShared(from.gil);
  to.typed = from.typed, to.planned = from.planned, to.builtin = from.builtin;
  twin.attr("__dict__").attr("update")(function.attr("__dict__"));
  return twin;
}

nb::object InstanceMethod(nb::handle function) {
  return Steal(PyInstanceMethod_New(function.ptr()));
}

}  // namespace

void BindHandles(nb::module_& module) {
  nb::class_<Weak>(module, "_Weak").def("__init__", Watch, "object"_a).def("__call__", Lock);
  module.def("_twin", Twin, "function"_a);
  module.def("_instance_method", InstanceMethod, "function"_a);
}

}  // namespace tvm::ffi::python
