#include "calls/field.h"

#include <memory>

#include "conversion/to_native.h"
#include "conversion/to_python.h"
#include "interpreter/builtins.h"
#include "wrappers/slots.h"

namespace tvm::ffi::python {
namespace {

class Accessor {
 public:
  // The type table keeps a setter that is a function object for ever.
  Accessor(int32_t owner, const TVMFFIFieldInfo& field)
      : owner_(owner),
        derived_(owner),
        offset_(field.offset),
        metadata_(field.metadata),
        getter_(field.getter),
        setter_(field.setter),
        setter_is_function_((field.flags & kTVMFFIFieldFlagBitSetterIsFunctionObj) != 0) {}

  HOT nb::object Read(nb::handle object) {
    RequireWrapper(object);
    TVMFFIAny value{};
    {
      Reading reading(object);
      impl::CheckStatus(getter_(Locate(object, reading.get()), &value));
    }
    return Adopt(value);
  }

  void Write(nb::handle object, nb::handle value) {
    RequireWrapper(object);
    // The old value outlives the assignment, so a finaliser never sees it half done.
    Any native, old, result;
    FieldConverter(*this).Convert(value.ptr(), native.slot());
    RequireWritable(native, "The value for a field");
    Loan loan(object);
    void* address = Locate(object, loan.get());
    if (setter_ == nullptr) Throw(PyExc_AttributeError, "The field has no setter");
    WriteLock lock(loan.get());
    if (int status = getter_(address, old.slot())) impl::TakeRaised(status);
    TVMFFIAny args[] = {impl::PointerValue(kTVMFFIOpaquePtr, address), native.raw()};
    int status = setter_is_function_
                     ? TVMFFIFunctionCall(setter_, args, 2, result.slot())
                     : reinterpret_cast<TVMFFIFieldSetter>(setter_)(address, &args[1]);
    if (UNLIKELY(status != 0)) ThrowRefusal(status, value, native);
  }

 private:
  // A setter that is compiled from C++ cannot name the type of a Python object.
  [[noreturn]] __attribute__((cold)) void ThrowRefusal(int status, nb::handle value,
                                                       const Any& native) const {
    RaiseStatus(status);
    if (setter_is_function_ || native.type_index() != kTVMFFIOpaquePyObject ||
        !PyErr_ExceptionMatches(PyExc_TypeError))
      ThrowPending();
    nb::object error = TakeException();
    error.attr("args") = nb::make_tuple(
        nb::str("{}. The value is of type `{}`").format(error, Py_TYPE(value.ptr())->tp_name));
    RestoreException(error);
    ThrowPending();
  }

  struct FieldConverter final : Converter {
    explicit FieldConverter(Accessor& accessor) : field(accessor) {}
    uint32_t FamiliesAsked() override {
      ProcessLock lock;
      if (field.want_ == nullptr) {
        field.want_ = std::make_shared<Want>(state.hooks.field_want(Name(field.metadata_)));
      }
      return FamiliesIn(*field.want_);
    }
    Accessor& field;
  };

  HOT void RequireWrapper(nb::handle object) const {
    PyTypeObject* cls = Py_TYPE(object.ptr());
    if (LIKELY(cls->tp_dealloc == DeallocWrapper) || IsWrapper(object)) return;
    Throw(PyExc_TypeError, "Expected `%s`, not `%s`", impl::TypeKey(owner_).data(), cls->tp_name);
  }

  HOT void* Locate(nb::handle wrapper, TVMFFIObject* object) {
    if (UNLIKELY(object == nullptr)) ThrowBadHandle(wrapper, owner_);
    int32_t index = object->type_index;
    if (UNLIKELY(index != owner_ && index != LoadShared(derived_))) {
      if (!impl::Derives(index, owner_)) ThrowBadHandle(wrapper, owner_);
      StoreShared(derived_, index);
    }
    return reinterpret_cast<char*>(object) + offset_;
  }

