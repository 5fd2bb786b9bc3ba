// Registers global functions and classes, usually in a TVM_FFI_STATIC_INIT_BLOCK:
//
//   namespace refl = tvm::ffi::reflection;
//   refl::GlobalDef().def("geometry.area", Area, refl::arg("width"), refl::arg("height") = 1.0);
//   refl::ObjectDef<PointObj>("A point in the plane.")
//       .def_rw("x", &PointObj::x)
//       .def("norm", &PointObj::Norm, "The distance from the origin.");
//
// Each definition ends with optional extras: a doc, and those of arg.h and traits.h.
#ifndef TVM_FFI_REFLECTION_REGISTRY_H_
#define TVM_FFI_REFLECTION_REGISTRY_H_

#include <tvm/ffi/container/map.h>
#include <tvm/ffi/container/variant.h>
#include <tvm/ffi/reflection/creator.h>
#include <tvm/ffi/reflection/impl/member_bytes.h>
#include <tvm/ffi/reflection/impl/registration.h>

namespace tvm::ffi::reflection {

// From the handle, which is how reflection counts.
template <typename Class, typename T>
inline int64_t GetFieldByteOffsetToObject(T Class::* field) {
  ptrdiff_t offset;  // the Itanium C++ ABI stores a pointer to a data member as its offset
  static_assert(sizeof field == sizeof offset, "a field is needed, not a method");
  std::memcpy(&offset, &field, sizeof offset);
  return offset - impl::HeaderOffset<Class>();
}

class TVM_FFI_LOCAL GlobalDef {
 public:
  template <typename F, typename... Extras>
  GlobalDef& def(const char* name, F function, const Extras&... extras) {
    impl::Define(impl::kNoOwner, name, false, std::move(function), {extras...});
    return *this;
  }

  // A member function, which takes its object as the first argument.
  template <typename F, typename... Extras>
  GlobalDef& def_method(const char* name, F method, const Extras&... extras) {
    impl::Define(impl::kNoOwner, name, std::is_member_function_pointer_v<F>, std::move(method),
                 {extras...});
    return *this;
  }

  // A callable of (PackedArgs, Any* result).
  template <typename F, typename... Extras>
  GlobalDef& def_packed(const char* name, F packed, const Extras&... extras) {
    return def(name, Function::FromPacked(std::move(packed)), extras...);
  }
};

// The class is complete when this object dies. Unless it was given a constructor, it then gets one
// with a parameter for each field, provided that it can be made with no arguments or UnsafeInit.
template <typename Class>
class TVM_FFI_LOCAL ObjectDef {
 public:
  // The extras are a doc and `init(false)`.
  template <typename... Extras>
  explicit ObjectDef(const Extras&... extras) {
    facts_.metadata.total_size = sizeof(Class);
    facts_.metadata.structural_eq_hash_kind = Class::_type_s_eq_hash_kind;
    if constexpr (std::is_default_constructible_v<Class> ||
                  std::is_constructible_v<Class, UnsafeInit>) {
      facts_.metadata.creator = &impl::CreateBlank<Class>;
    }
    if constexpr (std::is_copy_constructible_v<Class>) facts_.copy = &impl::CopyObject<Class>;
    (Add(extras), ...);
    impl::CheckStatus(TVMFFITypeRegisterMetadata(facts_.index, &facts_.metadata));
    if constexpr (!std::is_abstract_v<Class>) impl::RegisterMemberBytes<Class>(facts_.index);
  }
  ObjectDef(const ObjectDef&) = delete;
  ~ObjectDef() noexcept(false) {
    if (std::uncaught_exceptions() == unwinding_) {
      value_fields_.Register();
      impl::FinishClass(facts_);
    }
  }

  template <typename T, typename Base, typename... Extras>
  ObjectDef& def_ro(const char* name, T Base::* field, const Extras&... extras) {
    return Field<T>(name, field, false, extras...);
  }
  template <typename T, typename Base, typename... Extras>
  ObjectDef& def_rw(const char* name, T Base::* field, const Extras&... extras) {
    static_assert(Class::_type_mutable,
                  "a writable field needs `_type_mutable = true` in its class");
    return Field<T>(name, field, true, extras...);
  }

