// What the iterators of sequences and mappings share.
#ifndef TVM_FFI_PYTHON_CONTAINERS_ITERATOR_H_
#define TVM_FFI_PYTHON_CONTAINERS_ITERATOR_H_

#include "interpreter/state.h"
#include "wrappers/slots.h"

namespace tvm::ffi::python {

// The start of every iterator. It holds the wrapper, so that the collector can follow it.
struct Iterator {
  PyObject ob_base;
  PyObject* container;
  bool exhausted;
  TVMFFIAny last_key;  // of a Dict at the start; owned, so that no other key gets its address
};

template <typename Derived>
Derived& AsIterator(nb::handle object) {
  return *reinterpret_cast<Derived*>(object.ptr());
}

inline nb::object NewIterator(PyTypeObject* cls, PyObject* container) {
  nb::object made = Steal(cls->tp_alloc(cls, 0));
  AsIterator<Iterator>(made).container = Py_NewRef(container);
  return made;
}

inline void ClearIterator(Iterator& iterator) {
  impl::Release(std::exchange(iterator.last_key, {}));
  Py_CLEAR(iterator.container);
}

// Ends an iteration. Without a GIL another thread may be reading `container`, which then stays.
inline nb::object Exhaust(Iterator& iterator) {
  StoreShared(iterator.exhausted, true);
  if (kHasGil) ClearIterator(iterator);
  return {};
}

inline int TraverseIterator(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(AsIterator<Iterator>(self).container);
  return 0;
}

inline void DeallocIterator(PyObject* self) {
  PyTypeObject* cls = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  ClearIterator(AsIterator<Iterator>(self));
  cls->tp_free(self);
  Py_DECREF(cls);
}

inline PyTypeObject* AddIteratorClass(const char* name, size_t size, iternextfunc next) {
  return AddClass(name, size,
                  Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE,
                  nullptr,
                  {{Py_tp_iter, PyObject_SelfIter},
                   {Py_tp_iternext, next},
                   {Py_tp_traverse, TraverseIterator},
                   {Py_tp_dealloc, DeallocIterator}});
}

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CONTAINERS_ITERATOR_H_
