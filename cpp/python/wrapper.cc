#include "wrapper.h"

#include "call.h"
#include "to_python.h"

namespace tvm::ffi::python {

bool Wrapper::Exchange(TVMFFIObject** other) {
  Lock lock;
  uintptr_t held = reinterpret_cast<uintptr_t>(handle());
  if (!__atomic_compare_exchange_n(&word, &held, reinterpret_cast<uintptr_t>(*other), false,
                                   __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)) {
    return false;
  }
  *other = HandleIn(held);
  return true;
}

std::nullptr_t RaiseBadHandle(PyObject* wrapper, int32_t wanted) {
  const char* name = Py_TYPE(wrapper)->tp_name;
  if (Loan loan(wrapper); loan.get() == nullptr) {
    PyErr_Format(PyExc_ValueError,
                 "This `%s` is empty: it was never initialised, or was moved from", name);
  } else {
    PyErr_Format(PyExc_TypeError, "Expected `%s`, but this `%s` holds `%s`",
                 impl::TypeKey(wanted).data(), name, impl::TypeKey(loan.get()->type_index).data());
  }
  return nullptr;
}

namespace {

std::nullptr_t RaiseInUse(PyObject* wrapper) {
  PyErr_Format(PyExc_RuntimeError, "This `%s` cannot change its handle while a call is using it",
               Py_TYPE(wrapper)->tp_name);
  return nullptr;
}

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

PyObject* SameAs(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
  Py_ssize_t named = keywords == nullptr ? 0 : PyTuple_GET_SIZE(keywords);
  if (count + named != 1 ||
      (named == 1 && PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(keywords, 0), "other"))) {
    return PyErr_Format(PyExc_TypeError, "Expected the one argument `other`");
  }
  return PyBool_FromLong(Same(self, args[0]));
}

PyObject* Address(PyObject* self, void*) { return PyLong_FromVoidPtr(AsWrapper(self)->handle()); }

PyObject* MoveHandleFrom(PyObject* self, PyObject* other) {
  if (!IsWrapper(other)) {
    return PyErr_Format(PyExc_TypeError, "Expected an object, not `%s`", Py_TYPE(other)->tp_name);
  }
  if (AsWrapper(self)->lent()) return RaiseInUse(self);
  TVMFFIObject* moved = nullptr;
  if (!AsWrapper(other)->Exchange(&moved)) return RaiseInUse(other);
  return SetHandle(self, moved) ? Py_NewRef(Py_None) : nullptr;
}

PyObject* InitByConstructor(PyObject* self, PyObject* const* args, Py_ssize_t count) {
  if (count == 0 || !PyObject_TypeCheck(args[0], function_type)) {
    return PyErr_Format(PyExc_TypeError, "The first argument must be a `Function`");
  }
  TVMFFIObject* made = CallForObject(args[0], args + 1, count - 1);
  return made != nullptr && SetHandle(self, made) ? Py_NewRef(Py_None) : nullptr;
}

PyObject* PythonObject(PyObject* self, PyObject*) {
  Loan loan(self);
  if (!loan.holds(kTVMFFIOpaquePyObject)) return RaiseBadHandle(self, kTVMFFIOpaquePyObject);
  return ToPython(impl::ObjectValue(loan.get()));
}

PyMethodDef wrapper_methods[] = {
    {"same_as", AsMethod(SameAs), METH_FASTCALL | METH_KEYWORDS,
     "same_as($self, other)\n--\n\nWhether both refer to one native object."},
    {"is_", AsMethod(SameAs), METH_FASTCALL | METH_KEYWORDS,
     "is_($self, other)\n--\n\nWhether both refer to one native object."},
    {"__chandle__", AsMethod(Address), METH_NOARGS,
     "__chandle__($self)\n--\n\nThe address of the native object, or 0."},
    {"__move_handle_from__", MoveHandleFrom, METH_O,
     "__move_handle_from__($self, other, /)\n--\n\nTake the reference of `other`, emptying it."},
    {"__init_handle_by_constructor__", AsMethod(InitByConstructor), METH_FASTCALL,
     "__init_handle_by_constructor__($self, fconstructor, /, *args)\n--\n\n"
     "Become the object that `fconstructor(*args)` returns."},
    {}};
PyGetSetDef wrapper_properties[] = {
    {"id_", Address, nullptr, "The address of the native object, or 0.", nullptr}, {}};
PyMethodDef opaque_methods[] = {
    {"pyobject", PythonObject, METH_NOARGS, "pyobject($self)\n--\n\nThe object that is held."}, {}};

}  // namespace