  // A member function, or any callable that takes the object first.
  template <typename F, typename... Extras>
  ObjectDef& def(const char* name, F method, const Extras&... extras) {
    impl::Define(facts_.index, name, true, std::move(method), {extras...});
    return *this;
  }
  template <typename F, typename... Extras>
  ObjectDef& def_static(const char* name, F function, const Extras&... extras) {
    impl::Define(facts_.index, name, false, std::move(function), {extras...});
    return *this;
  }
  template <typename... Args, typename... Extras>
  ObjectDef& def(init<Args...>, const Extras&... extras) {
    const char* name = type_attr::kInit.name;
    auto* construct = impl::NewTypedFunction(Constructor<Args...>{}, {});
    facts_.generate_init = false;
    return def_type_attr(name,
                         impl::RegisterTyped(facts_.index, name, false, construct, {extras...}));
  }

  template <typename T>
  ObjectDef& def_type_attr(const char* name, T value) {
    impl::DefineAttr(facts_.index, name, std::move(value));
    return *this;
  }
  // Lets other languages convert a value to this type, as a parameter of type `Ref` would.
  template <typename Ref>
  ObjectDef& def_convert() {
    impl::DefineConvert<Ref>(facts_.index);
    return *this;
  }

 protected:
  template <typename... Args>
  struct Constructor {
    Arc<Class> operator()(Args... args) const {
      return make_arc<Class>(std::forward<Args>(args)...);
    }
  };

  impl::ClassFacts facts_{Class::_GetOrAllocRuntimeTypeIndex(),
                          {},
                          nullptr,
                          Class::_type_final,
                          Class::_type_mutable,
                          true};

 private:
  void Add(const char* doc) { facts_.metadata.doc = impl::Span(doc); }
  void Add(const init<>& option) { facts_.generate_init = option.flags() == 0; }

  template <typename T, typename... Extras>
  ObjectDef& Field(const char* name, T Class::* field, bool writable, const Extras&... extras) {
    using Stored = std::remove_cv_t<T>;
    impl::FieldBuilder builder(impl::FieldOfType<Stored>(), &impl::SetField<Stored>);
    (builder.Add(extras), ...);
    int64_t offset = GetFieldByteOffsetToObject(field);
    if constexpr (impl::kIsValueField<Stored>) value_fields_.Add(offset);
    builder.Register(facts_.index, name, offset, writable, impl::kTypeSchema<T>,
                     impl::kExactSchema<T>);
    return *this;
  }

  impl::ValueFields value_fields_{facts_.index};
  int unwinding_ = std::uncaught_exceptions();
};

// Sets a class's entries in attribute columns, from any library.
template <typename Class, typename = void>
class TVM_FFI_LOCAL TypeAttrDef {
 public:
  // A value, or a callable to be stored as a Function.
  template <typename T>
  TypeAttrDef& def(const char* name, T value) {
    impl::DefineAttr(index_, name, std::move(value));
    return *this;
  }
  template <typename T>
  TypeAttrDef& attr(const char* name, T value) {
    return def(name, std::move(value));
  }
  template <typename T, typename Value>
  TypeAttrDef& attr(AttrKey<T> key, Value&& value) {
    return def(key.name, T(std::forward<Value>(value)));
  }
  template <auto kFunction, typename T>
  TypeAttrDef& native_fn_attr(AttrKey<T> key) {
    return def(key.name, T::template FromNative<kFunction>());
  }
  template <typename Ref>
  TypeAttrDef& def_convert() {
    impl::DefineConvert<Ref>(index_);
    return *this;
  }

 private:
  int32_t index_ = Class::_GetOrAllocRuntimeTypeIndex();
};

inline void EnsureTypeAttrColumn(std::string_view name) {
  impl::RegisterAttr(kTVMFFINone, name, {});
}

template <typename T>
inline void EnsureTypeAttrColumn(AttrKey<T> key) {
  EnsureTypeAttrColumn(key.name);
}

}  // namespace tvm::ffi::reflection

#endif  // TVM_FFI_REFLECTION_REGISTRY_H_
