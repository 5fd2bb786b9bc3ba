// Objects and references to them, with their conversions to and from values.
//
//   class PointObj : public Object {
//    public:
//     double x = 0, y = 0;
//     TVM_FFI_DECLARE_OBJECT_INFO_FINAL("geometry.Point", PointObj, Object);
//   };
//   class Point : public ObjectRef {
//    public:
//     TVM_FFI_DEFINE_OBJECT_REF_METHODS_NULLABLE(Point, ObjectRef, PointObj);
//   };
//
// Sources expect this header, memory.h, error.h and type_traits.h each to bring the others. So that
// they form no cycle, what they share is defined under base/, each class in the header of its name.
#ifndef TVM_FFI_OBJECT_H_
#define TVM_FFI_OBJECT_H_

#include <tvm/ffi/base/check.h>
#include <tvm/ffi/base/object_unsafe.h>
#include <tvm/ffi/base/static_init.h>
#include <tvm/ffi/base/type_traits.h>

// Not used here, but sources count on getting them with this header.
#include <cstdarg>
#include <cstring>
#include <iostream>
#include <memory>
#include <vector>

namespace tvm::ffi {
namespace impl {

// Takes the handle out of an owned value that is an object or None.
inline TVMFFIObject* TakeObject(TVMFFIAny* value) noexcept {
  TVMFFIObject* handle = value->v_obj;
  *value = {};
  return handle;
}

// What does not depend on the class that holds the object.
template <typename Class, bool kNullable>
struct HandleTraits : TypeTraitsBase {
  static constexpr int32_t field_static_type_index = kTVMFFIObject;

  static bool CheckAnyStrict(const TVMFFIAny* value) {
    return value->type_index == kTVMFFINone ? kNullable : IsInstance<Class>(value->type_index);
  }
  static std::string TypeStr() { return Class::_type_key; }
  static std::string TypeSchema() { return Schema(Class::_type_key); }
};

template <typename Pointer, typename Class, bool kNullable>
struct PointerTraits : HandleTraits<Class, kNullable> {
  static void CopyToAnyView(const Pointer& pointer, TVMFFIAny* out) {
    *out = ObjectValue(Header(pointer.get()));
  }
  static void MoveToAny(Pointer pointer, TVMFFIAny* out) {
    *out = ObjectValue(Detach(static_cast<ObjectPtr<Class>&&>(pointer)));
  }
  static Pointer CopyFromAnyViewAfterCheck(const TVMFFIAny* value) {
    return From(Share<Class>(value->v_obj));
  }
  static Pointer MoveFromAnyAfterCheck(TVMFFIAny* value) {
    return From(Adopt<Class>(TakeObject(value)));
  }
  static std::optional<Pointer> TryCastFromAnyView(const TVMFFIAny* value) {
    if (!PointerTraits::CheckAnyStrict(value)) return std::nullopt;
    return CopyFromAnyViewAfterCheck(value);
  }

 private:
  static Pointer From(ObjectPtr<Class> object) {
    if constexpr (kNullable) {
      return object;
    } else {
      return {UnsafeInit{}, std::move(object)};
    }
  }
};

}  // namespace impl

template <typename Ref>
struct ObjectRefTypeTraitsBase
    : impl::HandleTraits<typename Ref::ContainerType, Ref::_type_is_nullable> {
  using ContainerType = typename Ref::ContainerType;

  static void CopyToAnyView(const Ref& ref, TVMFFIAny* out) {
    *out = impl::ObjectValue(impl::Header(ref));
  }
  static void MoveToAny(Ref ref, TVMFFIAny* out) {
    *out = impl::ObjectValue(impl::Detach(std::move(ref)));
  }
  static Ref CopyFromAnyViewAfterCheck(const TVMFFIAny* value) {
    return impl::Wrap<Ref>(impl::Share(value->v_obj));
  }
  static Ref MoveFromAnyAfterCheck(TVMFFIAny* value) {
    return impl::Wrap<Ref>(impl::Adopt(impl::TakeObject(value)));
  }
  static std::optional<Ref> TryCastFromAnyView(const TVMFFIAny* value) {
    if (!ObjectRefTypeTraitsBase::CheckAnyStrict(value)) return std::nullopt;
    return CopyFromAnyViewAfterCheck(value);
  }
  static std::string ExactSchema() {
    return impl::Annotated(impl::kTypeSchema<Ref>, Ref::_type_is_nullable);
  }
};

// For a reference class that can also be made from `Sources`; see FallbackOnlyTraitsBase.
template <typename Ref, typename... Sources>
struct ObjectRefWithFallbackTraitsBase : ObjectRefTypeTraitsBase<Ref> {
  static std::optional<Ref> TryCastFromAnyView(const TVMFFIAny* value) {
    if (auto ref = ObjectRefTypeTraitsBase<Ref>::TryCastFromAnyView(value)) return ref;
    return impl::TryFallbacks<Ref, Sources...>(value);
  }
  static std::string ExactSchema() {
    return impl::Annotated(impl::kTypeSchema<Ref>, Ref::_type_is_nullable,
                           {impl::kTypeSchema<Sources>...});
  }
};

template <typename Ref>
struct TypeTraits<
    Ref, std::enable_if_t<use_default_type_traits_v<Ref> && std::is_base_of_v<ObjectRef, Ref>>>
    : ObjectRefTypeTraitsBase<Ref> {};

// A value has no way to say that its object is const.
template <typename Class>
struct TypeTraits<Arc<Class>, std::enable_if_t<!std::is_const_v<Class>>>
    : impl::PointerTraits<Arc<Class>, Class, false> {};

template <typename Class>
struct TypeTraits<ObjectPtr<Class>, std::enable_if_t<!std::is_const_v<Class>>>
    : impl::PointerTraits<ObjectPtr<Class>, Class, true> {
  static std::string TypeSchema() {
    return impl::Schema("Optional", {impl::kTypeSchema<Arc<Class>>});
  }
};

// A plain pointer borrows its object, and is never null as a parameter.
template <typename Class>
struct TypeTraits<Class*, std::enable_if_t<std::is_base_of_v<Object, Class>>>
    : impl::HandleTraits<Class, false> {
  static constexpr int32_t field_static_type_index = kTVMFFIAny;

  static void CopyToAnyView(Class* object, TVMFFIAny* out) {
    *out = impl::ObjectValue(impl::Header(object));
  }
  static void MoveToAny(Class* object, TVMFFIAny* out) {
    CopyToAnyView(object, out);
    impl::Retain(*out);
  }
  static Class* CopyFromAnyViewAfterCheck(const TVMFFIAny* value) {
    return impl::FromHeader<Class>(value->v_obj);
  }
  static Class* MoveFromAnyAfterCheck(TVMFFIAny* value) { return CopyFromAnyViewAfterCheck(value); }
  static std::optional<Class*> TryCastFromAnyView(const TVMFFIAny* value) {
    if (!TypeTraits::CheckAnyStrict(value)) return std::nullopt;
    return CopyFromAnyViewAfterCheck(value);
  }
};

}  // namespace tvm::ffi

#endif  // TVM_FFI_OBJECT_H_
