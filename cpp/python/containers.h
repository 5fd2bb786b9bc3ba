// The hot half of Array, List, Map and Dict; `container.py` has the rest.
//
// Any conversion or release can run Python code that changes the container. So an operation
// converts its arguments first, reads the layout afterwards, and releases what it removed last.
#ifndef TVM_FFI_PYTHON_CONTAINERS_H_
#define TVM_FFI_PYTHON_CONTAINERS_H_

#include "wrapper.h"

namespace tvm::ffi::python {

inline const DLPackExchangeAPI* ExchangeOf(PyObject* container) {
  return reinterpret_cast<Container*>(container)->exchange;
}

// The start of every iterator. It holds the wrapper, so that the collector can follow it.
struct Iterator {
  PyObject ob_base;
  PyObject* container;  // null once exhausted
};

inline int TraverseIterator(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(reinterpret_cast<Iterator*>(self)->container);
  return 0;
}

inline void DeallocIterator(PyObject* self) {
  PyTypeObject* cls = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  Py_CLEAR(reinterpret_cast<Iterator*>(self)->container);
  cls->tp_free(self);
  Py_DECREF(cls);
}

inline PyTypeObject* AddIteratorClass(PyObject* module, const char* name, size_t size,
                                      iternextfunc next) {
  return AddClass(module, name, size,
                  Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE,
                  nullptr,
                  {{Py_tp_iter, PyObject_SelfIter},
                   {Py_tp_iternext, next},
                   {Py_tp_traverse, TraverseIterator},
                   {Py_tp_dealloc, DeallocIterator}});
}

bool InitSequences(PyObject* module);
bool InitMappings(PyObject* module);

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CONTAINERS_H_