bool SetHandle(PyObject* wrapper, TVMFFIObject* owned) {
  bool done = AsWrapper(wrapper)->Exchange(&owned);
  if (owned != nullptr) impl::Release(owned);
  if (!done) RaiseInUse(wrapper);
  return done;
}

PyObject* NewEmptyWrapper(PyTypeObject* cls, PyObject*, PyObject*) {
  if (!PyType_HasFeature(cls, Py_TPFLAGS_IS_ABSTRACT)) return cls->tp_alloc(cls, 0);
  Ref nothing(PyTuple_New(0));
  return PyBaseObject_Type.tp_new(cls, nothing.get(), nullptr);  // names the abstract methods
}

void DeallocWrapper(PyObject* self) {
  // A bound class may use this slot directly and gain a __del__ later.
  if (UNLIKELY(Py_TYPE(self)->tp_finalize != nullptr) &&
      Py_TYPE(self)->tp_dealloc == DeallocWrapper && PyObject_CallFinalizerFromDealloc(self) < 0) {
    return;
  }
  PyTypeObject* cls = Py_TYPE(self);
  if (PyType_IS_GC(cls)) PyObject_GC_UnTrack(self);
  TVMFFIObject* handle = AsWrapper(self)->handle();
  if (spare_wrappers.count < SpareWrappers::kMost && IsBare(cls)) {
    spare_wrappers.items[spare_wrappers.count++] = self;
  } else {
    cls->tp_free(self);
  }
  if (handle != nullptr) Drop(handle);
  Py_DECREF(cls);
}

int ClearWrapper(PyObject* self) {
  TVMFFIObject* handle = nullptr;
  if (AsWrapper(self)->Exchange(&handle) && handle != nullptr) impl::Release(handle);
  return 0;
}

bool InitWrappers(PyObject* module) {
  wrapper_type =
      AddClass(module, "tvm_ffi.core.CObject", sizeof(Wrapper), Py_TPFLAGS_BASETYPE, nullptr,
               {{Py_tp_doc, "Owns one reference to a native object, or none."},
                {Py_tp_new, NewEmptyWrapper},
                {Py_tp_dealloc, DeallocWrapper},
                {Py_tp_traverse, TraverseWrapper},
                {Py_tp_clear, ClearWrapper},
                {Py_tp_hash, Hash},
                {Py_tp_richcompare, Compare},
                {Py_tp_methods, wrapper_methods},
                {Py_tp_getset, wrapper_properties}});
  if (wrapper_type == nullptr) return false;
  constexpr unsigned long kFlags = Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC;
  container_type =
      AddClass(module, "tvm_ffi.core.CContainerBase", sizeof(Container), kFlags, wrapper_type,
               {{Py_tp_doc, "The base of Array, List, Map and Dict."},
                {Py_tp_dealloc, DeallocWrapper},
                {Py_tp_traverse, TraverseWrapper},
                {Py_tp_clear, ClearWrapper}});
  if (container_type == nullptr) return false;
  opaque_type =
      AddClass(module, "tvm_ffi.core.OpaquePyObject", sizeof(Wrapper), kFlags, wrapper_type,
               {{Py_tp_doc, "A Python object that native code can hold but not read."},
                {Py_tp_dealloc, DeallocWrapper},
                {Py_tp_traverse, TraverseWrapper},
                {Py_tp_clear, ClearWrapper},
                {Py_tp_methods, opaque_methods}});
  return opaque_type != nullptr;
}

}  // namespace tvm::ffi::python
