// `core._complete`, by which `_handover.py` gives the module its Python half.
#include "conversion/to_python.h"
#include "wrappers/globals.h"

namespace tvm::ffi::python {
namespace {

nb::handle KeepSubclass(nb::handle cls, PyTypeObject* base) {
  if (!PyType_IsSubtype(AsClass(cls), base)) {
    Throw(PyExc_TypeError, "Expected a subclass of %s, not %R", base->tp_name, cls.ptr());
  }
  return cls.inc_ref();
}

// The classes have their Python methods now. CPython speeds up the lookup of a descriptor only if
// its class cannot change.
void Freeze(PyTypeObject* cls) {
#if PY_VERSION_HEX >= 0x030E0000
  Check(PyType_Freeze(cls) == 0);
#else
  cls->tp_flags |= Py_TPFLAGS_IMMUTABLETYPE;
  PyType_Modified(cls);
#endif
}

nb::handle Publish(const char* name, std::string_view maker) {
  nb::object value = ToPython(CallGlobal(maker).raw());
  nb::setattr(state.module, name, value);
  return value.release();
}

// Each parameter is a required keyword, so a hook that is forgotten or misspelt fails the import.
void Complete(nb::handle object_class, nb::handle string_class, nb::handle bytes_class,
              nb::handle shape_class, nb::callable classify, nb::callable make_class,
              nb::callable make_dtype, nb::callable make_pointer, nb::callable make_capsule,
              nb::callable find_stream, nb::callable make_array, nb::callable make_plan,
              nb::callable field_want, nb::callable make_scalar, nb::callable explain,
              nb::callable torch_needs, nb::callable raise_version, nb::callable through_operator) {
  if (state.missing) Throw(PyExc_ImportError, "tvm_ffi.core is complete already");
  auto& types = state.types;
  KeepSubclass(object_class, types.wrapper);
  state.hooks = {KeepSubclass(string_class, &PyUnicode_Type),
                 KeepSubclass(bytes_class, &PyBytes_Type),
                 KeepSubclass(shape_class, &PyTuple_Type),
                 classify.release(),
                 make_class.release(),
                 make_dtype.release(),
                 make_pointer.release(),
                 make_capsule.release(),
                 find_stream.release(),
                 make_array.release(),
                 make_plan.release(),
                 field_want.release(),
                 make_scalar.release(),
                 explain.release(),
                 torch_needs.release(),
                 raise_version.release(),
                 through_operator.release()};
  // Before CPython 3.12, a metaclass written in Python does not inherit this flag from `type`.
  // Ours needs it for the shortcut of calls/constructor.cc. Those of users go without.
  Py_TYPE(object_class.ptr())->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
  for (PyTypeObject* cls : {types.wrapper, types.data_type, types.device, types.error,
                            types.function, types.method, types.constructor, types.tensor}) {
    Freeze(cls);
  }
  state.keyword_marker = Publish("KWARGS", "ffi.GetKwargsObject");
  state.missing = Publish("MISSING", "ffi.GetInvalidObject");
}

}  // namespace

void BindHandover(nb::module_& module) {
  // Unlike an assignment, this leaves the class's slot as it is. It is for tracers, which follow
  // only what is written in Python.
  module.def(
      "_describe_slot",
      [](nb::handle cls, nb::str name, nb::handle function) {
        Check(PyDict_SetItem(AsClass(cls)->tp_dict, name.ptr(), function.ptr()) == 0);
        PyType_Modified(AsClass(cls));
      },
      "cls"_a, "name"_a, "function"_a);
  module.def("_complete", Complete, nb::kw_only(), "object_class"_a, "string_class"_a,
             "bytes_class"_a, "shape_class"_a, "classify"_a, "make_class"_a, "make_dtype"_a,
             "make_pointer"_a, "make_capsule"_a, "find_stream"_a, "make_array"_a, "make_plan"_a,
             "field_want"_a, "make_scalar"_a, "explain"_a, "torch_needs"_a, "raise_version"_a,
             "through_operator"_a);
}

}  // namespace tvm::ffi::python
