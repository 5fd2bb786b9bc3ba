#include "wrappers/classes.h"

#include <algorithm>

#include "wrappers/cycles.h"
#include "wrappers/globals.h"

namespace tvm::ffi::python {
namespace {

// A class that adds nothing to its instances can skip CPython's general deallocator.
void ShortenDealloc(PyTypeObject* cls) {
  PyTypeObject* base = cls;
  while (base->tp_dealloc != DeallocWrapper) base = base->tp_base;
  if (cls->tp_basicsize == base->tp_basicsize && cls->tp_dictoffset == 0 &&
      cls->tp_weaklistoffset == 0) {
    cls->tp_dealloc = DeallocWrapper;
  }
}

// Other threads may still be reading the table that this replaces.
void GrowClassTable(uint32_t size) {
  if (state.class_tables == nullptr) state.class_tables = new std::deque<std::vector<BoundClass>>;
  BoundClass* larger = state.class_tables->emplace_back(size).data();
  std::copy_n(state.classes, state.class_count, larger);
  StoreShared(state.classes, larger);
  StoreShared(state.class_count, size);
}

// The bound class, after having one made if there is none.
PyTypeObject* ClassOf(int32_t type_index) {
  if (ClassBoundTo(type_index).cls == nullptr) state.hooks.make_class(type_index);
  PyTypeObject* cls = ClassBoundTo(type_index).cls;
  if (cls == nullptr) Throw(PyExc_TypeError, "Type %d has no class", type_index);
  return cls;
}

__attribute__((noinline)) nb::object WrapUnusual(Any object) {
  PyTypeObject* cls = ClassOf(object.type_index());
  if (PyType_IsSubtype(cls, state.types.wrapper)) return NewWrapper(cls, object.Detach().v_obj);
  PyTypeObject* root = ClassBoundTo(kTVMFFIObject).wrapper;
  nb::object plain =
      NewWrapper(root != nullptr ? root : state.types.wrapper, object.Detach().v_obj);
  return nb::handle(cls).attr(state.names.from_object)(nb::handle(cls), plain);
}

nb::object ClassOrNone(PyTypeObject* cls) { return cls != nullptr ? nb::borrow(cls) : nb::none(); }

}  // namespace

void BindClass(int32_t type_index, PyTypeObject* cls) {
  ProcessLock lock;
  if (static_cast<uint32_t>(type_index) >= state.class_count) GrowClassTable(2 * type_index + 1024);
  bool wrapper = cls != nullptr && PyType_IsSubtype(cls, state.types.wrapper);
  if (wrapper) ShortenDealloc(cls);
  bool untracked = wrapper && IsBare(cls) && !MayHoldPythonObjects(type_index);
  Py_XINCREF(cls);
  BoundClass& entry = state.classes[type_index];
  StoreShared(entry.untracked, untracked ? cls : nullptr);
  StoreShared(entry.wrapper, wrapper ? cls : nullptr);
  StoreShared(entry.cls, cls);
}

int32_t TypeIndexOf(nb::handle key_or_index) {
  int32_t index = -1;
  if (std::string_view key; nb::try_cast(key_or_index, key)) {
    index = FindType(key);
  } else if (!nb::try_cast(key_or_index, index) || TVMFFIGetTypeInfo(index)->type_index != index) {
    index = -1;
  }
  if (index >= 0) return index;
  PyErr_SetObject(PyExc_KeyError, nb::make_tuple(key_or_index).ptr());
  ThrowPending();
}

nb::object WrapSlowly(TVMFFIObject* owned) {
  PyTypeObject* known = ClassBoundTo(owned->type_index).wrapper;
  return LIKELY(known != nullptr) ? NewWrapper(known, owned) : WrapUnusual(Own(owned));
}

void BindClassTable(nb::module_& module) {
  module.def(
      "_bind_class",
      [](nb::handle type, nb::handle cls) {
        BindClass(TypeIndexOf(type), cls.is_none() ? nullptr : AsClass(cls));
      },
      "type_index"_a, "cls"_a.none());
  module.def(
      "_bound_class", [](int32_t index) { return ClassOrNone(ClassBoundTo(index).cls); },
      "type_index"_a);
  module.def(
      "_class_of", [](nb::handle type) { return nb::borrow(ClassOf(TypeIndexOf(type))); },
      "type_index"_a);
  module.def(
      "_type_index_of",
      [](nb::handle object) { return RequireObject(object, kTVMFFIObject).type_index(); }, "obj"_a);
}

}  // namespace tvm::ffi::python
