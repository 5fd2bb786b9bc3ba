#include "field.h"

#include "error.h"
#include "to_native.h"
#include "to_python.h"

namespace tvm::ffi::python {
namespace {

PyTypeObject *getter_type, *setter_type, *property_type;

struct Accessor {
  PyObject ob_base;
  int32_t owner;
  int32_t derived;  // the subtype last met, which need not be checked again
  int64_t offset;
  TVMFFIFieldGetter getter;
  void* setter;
  bool setter_is_function;

  HOT bool Fits(const TVMFFIObject* object) {
    if (object == nullptr) return false;
    int32_t index = object->type_index;
    if (LIKELY(index == owner || index == __atomic_load_n(&derived, __ATOMIC_RELAXED))) return true;
    if (!impl::Derives(index, owner)) return false;
    __atomic_store_n(&derived, index, __ATOMIC_RELAXED);
    return true;
  }
};

Accessor* AsAccessor(PyObject* object) { return reinterpret_cast<Accessor*>(object); }

HOT bool RequireWrapper(const Accessor* field, PyObject* object) {
  if (LIKELY(Py_TYPE(object)->tp_dealloc == DeallocWrapper) || IsWrapper(object)) return true;
  return PyErr_Format(PyExc_TypeError, "Expected `%s`, not `%s`",
                      impl::TypeKey(field->owner).data(), Py_TYPE(object)->tp_name);
}

HOT PyObject* Read(Accessor* field, PyObject* object) {
  if (UNLIKELY(!RequireWrapper(field, object))) return nullptr;
  TVMFFIAny value{};
  {
    Lock lock;
    TVMFFIObject* handle = AsWrapper(object)->handle();
    if (UNLIKELY(!field->Fits(handle))) return RaiseBadHandle(object, field->owner);
    if (!Succeeded(field->getter(reinterpret_cast<char*>(handle) + field->offset, &value))) {
      return nullptr;
    }
  }
  return Adopt(value);
}

bool Write(Accessor* field, PyObject* object, PyObject* value) {
  Owned native;
  if (!RequireWrapper(field, object) || !native.Convert(value)) return false;
  Loan loan(object);
  if (!field->Fits(loan.get())) return RaiseBadHandle(object, field->owner), false;
  if (field->setter == nullptr)
    return PyErr_Format(PyExc_AttributeError, "The field has no setter");
  void* address = reinterpret_cast<char*>(loan.get()) + field->offset;
  Lock lock;
  // The old value outlives the assignment, so a finaliser never sees it half done.
  Owned old, result;
  if (field->getter(address, &old.value) != 0) {
    RaiseStatus(-1);
    PyErr_Clear();
  }
  if (!field->setter_is_function) {
    return Succeeded(reinterpret_cast<TVMFFIFieldSetter>(field->setter)(address, &native.value));
  }
  TVMFFIAny args[] = {impl::PointerValue(kTVMFFIOpaquePtr, address), native.value};
  return Succeeded(TVMFFIFunctionCall(field->setter, args, 2, &result.value));
}

bool Unpack(PyObject* args, PyObject* keywords, Py_ssize_t count) {
  if (PyTuple_GET_SIZE(args) == count && (keywords == nullptr || PyDict_Size(keywords) == 0)) {
    return true;
  }
  return PyErr_Format(PyExc_TypeError, "Expected %zd positional arguments", count);
}

PyObject* CallGetter(PyObject* self, PyObject* args, PyObject* keywords) {
  return Unpack(args, keywords, 1) ? Read(AsAccessor(self), PyTuple_GET_ITEM(args, 0)) : nullptr;
}

PyObject* CallSetter(PyObject* self, PyObject* args, PyObject* keywords) {
  bool done = Unpack(args, keywords, 2) &&
              Write(AsAccessor(self), PyTuple_GET_ITEM(args, 0), PyTuple_GET_ITEM(args, 1));
  return done ? Py_NewRef(Py_None) : nullptr;
}

PyObject* NewAccessor(PyTypeObject* cls, int32_t owner, const TVMFFIFieldInfo& field) {
  PyObject* made = cls->tp_alloc(cls, 0);
  if (made == nullptr) return nullptr;
  Accessor* accessor = AsAccessor(made);
  accessor->owner = accessor->derived = owner;
  accessor->offset = field.offset;
  accessor->getter = field.getter;
  accessor->setter = field.setter;  // the type table keeps a function object for ever
  accessor->setter_is_function = (field.flags & kTVMFFIFieldFlagBitSetterIsFunctionObj) != 0;
  return made;
}

// What FFIProperty adds to `property`, whose own layout is private.
struct Extension {
  PyObject* getter;  // a FieldGetter, or null if `fget` is anything else
  PyObject* setter;  // kept even if the field is frozen
  PyObject* doc;
  bool frozen;
};

Extension& ExtensionOf(PyObject* self) {
  return *reinterpret_cast<Extension*>(reinterpret_cast<char*>(self) +
                                       PyProperty_Type.tp_basicsize);
}

int InitProperty(PyObject* self, PyObject* args, PyObject* keywords) {
  const char* parameters[] = {"fget", "fset", "frozen", "fdel", "doc", nullptr};
  PyObject *getter, *setter, *deleter = Py_None, *doc = Py_None;
  int frozen;
  if (!PyArg_ParseTupleAndKeywords(args, keywords, "OOp|OO:FFIProperty",
                                   const_cast<char**>(parameters), &getter, &setter, &frozen,
                                   &deleter, &doc)) {
    return -1;
  }
  Extension& own = ExtensionOf(self);
  if (own.setter != nullptr) {
    return PyErr_SetString(PyExc_TypeError, "This property is already initialised"), -1;
  }
  Ref plain(PyTuple_Pack(4, getter, frozen ? Py_None : setter, deleter, doc));
  if (!plain || PyProperty_Type.tp_init(self, plain.get(), nullptr) != 0) return -1;
  own.getter = Py_IS_TYPE(getter, getter_type) ? Py_NewRef(getter) : nullptr;
  own.setter = Py_NewRef(setter);
  own.frozen = frozen;
  Py_XSETREF(own.doc, Py_NewRef(doc));
  return 0;
}

PyObject* GetProperty(PyObject* self, PyObject* object, PyObject* cls) {
  PyObject* getter = ExtensionOf(self).getter;
  if (UNLIKELY(getter == nullptr || object == nullptr || object == Py_None)) {
    return PyProperty_Type.tp_descr_get(self, object, cls);
  }
  return Read(AsAccessor(getter), object);
}

bool Assign(PyObject* setter, PyObject* object, PyObject* value) {
  if (Py_IS_TYPE(setter, setter_type)) return Write(AsAccessor(setter), object, value);
  return bool(Ref(PyObject_CallFunctionObjArgs(setter, object, value, nullptr)));
}

int SetProperty(PyObject* self, PyObject* object, PyObject* value) {
  Extension& own = ExtensionOf(self);
  if (value == nullptr || own.frozen || own.setter == nullptr || own.setter == Py_None) {
    return PyProperty_Type.tp_descr_set(self, object, value);
  }
  return Assign(own.setter, object, value) ? 0 : -1;
}

PyObject* ForceSet(PyObject* self, PyObject* args, PyObject* keywords) {
  const char* parameters[] = {"obj", "value", nullptr};
  PyObject *object, *value, *setter = ExtensionOf(self).setter;
  bool done = PyArg_ParseTupleAndKeywords(args, keywords, "OO:set", const_cast<char**>(parameters),
                                          &object, &value) &&
              Assign(setter != nullptr ? setter : Py_None, object, value);
  return done ? Py_NewRef(Py_None) : nullptr;
}

int TraverseProperty(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(ExtensionOf(self).setter);
  Py_VISIT(ExtensionOf(self).doc);
  return PyProperty_Type.tp_traverse(self, visit, arg);
}

void DeallocProperty(PyObject* self) {
  PyTypeObject* cls = Py_TYPE(self);
  Extension own = ExtensionOf(self);
  PyProperty_Type.tp_dealloc(self);
  Py_XDECREF(own.getter);
  Py_XDECREF(own.setter);
  Py_XDECREF(own.doc);
  Py_DECREF(cls);
}

PyMethodDef property_methods[] = {
    {"set", AsMethod(ForceSet), METH_VARARGS | METH_KEYWORDS,
     "set($self, obj, value)\n--\n\nAssign the field, even a frozen one."},
    {}};

}  // namespace

PyObject* NewFieldGetter(int32_t owner, const TVMFFIFieldInfo& field) {
  return NewAccessor(getter_type, owner, field);
}

PyObject* NewFieldSetter(int32_t owner, const TVMFFIFieldInfo& field) {
  return NewAccessor(setter_type, owner, field);
}

bool InitFields(PyObject* module) {
  constexpr unsigned long kAccessor = Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE;
  Py_ssize_t base = PyProperty_Type.tp_basicsize;
  PyMemberDef members[] = {
      {"__doc__", T_OBJECT, base + Py_ssize_t{offsetof(Extension, doc)}, 0, nullptr}, {}};
  return (getter_type = AddClass(module, "tvm_ffi.core.FieldGetter", sizeof(Accessor), kAccessor,
                                 nullptr, {{Py_tp_call, CallGetter}})) &&
         (setter_type = AddClass(module, "tvm_ffi.core.FieldSetter", sizeof(Accessor), kAccessor,
                                 nullptr, {{Py_tp_call, CallSetter}})) &&
         (property_type = AddClass(
              module, "tvm_ffi.core.FFIProperty", base + sizeof(Extension),
              Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE, &PyProperty_Type,
              {{Py_tp_init, InitProperty},
               {Py_tp_descr_get, GetProperty},
               {Py_tp_descr_set, SetProperty},
               {Py_tp_traverse, TraverseProperty},
               {Py_tp_dealloc, DeallocProperty},
               {Py_tp_methods, property_methods},
               {Py_tp_members, members}}));
}

}  // namespace tvm::ffi::python
