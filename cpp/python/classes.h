// The Python class that objects of each native type arrive as.
#ifndef TVM_FFI_PYTHON_CLASSES_H_
#define TVM_FFI_PYTHON_CLASSES_H_

#include "wrapper.h"

namespace tvm::ffi::python {

// Read without a lock: a table that is outgrown, and a class that is replaced, are never freed.
struct ClassTable {
  struct Entry {
    PyTypeObject* cls;        // null if unbound
    PyTypeObject* wrapper;    // the same, if that class derives from CObject
    PyTypeObject* untracked;  // the same, if NewUntrackedWrapper applies
  };
  uint32_t size;
  Entry* entries;
};
inline ClassTable no_classes{0, nullptr};
inline ClassTable* class_table = &no_classes;

HOT ClassTable::Entry BoundClass(int32_t type_index) {
  const ClassTable* table = __atomic_load_n(&class_table, __ATOMIC_ACQUIRE);
  if (UNLIKELY(static_cast<uint32_t>(type_index) >= table->size)) return {};
  const ClassTable::Entry& entry = table->entries[type_index];
  if (kHasGil) return entry;
  return {__atomic_load_n(&entry.cls, __ATOMIC_ACQUIRE),
          __atomic_load_n(&entry.wrapper, __ATOMIC_ACQUIRE),
          __atomic_load_n(&entry.untracked, __ATOMIC_ACQUIRE)};
}

// `cls` may be null. Throws std::bad_alloc.
void BindClass(int32_t type_index, PyTypeObject* cls);

// The bound class, after having one made if there is none. It is borrowed.
PyTypeObject* ClassOf(int32_t type_index);

// Both consume the reference. The class need not be a wrapper: see PyNativeObject.
PyObject* WrapSlowly(TVMFFIObject* owned);

HOT PyObject* Wrap(TVMFFIObject* owned) {
  PyTypeObject* cls = BoundClass(owned->type_index).untracked;
  return LIKELY(cls != nullptr) ? NewUntrackedWrapper(cls, owned) : WrapSlowly(owned);
}

}  // namespace tvm::ffi::python

#endif  // TVM_FFI_PYTHON_CLASSES_H_
