// The raw registry: types, fields, methods and global functions, as they were registered.
#include <tvm/ffi/impl/sequence.h>

#include "calls/field.h"
#include "calls/function.h"
#include "conversion/to_native.h"
#include "conversion/to_python.h"
#include "wrappers/globals.h"

namespace tvm::ffi::python {
namespace {

// The type table never frees what these copies point to.
struct FieldRecord {
  int32_t owner;
  TVMFFIFieldInfo info;
};

struct MethodRecord {
  nb::object name, doc, metadata;
  int64_t flags;
  Any function;
};

struct TypeRecord {
  TVMFFITypeInfo info;
};

nb::object NameIn(const Any& text) {
  return Name(impl::IsString(text.raw()) ? impl::Content(text.raw()) : "");
}

nb::list TypeKeys() {
  Any keys = CallGlobal("ffi.GetRegisteredTypeKeys");
  const TVMFFISeqCell& cell = impl::SeqCell(keys.raw().v_obj);
  nb::list all;
  for (int64_t i = 0; i < cell.size; ++i) all.append(Name(impl::Content(impl::Items(cell)[i])));
  return all;
}

nb::object MetadataOfGlobal(std::string_view name) {
  static TVMFFIObject* get = RequireGlobal("ffi.GetGlobalFuncMetadata").Detach().v_obj;
  return NameIn(CallNative(get, {StringValue(name).raw()}));
}

nb::object Labelled(PyTypeObject* cls, const MethodRecord& record) {
  if (record.function.type_index() != kTVMFFIFunction) return ToPython(record.function.raw());
  nb::object made = NewWrapper(cls, Any(record.function).Detach().v_obj);
  Label(made, record.name, nb::borrow<nb::str>(record.metadata), record.doc);
  return made;
}

nb::object GetGlobal(nb::str name) {
  auto text = nb::cast<std::string_view>(name);
  Any function = FindGlobal(text);
  if (!impl::HoldsObject(function.raw())) return nb::none();
  return Labelled(state.types.function, {name, nb::none(), MetadataOfGlobal(text), 0, function});
}

void SetGlobal(std::string_view name, nb::handle function, bool replace, std::string_view metadata,
               std::string_view doc) {
  Any held = RequireObject(function, kTVMFFIFunction);
  TVMFFIMethodInfo record{impl::Span(name), impl::Span(doc), impl::Span(metadata), 0, held.raw()};
  impl::CheckStatus(TVMFFIFunctionSetGlobalFromMethodInfo(&record, replace));
}

void SetTypeAttr(nb::handle type, std::string_view name, nb::handle value) {
  TVMFFIByteArray span = impl::Span(name);
  impl::CheckStatus(TVMFFITypeRegisterAttr(TypeIndexOf(type), &span, &ToNative(value).raw()));
}

MethodRecord GlobalRecord(nb::str name) {
  auto text = nb::cast<std::string_view>(name);
  Any function = FindGlobal(text);
  if (!impl::HoldsObject(function.raw())) {
    PyErr_SetObject(PyExc_KeyError, name.ptr());
    ThrowPending();
  }
  return {name, NameIn(CallGlobal("ffi.GetGlobalFuncDoc", {StringValue(text).raw()})),
          MetadataOfGlobal(text), 0, function};
}

template <typename Visit>
void ForEachGlobalName(Visit visit) {
  Any functor = CallGlobal("ffi.FunctionListGlobalNamesFunctor");
  auto at = [&](int64_t i) {
    return CallNative(functor.raw().v_obj, {impl::MakeValue(kTVMFFIInt, i)});
  };
  for (int64_t i = 0, count = at(-1).raw().v_int64; i < count; ++i) {
    visit(impl::Content(at(i).raw()));
  }
}

nb::list GlobalNames() {
  nb::list all;
  ForEachGlobalName([&](std::string_view name) { all.append(Name(name)); });
  return all;
}

// The last parts of the names directly under `prefix`.
nb::list NamesUnder(std::string_view prefix) {
  nb::list found;
  ForEachGlobalName([&](std::string_view name) {
    if (name.rfind('.') == prefix.size() && name.substr(0, prefix.size()) == prefix) {
      found.append(Name(name.substr(prefix.size() + 1)));
    }
  });
  return found;
}

void BindFieldRecord(nb::module_& module) {
  using Self = const FieldRecord&;
  nb::class_<FieldRecord>(module, "FieldRecord", nb::is_final(), "A field of a registered type.")
      .def_prop_ro("name", [](Self self) { return Name(self.info.name); })
      .def_prop_ro("doc", [](Self self) { return Name(self.info.doc); })
      .def_prop_ro("metadata", [](Self self) { return Name(self.info.metadata); })
      .def_prop_ro("flags", [](Self self) { return self.info.flags; })
      .def_prop_ro("offset", [](Self self) { return self.info.offset; })
      .def_prop_ro("size", [](Self self) { return self.info.size; })
      .def_prop_ro("alignment", [](Self self) { return self.info.alignment; })
      .def_prop_ro("static_type_index", [](Self self) { return self.info.field_static_type_index; })
      .def_prop_ro("default",
                   [](Self self) -> nb::object {
                     if (self.info.flags & kTVMFFIFieldFlagBitMaskHasDefault) {
                       return ToPython(self.info.default_value_or_factory);
                     }
                     return state.missing ? nb::borrow(state.missing) : nb::none();
                   })
      .def_prop_ro("getter", [](Self self) { return NewFieldGetter(self.owner, self.info); })
      .def_prop_ro("setter", [](Self self) { return NewFieldSetter(self.owner, self.info); });
}

void BindMethodRecord(nb::module_& module) {
  using Self = const MethodRecord&;
  nb::class_<MethodRecord>(module, "MethodRecord", nb::is_final(), "A method or global function.")
      .def_ro("name", &MethodRecord::name)
      .def_ro("doc", &MethodRecord::doc)
      .def_ro("metadata", &MethodRecord::metadata)
      .def_ro("flags", &MethodRecord::flags)
      .def_prop_ro("function", [](Self self) { return Labelled(state.types.function, self); })
      .def_prop_ro("_method", [](Self self) { return Labelled(state.types.method, self); });
}

nb::list FieldsOf(const TypeRecord& type) {
  nb::list all;
  for (int32_t i = 0; i < type.info.num_fields; ++i) {
    all.append(FieldRecord{type.info.type_index, type.info.fields[i]});
  }
  return all;
}

nb::list MethodsOf(const TypeRecord& type) {
  nb::list all;
  for (int32_t i = 0; i < type.info.num_methods; ++i) {
    const TVMFFIMethodInfo& method = type.info.methods[i];
    impl::Retain(method.method);
    Any function = Any::Adopt(method.method);
    all.append(MethodRecord{Name(method.name), Name(method.doc), Name(method.metadata),
                            method.flags, function});
  }
  return all;
}

void BindTypeRecord(nb::module_& module) {
  using Self = const TypeRecord&;
  static constexpr auto metadata = [](Self self) {
    return self.info.metadata != nullptr ? *self.info.metadata : TVMFFITypeMetadata{};
  };
  nb::class_<TypeRecord>(module, "TypeRecord", nb::is_final(), "A registered type.")
      .def_prop_ro("index", [](Self self) { return self.info.type_index; })
      .def_prop_ro("key", [](Self self) { return Name(self.info.type_key); })
      .def_prop_ro("parent_key",
                   [](Self self) -> nb::object {
                     if (self.info.type_depth == 0) return nb::none();
                     return Name(self.info.type_ancestors[self.info.type_depth - 1]->type_key);
                   })
      .def_prop_ro("doc", [](Self self) { return Name(metadata(self).doc); })
      .def_prop_ro("size", [](Self self) { return metadata(self).total_size; })
      .def_prop_ro("has_creator", [](Self self) { return metadata(self).creator != nullptr; })
      .def_prop_ro(
          "structural_kind",
          [](Self self) { return static_cast<int>(metadata(self).structural_eq_hash_kind); })
      .def_prop_ro("fields", FieldsOf)
      .def_prop_ro("methods", MethodsOf);
}

}  // namespace

void BindRecords(nb::module_& module) {
  BindFieldRecord(module);
  BindMethodRecord(module);
  BindTypeRecord(module);
  module.def("list_type_keys", TypeKeys, "The keys of all registered types.");
  module.def("list_global_func_names", GlobalNames, "The names of all global functions.");
  module.def(
      "type_record",
      [](nb::handle type) { return TypeRecord{*TVMFFIGetTypeInfo(TypeIndexOf(type))}; },
      "key_or_index"_a, "Describe a type; KeyError if there is none.");
  module.def("global_func_record", GlobalRecord, "name"_a,
             "Describe a global function; KeyError if there is none.");
  module.def(
      "type_attr",
      [](nb::handle type, std::string_view name) {
        return ToPython(impl::ColumnEntry(impl::FindColumn(name), TypeIndexOf(type)));
      },
      "key_or_index"_a, "name"_a, "The type's own entry in an attribute column, or None.");
  module.def("_names_under", NamesUnder, "prefix"_a);
  module.def("_find_global_func", GetGlobal, "name"_a);
  module.def("_set_global_func", SetGlobal, "name"_a, "function"_a, "override"_a, "metadata"_a = "",
             "doc"_a = "");
  module.def("_register_type_attr", SetTypeAttr, "type_index"_a, "attr_key"_a, "value"_a.none());
  module.def(
      "_object_type_key_to_index",
      [](std::string_view key) -> nb::object {
        int32_t index = FindType(key);
        if (index < 0) return nb::none();
        return nb::int_(index);
      },
      "type_key"_a);
}

}  // namespace tvm::ffi::python
