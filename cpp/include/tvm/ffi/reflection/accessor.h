// Reads what a type has registered: its fields, methods and attributes.
#ifndef TVM_FFI_REFLECTION_ACCESSOR_H_
#define TVM_FFI_REFLECTION_ACCESSOR_H_

#include <tvm/ffi/function.h>
#include <tvm/ffi/reflection/impl/all_fields.h>
#include <tvm/ffi/reflection/native_function.h>

namespace tvm::ffi {
namespace reflection {

// The name of an attribute column, with the type of its entries.
template <typename T>
struct AttrKey {
  using ValueType = T;

  // Empty if the type has no entry.
  std::optional<T> ValueFrom(AnyView entry) const {
    if (entry == nullptr) return std::nullopt;
    return entry.cast<T>();
  }

  const char* name;
};

inline TVMFFIByteArray AsByteArray(const char* text) { return impl::Span(text); }

// One attribute of every type. Attributes are not inherited.
class TypeAttrColumn {
 public:
  explicit TypeAttrColumn(std::string_view name) : column_(impl::FindColumn(name)) {
    if (column_ == nullptr)
      impl::Throw("RuntimeError",
                  {"Cannot find type attribute ", name, ": no type has registered it"});
  }
  template <typename T>
  explicit TypeAttrColumn(AttrKey<T> key) : TypeAttrColumn(key.name) {}

  // None if the type has no entry.
  AnyView operator[](int32_t type_index) const {
    return AnyView::CopyFromTVMFFIAny(impl::ColumnEntry(column_, type_index));
  }

 private:
  const TVMFFITypeAttrColumn* column_;
};

// Visits the fields of the ancestors and then the type's own, until `visit` returns true.
template <typename Visit>
inline bool ForEachFieldInfoWithEarlyStop(const TypeInfo* type, Visit visit) {
  for (const TVMFFIFieldInfo& field : impl::AllFields(*type)) {
    if (visit(&field)) return true;
  }
  return false;
}

template <typename Visit>
inline void ForEachFieldInfo(const TypeInfo* type, Visit visit) {
  ForEachFieldInfoWithEarlyStop(type, [&](const TVMFFIFieldInfo* field) {
    visit(field);
    return false;
  });
}

// These two search the type's own members.
inline const TVMFFIFieldInfo* GetFieldInfo(std::string_view type_key, const char* name) {
  const TypeInfo* type = TVMFFIGetTypeInfo(TypeKeyToIndex(type_key));
  for (int32_t i = 0; i < type->num_fields; ++i) {
    if (impl::View(type->fields[i].name) == name) return type->fields + i;
  }
  impl::Throw("RuntimeError", {"Cannot find field `", name, "` in ", type_key});
}

inline const TVMFFIMethodInfo* GetMethodInfo(std::string_view type_key, const char* name) {
  const TypeInfo* type = TVMFFIGetTypeInfo(TypeKeyToIndex(type_key));
  for (int32_t i = 0; i < type->num_methods; ++i) {
    if (impl::View(type->methods[i].name) == name) return type->methods + i;
  }
  impl::Throw("RuntimeError", {"Cannot find method `", name, "` in ", type_key});
}

inline Function GetMethod(std::string_view type_key, const char* name) {
  return impl::CopyStrictly<Function>(GetMethodInfo(type_key, name)->method);
}

// These two take the address of the field and return a status.
inline int CallFieldSetter(const TVMFFIFieldInfo* field, void* address, const TVMFFIAny* value) {
  if ((field->flags & kTVMFFIFieldFlagBitSetterIsFunctionObj) == 0) {
    return reinterpret_cast<TVMFFIFieldSetter>(field->setter)(address, value);
  }
  TVMFFIAny args[] = {impl::PointerValue(kTVMFFIOpaquePtr, address), *value};
  Any ignored;
  return TVMFFIFunctionCall(field->setter, args, 2, ignored.slot());
}

inline int CallFieldSetterToDefault(const TVMFFIFieldInfo* field, void* address) {
  const TVMFFIAny& stored = field->default_value_or_factory;
  if ((field->flags & kTVMFFIFieldFlagBitMaskDefaultFromFactory) == 0) {
    return CallFieldSetter(field, address, &stored);
  }
  Any made;
  int status = TVMFFIFunctionCall(stored.v_obj, nullptr, 0, made.slot());
  return status != 0 ? status : CallFieldSetter(field, address, &made.raw());
}

inline void SetFieldToDefault(const TVMFFIFieldInfo* field, void* address) {
  impl::CheckStatus(CallFieldSetterToDefault(field, address));
}

}  // namespace reflection

namespace impl {

inline void* FieldAddress(const Object* object, const TVMFFIFieldInfo* field) noexcept {
  return reinterpret_cast<char*>(Header(object)) + field->offset;
}

// An object as a pointer, an ObjectPtr or a reference.
struct ObjectArg : Identity {
  using Identity::Identity;
  ObjectArg(const Object* object) : Identity(ObjectRef()) { address = object; }
};

class FieldAccess {
 public:
  explicit FieldAccess(const TVMFFIFieldInfo* field) : field_(field) {}
  FieldAccess(std::string_view type_key, const char* name)
      : field_(reflection::GetFieldInfo(type_key, name)) {}

 protected:
  const TVMFFIFieldInfo* field_;
};

}  // namespace impl

namespace reflection {

// The object must be of the field's type; that is not checked.
class FieldGetter : public impl::FieldAccess {
 public:
  using FieldAccess::FieldAccess;

  Any operator()(impl::ObjectArg object) const {
    Any value;
    impl::CheckStatus(field_->getter(impl::FieldAddress(object.address, field_), value.slot()));
    return value;
  }
};

class FieldSetter : public impl::FieldAccess {
 public:
  using FieldAccess::FieldAccess;

  void operator()(impl::ObjectArg object, AnyView value) const {
    impl::CheckStatus(
        CallFieldSetter(field_, impl::FieldAddress(object.address, field_), &value.raw()));
  }
};

}  // namespace reflection

// The columns that the core of the runtime gives a meaning to.
namespace type_attr {

template <typename T>
using Key = reflection::AttrKey<T>;

inline constexpr Key<bool> kTypeFinal{"__ffi_type_final__"}, kTypeMutable{"__ffi_type_mutable__"};
// True if the members that are not reflected may start anew when an object is stored and read back.
inline constexpr Key<bool> kDisposable{"__ffi_disposable__"};
inline constexpr Key<Function> kInit{"__ffi_init__"};
inline constexpr Key<TypedFunction<ObjectRef()>> kNew{"__ffi_new__"};
inline constexpr Key<TypedFunction<ObjectRef(const Object*)>> kShallowCopy{"__ffi_shallow_copy__"};
inline constexpr Key<TypedFunction<Any(AnyView)>> kConvert{"__ffi_convert__"};
inline constexpr Key<Any> kConvertTypeSchema{"__ffi_convert_type_schema__"};
inline constexpr Key<reflection::NativeFunctionView<int64_t(const Any&)>> kAnyHash{"__any_hash__"};
inline constexpr Key<reflection::NativeFunctionView<bool(const Any&, const Any&)>> kAnyEqual{
    "__any_equal__"};

}  // namespace type_attr

namespace reflection {
namespace type_attr = ffi::type_attr;
}
}  // namespace tvm::ffi

#endif  // TVM_FFI_REFLECTION_ACCESSOR_H_
