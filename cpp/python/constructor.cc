#include "constructor.h"

#include <algorithm>

#include "classes.h"
#include "keywords.h"

namespace tvm::ffi::python {
namespace {

Constructor* AsConstructor(PyObject* object) { return reinterpret_cast<Constructor*>(object); }

TVMFFIObject* CallWithMarker(PyObject* self, PyObject* const* args, size_t count,
                             PyObject* keywords) {
  size_t named = PyTuple_GET_SIZE(keywords), total = count + 1 + 2 * named;
  SmallBuffer<PyObject*, 24> all(total);
  if (!all) return nullptr;
  PyObject** next = std::copy_n(args, count, all.data());
  *next++ = hooks.keyword_marker;
  for (size_t k = 0; k < named; ++k) {
    *next++ = PyTuple_GET_ITEM(keywords, k);
    *next++ = args[count + k];
  }
  return CallForObject(self, all.data(), total);
}

TVMFFIObject* MakeWithKeywords(PyObject* self, PyObject* const* args, size_t count,
                               PyObject* keywords) {
  Keywords bound(self);
  if (!bound) return nullptr;
  if (bound.Bind(args, count, keywords)) return CallForObject(self, bound.args(), bound.count());
  if (AsConstructor(self)->generated) return CallWithMarker(self, args, count, keywords);
  return bound.Explain(count, keywords);
}

HOT TVMFFIObject* Make(PyObject* self, PyObject* const* args, size_t count, PyObject* keywords) {
  if (keywords == nullptr || PyTuple_GET_SIZE(keywords) == 0)
    return CallForObject(self, args, count);
  return MakeWithKeywords(self, args, count, keywords);
}

// A class defined in Python already has its own blank object when its hand-written __init__ calls
// a parent's. That object must be filled, not replaced by one of the parent's type.
PyObject* InitialiseBase(PyObject* self, PyObject* const* args, size_t count, PyObject* keywords) {
  size_t total = count + (keywords == nullptr ? 0 : PyTuple_GET_SIZE(keywords));
  SmallBuffer<PyObject*, 12> all(total + 1);
  Ref index(all ? PyLong_FromLong(AsConstructor(self)->type_index) : nullptr);
  if (!index) return nullptr;
  all[0] = args[0];
  all[1] = index.get();
  std::copy(args + 1, args + total, &all[2]);
  return PyObject_VectorcallMethod(names.init_base, all.data(), count + 1, keywords);
}

bool HoldsDerivedBlank(PyObject* self, PyObject* wrapper) {
  Loan held(wrapper);
  return held.get() != nullptr && !held.holds(AsConstructor(self)->type_index) &&
         LookUp(Py_TYPE(wrapper), names.init_base);
}

PyObject* ConstructSlowly(PyObject* cls, PyObject* const* args, size_t count, PyObject* keywords) {
  Ref positional(PyTuple_New(count)), named(keywords != nullptr ? PyDict_New() : nullptr);
  if (!positional || (keywords != nullptr && !named)) return nullptr;
  for (size_t i = 0; i < count; ++i) PyTuple_SET_ITEM(positional.get(), i, Py_NewRef(args[i]));
  for (Py_ssize_t k = 0; named && k < PyTuple_GET_SIZE(keywords); ++k) {
    if (PyDict_SetItem(named.get(), PyTuple_GET_ITEM(keywords, k), args[count + k])) return nullptr;
  }
  return Py_TYPE(cls)->tp_call(cls, positional.get(), named.get());
}

PyObject* Construct(PyObject* callable, PyObject* const* args, size_t flags, PyObject* keywords) {
  auto* cls = reinterpret_cast<PyTypeObject*>(callable);
  size_t count = PyVectorcall_NARGS(flags);
  Ref init = LookUp(cls, names.init);
  if (UNLIKELY(!init || !Py_IS_TYPE(init.get(), constructor_type) ||
               cls->tp_new != NewEmptyWrapper || PyType_HasFeature(cls, Py_TPFLAGS_IS_ABSTRACT) ||
               Py_TYPE(callable)->tp_call != PyType_Type.tp_call)) {
    return ConstructSlowly(callable, args, count, keywords);
  }
  TVMFFIObject* made = Make(init.get(), args, count, keywords);
  if (made == nullptr) return nullptr;
  bool untracked = BoundClass(made->type_index).untracked == cls;
  return untracked ? NewUntrackedWrapper(cls, made) : NewWrapper(cls, made);
}

}  // namespace

template <bool kRelease>
PyObject* Initialise(PyObject* self, PyObject* const* args, size_t flags, PyObject* keywords) {
  size_t count = PyVectorcall_NARGS(flags);
  if (count == 0 || !IsWrapper(args[0])) {
    return PyErr_Format(PyExc_TypeError, "__init__ needs an object as its first argument");
  }
  if (HoldsDerivedBlank(self, args[0])) return InitialiseBase(self, args, count, keywords);
  TVMFFIObject* made = Make(self, args + 1, count - 1, keywords);
  return made != nullptr && SetHandle(args[0], made) ? Py_NewRef(Py_None) : nullptr;
}
template PyObject* Initialise<true>(PyObject*, PyObject* const*, size_t, PyObject*);
template PyObject* Initialise<false>(PyObject*, PyObject* const*, size_t, PyObject*);

void ShortenConstruction(PyTypeObject* cls) {
  // Before CPython 3.12, a metaclass written in Python does not inherit this flag from `type`.
  PyTypeObject* meta = Py_TYPE(cls);
  if (meta->tp_call == PyType_Type.tp_call) meta->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
  cls->tp_vectorcall = Construct;
}

}  // namespace tvm::ffi::python
