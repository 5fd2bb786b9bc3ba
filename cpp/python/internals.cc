// The private functions with which the Python half of the package is written.
#include <tvm/ffi/extra/c_env_api.h>

#include "bindings.h"
#include "callback.h"
#include "constructor.h"
#include "globals.h"
#include "hooks.h"
#include "scalars.h"
#include "tensor.h"
#include "to_python.h"

namespace tvm::ffi::python {
namespace {

using namespace nb::literals;

nb::object ClassOrNone(PyTypeObject* cls) {
  return nb::borrow(cls != nullptr ? reinterpret_cast<PyObject*>(cls) : Py_None);
}

PyTypeObject* AsClass(nb::handle cls) {
  if (!PyType_Check(cls.ptr())) throw nb::type_error("Expected a class");
  return reinterpret_cast<PyTypeObject*>(cls.ptr());
}

// An owned reference to the object of a wrapper.
Any Held(nb::handle wrapper, PyTypeObject* cls) {
  if (!PyObject_TypeCheck(wrapper.ptr(), cls)) {
    PyErr_Format(PyExc_TypeError, "Expected `%s`, not `%s`", cls->tp_name,
                 Py_TYPE(wrapper.ptr())->tp_name);
    throw nb::python_error();
  }
  Any held;
  Checked(Converter().Convert(wrapper.ptr(), held.slot()));
  return held;
}

nb::object AsFunctionObject(TVMFFIObject* owned) {
  return Steal(NewFunction(function_type, Checked(owned)));
}

nb::object ConvertCallable(nb::handle callable, nb::handle tensor_class) {
  const DLPackExchangeAPI* exchange = nullptr;
  if (!tensor_class.is_none()) {
    Conversion how = ConversionOf(AsClass(tensor_class));
    Checked(how.kind != Kind::kFailed);
    if ((exchange = ExchangeTable(how)) == nullptr) {
      PyErr_Format(PyExc_TypeError, "tensor_cls %R must expose __dlpack_c_exchange_api__",
                   tensor_class.ptr());
      throw nb::python_error();
    }
  }
  return AsFunctionObject(NewCallback(callable.ptr(), exchange));
}

// A container comes back as it would from Array or Map, and an opaque object stays wrapped.
nb::object RoundTrip(nb::handle value) {
  Owned native;
  Checked(native.Convert(value.ptr()));
  bool opaque = native.value.type_index == kTVMFFIOpaquePyObject;
  return Steal(opaque ? NewWrapper(opaque_type, native.release().v_obj) : Adopt(native.release()));
}

nb::object NewConstructor(nb::handle function, int32_t type_index, bool generated) {
  nb::object made =
      Steal(NewFunction(constructor_type, Held(function, function_type).Detach().v_obj));
  reinterpret_cast<Constructor*>(made.ptr())->type_index = type_index;
  reinterpret_cast<Constructor*>(made.ptr())->generated = generated;
  return made;
}

void Complete(nb::type_object string_class, nb::type_object bytes_class,
              nb::type_object shape_class, nb::callable classify, nb::callable make_class,
              nb::callable make_dtype, nb::callable make_pointer, nb::callable make_capsule,
              nb::callable find_stream) {
  hooks.string_class = string_class.release().ptr();
  hooks.bytes_class = bytes_class.release().ptr();
  hooks.shape_class = shape_class.release().ptr();
  hooks.classify = classify.release().ptr();
  hooks.make_class = make_class.release().ptr();
  hooks.make_dtype = make_dtype.release().ptr();
  hooks.make_pointer = make_pointer.release().ptr();
  hooks.make_capsule = make_capsule.release().ptr();
  hooks.find_stream = find_stream.release().ptr();

  nb::module_ core = nb::module_::import_("tvm_ffi.core");
  core.attr("MISSING") = Steal(ToPython(CallGlobal("ffi.GetInvalidObject", {}).raw()));
  hooks.keyword_marker = Checked(ToPython(CallGlobal("ffi.GetKwargsObject", {}).raw()));
  core.attr("KWARGS") = nb::handle(hooks.keyword_marker);
  // CPython speeds up the lookup of a descriptor only if its class cannot change.
  for (PyTypeObject* cls : {wrapper_type, data_type_type, device_type, error_type, function_type,
                            method_type, constructor_type, tensor_type})
    cls->tp_flags |= Py_TPFLAGS_IMMUTABLETYPE;
}

void BindClassTable(nb::module_& module) {
  module.def(
      "_bind_class",
      [](nb::handle type, nb::handle cls) {
        BindClass(TypeIndexOf(type), cls.is_none() ? nullptr : AsClass(cls));
      },
      "type_index"_a, "cls"_a.none());
  module.def(
      "_bound_class", [](int32_t index) { return ClassOrNone(BoundClass(index).cls); },
      "type_index"_a);
  module.def(
      "_class_of", [](nb::handle type) { return ClassOrNone(Checked(ClassOf(TypeIndexOf(type)))); },
      "type_index"_a);
  module.def(
      "_type_index_of", [](nb::handle object) { return Held(object, wrapper_type).type_index(); },
      "obj"_a);
  module.def("_new_constructor", NewConstructor, "function"_a, "type_index"_a, "generated"_a);
  module.def(
      "_shorten_construction", [](nb::handle cls) { ShortenConstruction(AsClass(cls)); }, "cls"_a);
  module.def(
      "_register_type_attr",
      [](nb::handle type, std::string_view name, nb::handle value) {
        Owned native;
        Checked(native.Convert(value.ptr()));
        TVMFFIByteArray span = impl::Span(name);
        impl::CheckStatus(TVMFFITypeRegisterAttr(TypeIndexOf(type), &span, &native.value));
      },
      "type_index"_a, "attr_key"_a, "value"_a.none());
}

void BindFunctions(nb::module_& module) {
  module.def(
      "python_callable",
      [](nb::handle function) {
        Any held = Held(function, function_type);
        return nb::borrow(IsCallback(held.raw().v_obj) ? HeldObject(held.raw().v_obj) : Py_None);
      },
      "function"_a, "The Python callable that the function wraps, or None for a native one.");
  module.def("_convert_to_ffi_func", ConvertCallable, "pyfunc"_a,
             "tensor_cls"_a.none() = nb::none());
  module.def(
      "_foreign_function",
      [](uintptr_t entry, bool mlir, nb::handle keeper) {
        if (entry == 0) throw nb::value_error("The address of a function cannot be 0");
        return AsFunctionObject(
            NewForeignFunction(reinterpret_cast<void*>(entry), mlir, keeper.ptr()));
      },
      "entry"_a, "mlir"_a, "keeper"_a.none());
  module.def(
      "_set_global_func",
      [](std::string_view name, nb::handle function, bool replace) {
        Any held = Held(function, function_type);
        if (held.type_index() != kTVMFFIFunction) {
          Checked(RaiseBadHandle(function.ptr(), kTVMFFIFunction) != nullptr);
        }
        TVMFFIByteArray span = impl::Span(name);
        impl::CheckStatus(TVMFFIFunctionSetGlobal(&span, held.raw().v_obj, replace));
      },
      "name"_a, "function"_a, "override"_a);
  module.def(
      "_label",
      [](nb::handle function, nb::handle name, nb::handle metadata, nb::handle doc) {
        Held(function, function_type);
        Checked(Label(function.ptr(), name.ptr(), metadata.ptr(), doc.ptr()));
      },
      "function"_a, "name"_a, "metadata"_a, "doc"_a.none());
}

void BindValues(nb::module_& module) {
  module.def("_round_trip", RoundTrip, "value"_a.none());
  module.def(
      "_convert_to_opaque_object",
      [](nb::handle object) {
        return Steal(NewWrapper(opaque_type, Checked(NewOpaque(object.ptr()))));
      },
      "pyobject"_a.none());
  module.def(
      "_parse_dtype",
      [](std::string_view name) {
        TVMFFIByteArray span = impl::Span(name);
        DLDataType dtype;
        impl::CheckStatus(TVMFFIDataTypeFromString(&span, &dtype));
        return nb::make_tuple(dtype.code, dtype.bits, dtype.lanes);
      },
      "name"_a);
  module.def(
      "_dtype_name",
      [](uint8_t code, uint8_t bits, uint16_t lanes) {
        DLDataType dtype{code, bits, lanes};
        Any name;
        impl::CheckStatus(TVMFFIDataTypeToString(&dtype, name.slot()));
        return Steal(Decode(impl::Content(name.raw())));
      },
      "code"_a, "bits"_a, "lanes"_a);
  module.def("_exchange_table_for_tests", [] { return Steal(ExchangeTableForTests()); });
}

void BindStreams(nb::module_& module) {
  module.def(
      "_env_get_current_stream",
      [](int32_t type, int32_t id) {
        return reinterpret_cast<uintptr_t>(TVMFFIEnvGetStream(type, id));
      },
      "device_type"_a, "device_id"_a);
  module.def(
      "_env_set_current_stream",
      [](int32_t type, int32_t id, uintptr_t stream) {
        void* earlier = nullptr;
        impl::CheckStatus(TVMFFIEnvSetStream(type, id, reinterpret_cast<void*>(stream), &earlier));
        return reinterpret_cast<uintptr_t>(earlier);
      },
      "device_type"_a, "device_id"_a, "stream"_a);
}

}  // namespace

void BindInternals(nb::module_& module) {
  nb::enum_<Kind>(module, "_Converter")
      .value("INT", Kind::kInt)
      .value("FLOAT", Kind::kFloat)
      .value("STR", Kind::kStr)
      .value("BYTES", Kind::kBytes)
      .value("BYTEARRAY", Kind::kByteArray)
      .value("LIST", Kind::kList)
      .value("TUPLE", Kind::kTuple)
      .value("DICT", Kind::kDict)
      .value("SHAPE", Kind::kShape)
      .value("EXCEPTION", Kind::kException)
      .value("DTYPE", Kind::kDType)
      .value("MOVED", Kind::kMoved)
      .value("POINTER", Kind::kPointer)
      .value("NUMPY", Kind::kNumpy)
      .value("DLPACK", Kind::kDLPack)
      .value("CALLABLE", Kind::kCallable)
      .value("OPAQUE", Kind::kOpaque);
  module.def(
      "_set_class_tensor", [](nb::type_object cls) { BindClass(kTVMFFITensor, AsClass(cls)); },
      "cls"_a);
  module.def(
      "_set_class_device", [](nb::type_object cls) { hooks.device_class = cls.release().ptr(); },
      "cls"_a);
  module.def("_device_class", [] { return nb::borrow(hooks.device_class); });
  hooks.device_class = reinterpret_cast<PyObject*>(device_type);
  module.def("_complete", Complete, nb::kw_only(), "string_class"_a, "bytes_class"_a,
             "shape_class"_a, "classify"_a, "make_class"_a, "make_dtype"_a, "make_pointer"_a,
             "make_capsule"_a, "find_stream"_a);
  BindClassTable(module);
  BindFunctions(module);
  BindValues(module);
  BindStreams(module);
}

}  // namespace tvm::ffi::python
