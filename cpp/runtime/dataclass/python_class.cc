// Registers the types that `py_class` defines. Their objects are plain memory, free of Python.
#include <tvm/ffi/container/array.h>
#include <tvm/ffi/container/tuple.h>
#include <tvm/ffi/reflection/creator.h>
#include <tvm/ffi/reflection/impl/value_fields.h>
#include <tvm/ffi/reflection/registry.h>

#include "core/onlookers.h"
#include "core/type_table.h"
#include "dataclass/schema_converter.h"
#include "dataclass/storage.h"
#include "members/hooks.h"

namespace tvm::ffi::runtime {
namespace {

// Name, doc, metadata, flags, parsed schema, and the default or its factory.
using FieldRow = Tuple<String, String, String, int64_t, Any, Any>;

const TVMFFITypeInfo* ParentOf(const TVMFFITypeInfo* type) {
  return type->type_ancestors[type->type_depth - 1];
}

int64_t RoundUp(int64_t size, int64_t alignment) { return (size + alignment - 1) & -alignment; }

// Where the fields of a subclass start. As in C++ that is within the padding at the end of the
// parent, unless the parent may be hiding a member there.
int64_t EndOf(const TVMFFITypeInfo* type) {
  if (type->metadata == nullptr) {
    impl::Throw("TypeError", {"`", impl::View(type->type_key),
                              "` cannot be extended outside C++: it has no ObjectDef, so what its "
                              "objects hold is unknown"});
  }
  bool defined_here = type->metadata->creator == nullptr && HasCreator(type);
  if (!defined_here) return RequirePlainLayout(type);
  if (type->num_fields == 0) return EndOf(ParentOf(type));
  const TVMFFIFieldInfo& last = type->fields[type->num_fields - 1];
  return last.offset + last.size;
}

// A class that was refused after this step may try again, and gets the same index.
int32_t DeclareClass(const String& key, int32_t parent_index) {
  RequirePlainLayout(RequireObjectType(parent_index));
  const TVMFFITypeInfo* type = RequireObjectType(AddChildType(key.view(), parent_index));
  if (type->type_depth == 0 || ParentOf(type)->type_index != parent_index) {
    impl::Throw("ValueError",
                {"Type key '", key.view(), "' is already registered, with another parent"});
  }
  return type->type_index;
}

Function MakeSetter(SchemaConverter converter, const Storage& storage, bool is_link) {
  return Function::FromPacked(
      [converter = std::move(converter), put = storage.put, is_link](PackedArgs args, Any*) {
        Any value = converter(args[1]);
        if (is_link) LookOn();
        put(args[0].raw().v_ptr, std::move(value));
      });
}

template <int32_t kHint>
int GetLink(void* address, TVMFFIAny* out) {
  LookOn();
  return StorageOf(kHint).get(address, out);
}

// The fields of a type that were defined here, and that a cycle can pass through.
Links LinksOf(const TVMFFITypeInfo& type) {
  Links links;
  for (const TVMFFIFieldInfo& field : impl::AllFields(type)) {
    if (field.getter == &GetLink<kTVMFFIObject>) links.handles.push_back(field.offset);
    if (field.getter == &GetLink<kTVMFFIAny>) links.values.push_back(field.offset);
  }
  return links;
}

// Returns where the field ends.
int64_t RegisterField(int32_t type_index, const FieldRow& row, SchemaConverter converter,
                      int64_t start) {
  String name = row.get<0>(), doc = row.get<1>(), metadata = row.get<2>();
  TVMFFIFieldInfo field{};
  field.name = impl::Span(name.view());
  field.doc = impl::Span(doc.view());
  field.metadata = impl::Span(metadata.view());
  field.flags = row.get<3>() | kTVMFFIFieldFlagBitSetterIsFunctionObj;
  field.field_static_type_index = converter.static_type_index();
  const Storage& storage = StorageOf(field.field_static_type_index);
  field.size = storage.size;
  field.alignment = storage.alignment;
  field.offset = RoundUp(start, storage.alignment);
  bool is_link = converter.can_lead_on();
  bool is_handle = field.field_static_type_index == kTVMFFIObject;
  field.getter = !is_link    ? storage.get
                 : is_handle ? &GetLink<kTVMFFIObject>
                             : &GetLink<kTVMFFIAny>;
  Function setter = MakeSetter(std::move(converter), storage, is_link);
  field.setter = impl::Header(setter);
  Any fallback = field.flags & kTVMFFIFieldFlagBitMaskHasDefault ? row.get<5>() : Any();
  field.default_value_or_factory = fallback.raw();
  impl::CheckStatus(TVMFFITypeRegisterField(type_index, &field));
  return field.offset + field.size;
}

void DefineClass(int32_t type_index, const Array<FieldRow>& rows, int32_t structural_kind,
                 const String& doc) {
  // All that can fail comes first, because nothing can be taken out of the registry.
  std::vector<SchemaConverter> converters;
  for (const FieldRow& row : rows) converters.emplace_back(Schema::Parse(row.get<4>()));
  const TVMFFITypeInfo* type = RequireObjectType(type_index);
  if (type_index < kTVMFFIDynObjectBegin || type->metadata != nullptr || type->num_fields != 0) {
    impl::Throw("ValueError", {"`", impl::View(type->type_key), "` is not waiting for its fields"});
  }
  int64_t end = EndOf(ParentOf(type));

  for (size_t i = 0; i < converters.size(); ++i) {
    end = RegisterField(type_index, rows[i], std::move(converters[i]), end);
  }
  impl::ValueFields value_fields(type_index);
  for (int32_t i = 0; i < type->num_fields; ++i) {
    int32_t hint = type->fields[i].field_static_type_index;
    if (hint == kTVMFFIAny || hint == kTVMFFIObject) value_fields.Add(type->fields[i].offset);
  }
  value_fields.Register();
  TVMFFITypeMetadata metadata{impl::Span(doc.view()), nullptr,
                              static_cast<int32_t>(RoundUp(end, 8)),
                              static_cast<TVMFFISEqHashKind>(structural_kind)};
  impl::CheckStatus(TVMFFITypeRegisterMetadata(type_index, &metadata));
  SetTypeAttr(type_index, "__ffi_type_final__", false);
  Links links = LinksOf(*type);
  RequireType(type_index).is_searched = !links.handles.empty() || !links.values.empty();
  RegisterPlainLifecycle(type_index, metadata.total_size, std::move(links));
}

void DefineMethod(int32_t type_index, const String& name, const Function& function, bool is_static,
                  const String& doc, const String& metadata) {
  TVMFFIMethodInfo method{
      impl::Span(name.view()), impl::Span(doc.view()), impl::Span(metadata.view()),
      is_static ? kTVMFFIFieldFlagBitMaskIsStaticMethod : 0, AnyView(function).raw()};
  impl::CheckStatus(TVMFFITypeRegisterMethod(RequireObjectType(type_index)->type_index, &method));
}

}  // namespace

TVM_FFI_STATIC_INIT_BLOCK() {
  namespace refl = reflection;
  refl::GlobalDef()
      .def("ffi._DeclareClass", DeclareClass, "Give a new type an index, before it has fields.",
           refl::arg("type_key"), refl::arg("parent_index"), refl::keep_gil())
      .def("ffi._DefineClass", DefineClass,
           "Lay out a declared type. A field is (name, doc, metadata, flags, schema, default).",
           refl::arg("type_index"), refl::arg("fields"), refl::arg("structural_kind"),
           refl::arg("doc"), refl::keep_gil())
      .def("ffi._DefineMethod", DefineMethod, "Add a method to a type.", refl::arg("type_index"),
           refl::arg("name"), refl::arg("function"), refl::arg("is_static"), refl::arg("doc"),
           refl::arg("metadata"), refl::keep_gil());
}

}  // namespace tvm::ffi::runtime
