#include "wrappers/wrapper.h"

namespace tvm::ffi::python {

bool Wrapper::Exchange(TVMFFIObject** other) noexcept {
  constexpr intptr_t kExchanging = INTPTR_MIN;
  if (kHasGil) return loans == 0 && (std::swap(object, *other), true);
  if (lent_for_good()) {
    // Nothing tells when the calls that use the old object end, so it is never freed.
    *other = __atomic_exchange_n(&object, *other, __ATOMIC_ACQ_REL);
    if (*other != nullptr) impl::Retain(*other);
    return true;
  }
  intptr_t count;
  do {
    count = 0;
  } while (!__atomic_compare_exchange_n(&loans, &count, kExchanging, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED) &&
           count < 0);
  if (count != 0) return false;
  *other = __atomic_exchange_n(&object, *other, __ATOMIC_ACQ_REL);
  __atomic_and_fetch(&loans, ~kExchanging, __ATOMIC_RELEASE);
  return true;
}

void ThrowBadHandle(nb::handle wrapper, int32_t wanted) {
  const char* name = Py_TYPE(wrapper.ptr())->tp_name;
  Loan loan(wrapper);
  if (loan.get() == nullptr) {
    Throw(PyExc_ValueError, "This `%s` is empty: it was never initialised, or was moved from",
          name);
  }
  Throw(PyExc_TypeError, "Expected `%s`, but this `%s` holds `%s`", impl::TypeKey(wanted).data(),
        name, impl::TypeKey(loan.get()->type_index).data());
}

void ThrowInUse(nb::handle wrapper) {
  Throw(PyExc_RuntimeError, "This `%s` cannot change its handle while a call is using it",
        Py_TYPE(wrapper.ptr())->tp_name);
}

Any ShareHandle(nb::handle wrapper) {
  Loan loan(wrapper);
  if (loan.get() == nullptr) ThrowBadHandle(wrapper, kTVMFFIObject);
  impl::Retain(loan.get());
  return Any::Adopt(impl::ObjectValue(loan.get()));
}

Any RequireObject(nb::handle object, int32_t type_index) {
  if (!IsWrapper(object)) {
    Throw(PyExc_TypeError, "Expected `%s`, not `%s`", impl::TypeKey(type_index).data(),
          Py_TYPE(object.ptr())->tp_name);
  }
  Any held = ShareHandle(object);
  if (!impl::Derives(held.type_index(), type_index)) ThrowBadHandle(object, type_index);
  return held;
}

void SetHandle(nb::handle wrapper, TVMFFIObject* owned) {
  bool done = AsWrapper(wrapper)->Exchange(&owned);
  if (owned != nullptr) impl::Release(owned);
  if (!done) ThrowInUse(wrapper);
}

PyObject* NewEmptyWrapper(PyTypeObject* cls, PyObject*, PyObject*) {
  if (!PyType_HasFeature(cls, Py_TPFLAGS_IS_ABSTRACT)) return cls->tp_alloc(cls, 0);
  return PyBaseObject_Type.tp_new(cls, nb::tuple().ptr(), nullptr);  // names the abstract methods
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
  auto& spare = state.spare;
  if (kHasGil && spare.wrapper_count < int{std::size(spare.wrappers)} && IsBare(cls)) {
    spare.wrappers[spare.wrapper_count++] = self;
  } else {
    cls->tp_free(self);
  }
  // A bound class is never freed. Without a GIL, all threads would contend to lower its count.
  bool keep_class = !kHasGil && handle != nullptr && ClassBoundTo(handle->type_index).cls == cls;
  if (handle != nullptr) Drop(handle);
  if (!keep_class) Py_DECREF(cls);
}

int ClearWrapper(PyObject* self) {
  if (AsWrapper(self)->lent_for_good()) return 0;
  TVMFFIObject* handle = nullptr;
  if (AsWrapper(self)->Exchange(&handle) && handle != nullptr) impl::Release(handle);
  return 0;
}

}  // namespace tvm::ffi::python
