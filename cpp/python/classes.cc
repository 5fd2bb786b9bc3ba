#include "classes.h"

#include <algorithm>
#include <vector>

#include "hooks.h"

namespace tvm::ffi::python {
namespace {

// A class that adds nothing to its instances can skip CPython's general deallocator.
void ShortenDealloc(PyTypeObject* cls) {
  PyTypeObject* base = cls;
  while (base != wrapper_type && base->tp_dealloc != DeallocWrapper) base = base->tp_base;
  if (cls->tp_basicsize == base->tp_basicsize && cls->tp_dictoffset == 0 &&
      cls->tp_weaklistoffset == 0) {
    cls->tp_dealloc = DeallocWrapper;
  }
}

}  // namespace

void BindClass(int32_t type_index, PyTypeObject* cls) {
  Lock lock;
  if (static_cast<uint32_t>(type_index) >= class_table->size) {
    static auto* outgrown = new std::vector<ClassTable*>;
    outgrown->push_back(class_table);
    uint32_t size = 2 * type_index + 1024;
    auto* larger = new ClassTable{size, new ClassTable::Entry[size]()};
    std::copy_n(class_table->entries, class_table->size, larger->entries);
    __atomic_store_n(&class_table, larger, __ATOMIC_RELEASE);
  }
  PyTypeObject* wrapper = cls != nullptr && PyType_IsSubtype(cls, wrapper_type) ? cls : nullptr;
  if (wrapper != nullptr) ShortenDealloc(wrapper);
  bool untracked = wrapper != nullptr && IsBare(wrapper) && !MayHoldPythonObjects(type_index);
  Py_XINCREF(cls);
  __atomic_store_n(&class_table->entries[type_index].untracked, untracked ? cls : nullptr,
                   __ATOMIC_RELEASE);
  __atomic_store_n(&class_table->entries[type_index].wrapper, wrapper, __ATOMIC_RELEASE);
  __atomic_store_n(&class_table->entries[type_index].cls, cls, __ATOMIC_RELEASE);
}

PyTypeObject* ClassOf(int32_t type_index) {
  if (BoundClass(type_index).cls == nullptr &&
      !Ref(PyObject_CallFunction(hooks.make_class, "i", type_index))) {
    return nullptr;
  }
  PyTypeObject* cls = BoundClass(type_index).cls;
  if (cls == nullptr) PyErr_Format(PyExc_TypeError, "Type %d has no class", type_index);
  return cls;
}

PyObject* WrapSlowly(TVMFFIObject* owned) {
  if (PyTypeObject* known = BoundClass(owned->type_index).wrapper) return NewWrapper(known, owned);
  PyTypeObject* cls = ClassOf(owned->type_index);
  if (cls == nullptr) {
    impl::Release(owned);
    return nullptr;
  }
  if (PyType_IsSubtype(cls, wrapper_type)) return NewWrapper(cls, owned);
  PyTypeObject* root = BoundClass(kTVMFFIObject).wrapper;
  Ref plain(NewWrapper(root != nullptr ? root : wrapper_type, owned));
  if (!plain) return nullptr;
  auto* owner = reinterpret_cast<PyObject*>(cls);
  return PyObject_CallMethodObjArgs(owner, names.from_object, owner, plain.get(), nullptr);
}

}  // namespace tvm::ffi::python
