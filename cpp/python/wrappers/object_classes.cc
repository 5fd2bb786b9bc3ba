// The classes CObject, CContainerBase, OpaquePyObject and Error.
#include "wrappers/classes.h"
#include "wrappers/cycles.h"
#include "wrappers/holder.h"
#include "wrappers/slots.h"

namespace tvm::ffi::python {
namespace {

Py_hash_t Hash(PyObject* self) { return reinterpret_cast<Py_hash_t>(AsWrapper(self)->handle()); }

bool Same(PyObject* self, PyObject* other) {
  return IsWrapper(other) && AsWrapper(self)->handle() == AsWrapper(other)->handle();
}

PyObject* Compare(PyObject* self, PyObject* other, int op) {
  if (op != Py_EQ && op != Py_NE) Py_RETURN_NOTIMPLEMENTED;
  if (op == Py_EQ) return PyBool_FromLong(Same(self, other));
  // As on `object`, != follows a subclass's __eq__.
  return PyBaseObject_Type.tp_richcompare(self, other, op);
}

nb::object SameAs(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
  return nb::bool_(Same(self, SoleArgument(args, count, keywords, "other")));
}

nb::object Address(PyObject* self, void*) {
  return Steal(PyLong_FromVoidPtr(AsWrapper(self)->handle()));
}

nb::object MoveHandleFrom(PyObject* self, PyObject* other) {
  if (!IsWrapper(other))
    Throw(PyExc_TypeError, "Expected an object, not `%s`", Py_TYPE(other)->tp_name);
  if (AsWrapper(self)->lent()) ThrowInUse(self);
  TVMFFIObject* moved = nullptr;
  if (!AsWrapper(other)->Exchange(&moved)) ThrowInUse(other);
  SetHandle(self, moved);
  return nb::none();
}

PyMethodDef methods[] = {
    {"same_as", Method<SameAs>(), METH_FASTCALL | METH_KEYWORDS,
     "same_as($self, other)\n--\n\nWhether both refer to one native object."},
    {"is_", Method<SameAs>(), METH_FASTCALL | METH_KEYWORDS,
     "is_($self, other)\n--\n\nWhether both refer to one native object."},
    {"__chandle__", Method<Address>(), METH_NOARGS,
     "__chandle__($self)\n--\n\nThe address of the native object, or 0."},
    {"__move_handle_from__", Method<MoveHandleFrom>(), METH_O,
     "__move_handle_from__($self, other, /)\n--\n\nTake the reference of `other`, emptying it."},
    {}};
PyGetSetDef properties[] = {
    {"id_", Guarded<Address>, nullptr, "The address of the native object, or 0.", nullptr}, {}};

PyTypeObject* AddCollectedClass(const char* name, size_t size, const char* doc) {
  return AddClass(name, size, Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, state.types.wrapper,
                  {{Py_tp_doc, doc},
                   {Py_tp_dealloc, DeallocWrapper},
                   {Py_tp_traverse, TraverseWrapper},
                   {Py_tp_clear, ClearWrapper}});
}

}  // namespace

void BindObjectClasses(nb::module_& module) {
  auto& types = state.types;
  types.wrapper = AddClass("tvm_ffi.core.CObject", sizeof(Wrapper), Py_TPFLAGS_BASETYPE, nullptr,
                           {{Py_tp_doc, "Owns one reference to a native object, or none."},
                            {Py_tp_new, NewEmptyWrapper},
                            {Py_tp_dealloc, DeallocWrapper},
                            {Py_tp_traverse, TraverseWrapper},
                            {Py_tp_clear, ClearWrapper},
                            {Py_tp_hash, Hash},
                            {Py_tp_richcompare, Compare},
                            {Py_tp_methods, methods},
                            {Py_tp_getset, properties}});
  types.container = AddCollectedClass("tvm_ffi.core.CContainerBase", sizeof(Container),
                                      "The base of Array, List, Map and Dict.");
  types.opaque = AddCollectedClass("tvm_ffi.core.OpaquePyObject", sizeof(Wrapper),
                                   "A Python object that native code can hold but not read.");
  types.error = AddCollectedClass("tvm_ffi.core.Error", sizeof(Wrapper),
                                  "An error as a value. `py_error` makes an exception of it.");
  BindClass(kTVMFFIOpaquePyObject, types.opaque);
  BindClass(kTVMFFIError, types.error);
  module.def(
      "_convert_to_opaque_object",
      [](nb::handle object) { return NewWrapper(state.types.opaque, NewOpaque(object.ptr())); },
      "pyobject"_a.none());
}

}  // namespace tvm::ffi::python