  int32_t owner_;
  int32_t derived_;  // the subtype last met, which need not be checked again
  int64_t offset_;
  TVMFFIByteArray metadata_;
  std::shared_ptr<const Want> want_;  // null until a value could be converted
  TVMFFIFieldGetter getter_;
  void* setter_;
  bool setter_is_function_;
};

struct FieldGetter : Accessor {
  using Accessor::Accessor;
};
struct FieldSetter : Accessor {
  using Accessor::Accessor;
};

// What FFIProperty adds to `property`, whose own layout is private.
struct Extension {
  PyObject *getter, *setter;  // the setter is kept even if the field is frozen
  Accessor *reader, *writer;  // inside those two, or null if they are other callables
  PyObject* doc;
  bool frozen;
};

Extension& ExtensionOf(nb::handle self) {
  return *reinterpret_cast<Extension*>(reinterpret_cast<char*>(self.ptr()) +
                                       PyProperty_Type.tp_basicsize);
}

template <typename T>
Accessor* AccessorIn(nb::handle callable) {
  return nb::isinstance<T>(callable) && nb::inst_ready(callable) ? nb::inst_ptr<T>(callable)
                                                                 : nullptr;
}

void InitProperty(PyObject* self, PyObject* args, PyObject* keywords) {
  PyObject *getter, *setter, *deleter = Py_None, *doc = Py_None;
  int frozen;
  ParseArguments(args, keywords, "OOp|OO:FFIProperty", {"fget", "fset", "frozen", "fdel", "doc"},
                 &getter, &setter, &frozen, &deleter, &doc);
  Extension& own = ExtensionOf(self);
  if (own.setter != nullptr) Throw(PyExc_TypeError, "This property is already initialised");
  nb::object plain = Steal(PyTuple_Pack(4, getter, frozen ? Py_None : setter, deleter, doc));
  Check(PyProperty_Type.tp_init(self, plain.ptr(), nullptr) == 0);
  nb::object earlier_doc = nb::steal(own.doc);
  own = {Py_NewRef(getter),
         Py_NewRef(setter),
         AccessorIn<FieldGetter>(getter),
         AccessorIn<FieldSetter>(setter),
         Py_NewRef(doc),
         frozen != 0};
  ShareAmongThreads(self);
}

nb::object GetProperty(PyObject* self, PyObject* object, PyObject* cls) {
  Accessor* reader = ExtensionOf(self).reader;
  if (UNLIKELY(reader == nullptr || object == nullptr || object == Py_None)) {
    return nb::steal(PyProperty_Type.tp_descr_get(self, object, cls));
  }
  return reader->Read(object);
}

void Assign(const Extension& own, nb::handle object, nb::handle value) {
  if (own.writer != nullptr) return own.writer->Write(object, value);
  nb::handle(own.setter != nullptr ? own.setter : Py_None)(object, value);
}

int SetProperty(PyObject* self, PyObject* object, PyObject* value) {
  Extension& own = ExtensionOf(self);
  if (value == nullptr || own.frozen || own.setter == nullptr || own.setter == Py_None) {
    return PyProperty_Type.tp_descr_set(self, object, value);
  }
  return Assign(own, object, value), 0;
}

// The `__init__` of a frozen dataclass does this for each field.
nb::object ForceSet(PyObject* self, PyObject* args, PyObject* keywords) {
  PyObject *object, *value;
  ParseArguments(args, keywords, "OO:set", {"obj", "value"}, &object, &value);
  Assign(ExtensionOf(self), object, value);
  return nb::none();
}

int TraverseProperty(PyObject* self, visitproc visit, void* arg) {
  Extension& own = ExtensionOf(self);
  Py_VISIT(Py_TYPE(self));
  for (PyObject* held : {own.getter, own.setter, own.doc}) Py_VISIT(held);
  return PyProperty_Type.tp_traverse(self, visit, arg);
}

void DeallocProperty(PyObject* self) {
  PyTypeObject* cls = Py_TYPE(self);
  Extension own = ExtensionOf(self);
  PyProperty_Type.tp_dealloc(self);
  for (PyObject* held : {own.getter, own.setter, own.doc}) Py_XDECREF(held);
  Py_DECREF(cls);
}

PyMethodDef property_methods[] = {
    {"set", Method<ForceSet>(), METH_VARARGS | METH_KEYWORDS,
     "set($self, obj, value)\n--\n\nAssign the field, even a frozen one."},
    {}};

}  // namespace

nb::object NewFieldGetter(int32_t owner, const TVMFFIFieldInfo& field) {
  return nb::cast(FieldGetter(owner, field));
}

nb::object NewFieldSetter(int32_t owner, const TVMFFIFieldInfo& field) {
  return nb::cast(FieldSetter(owner, field));
}

void BindFields(nb::module_& module) {
  nb::class_<FieldGetter>(module, "FieldGetter", nb::is_final(), "Reads a field.")
      .def("__call__", &FieldGetter::Read, "obj"_a);
  nb::class_<FieldSetter>(module, "FieldSetter", nb::is_final(),
                          "Writes a field, even a read-only one.")
      .def("__call__", &FieldSetter::Write, "obj"_a, "value"_a.none());
  Py_ssize_t base = PyProperty_Type.tp_basicsize;
  PyMemberDef members[] = {
      {"__doc__", T_OBJECT, base + Py_ssize_t{offsetof(Extension, doc)}, 0, nullptr}, {}};
  AddClass("tvm_ffi.core.FFIProperty", base + sizeof(Extension),
           Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE, &PyProperty_Type,
           {{Py_tp_init, Guarded<InitProperty>},
            {Py_tp_descr_get, Guarded<GetProperty>},
            {Py_tp_descr_set, Guarded<SetProperty>},
            {Py_tp_traverse, TraverseProperty},
            {Py_tp_dealloc, DeallocProperty},
            {Py_tp_methods, property_methods},
            {Py_tp_members, members}});
}

}  // namespace tvm::ffi::python
