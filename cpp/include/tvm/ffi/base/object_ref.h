// ObjectRef, the base of the handle classes that users pass around.
#ifndef TVM_FFI_BASE_OBJECT_REF_H_
#define TVM_FFI_BASE_OBJECT_REF_H_

#include <tvm/ffi/base/object_ptr.h>

#include <optional>

namespace tvm::ffi {

// Says how a C++ type maps to values; base/type_traits.h describes its members.
template <typename T, typename = void>
struct TVM_FFI_LOCAL TypeTraits;

class ObjectRef;

namespace impl {

const ObjectPtr<Object>& PointerOf(const ObjectRef& ref) noexcept;

template <typename T>
T CopyStrictly(const TVMFFIAny& value);
template <typename T>
void RequireStrictly(const TVMFFIAny& value);

}  // namespace impl

class ObjectRef {
 public:
  using ContainerType = Object;
  static constexpr bool _type_is_nullable = true;
  // Whether every instance of ContainerType is a valid value of this class.
  static constexpr bool _type_container_is_exact = true;

  ObjectRef() = default;
  explicit ObjectRef(UnsafeInit) noexcept {}
  explicit ObjectRef(ObjectPtr<Object> object) noexcept : data_(std::move(object)) {}

  // These compare identity.
  bool same_as(const ObjectRef& other) const { return get() == other.get(); }
  bool operator==(const ObjectRef& other) const { return same_as(other); }
  bool operator!=(const ObjectRef& other) const { return !same_as(other); }
  bool operator<(const ObjectRef& other) const { return get() < other.get(); }

  const Object* get() const { return data_.get(); }
  const Object* operator->() const { return get(); }
  bool defined() const { return get() != nullptr; }
  bool unique() const { return data_.unique(); }
  int use_count() const { return data_.use_count(); }
  int32_t type_index() const { return defined() ? get()->type_index() : kTVMFFINone; }
  std::string GetTypeKey() const { return TypeIndexToTypeKey(type_index()); }

  // The object as a T, or null.
  template <typename T, impl::If<std::is_base_of_v<Object, T>> = 0>
  const T* as() const& {
    return defined() && get()->IsInstance<T>() ? static_cast<const T*>(get()) : nullptr;
  }

  // This reference as another class, if the object is one. Nothing is converted.
  template <typename Ref, impl::If<!std::is_base_of_v<Object, Ref>> = 0>
  std::optional<Ref> as() const& {
    TVMFFIAny value = impl::ObjectValue(impl::Header(get()));
    if (!TypeTraits<Ref>::CheckAnyStrict(&value)) return std::nullopt;
    return TypeTraits<Ref>::CopyFromAnyViewAfterCheck(&value);
  }

  template <typename Ref>
  Ref as_or_throw() const& {
    return impl::CopyStrictly<Ref>(impl::ObjectValue(impl::Header(get())));
  }

  // On a temporary these move the reference out, so that a sole one stays the only one.
  template <typename Ref, impl::If<std::is_base_of_v<ObjectRef, Ref>> = 0>
  std::optional<Ref> as() && {
    TVMFFIAny value = impl::ObjectValue(impl::Header(get()));
    if (!TypeTraits<Ref>::CheckAnyStrict(&value)) return std::nullopt;
    return MoveAs<Ref>();
  }
  template <typename Ref, impl::If<std::is_base_of_v<ObjectRef, Ref>> = 0>
  Ref as_or_throw() && {
    impl::RequireStrictly<Ref>(impl::ObjectValue(impl::Header(get())));
    return MoveAs<Ref>();
  }

 protected:
  Object* get_mutable() const { return data_.get(); }

  ObjectPtr<Object> data_;

 private:
  friend const ObjectPtr<Object>& impl::PointerOf(const ObjectRef&) noexcept;

  template <typename Ref>
  Ref MoveAs() {
    TVMFFIAny owned = impl::ObjectValue(impl::Detach(std::move(data_)));
    Ref ref = TypeTraits<Ref>::MoveFromAnyAfterCheck(&owned);
    impl::Release(owned);  // unless the traits took it
    return ref;
  }
};

// Whether every object of the class `Class` is a valid value of the reference class `Ref`.
template <typename Ref, typename Class,
          typename = std::enable_if_t<std::is_base_of_v<ObjectRef, Ref> &&
                                      std::is_base_of_v<Object, Class>>>
inline constexpr bool object_ref_contains_v =
    Ref::_type_container_is_exact && std::is_base_of_v<typename Ref::ContainerType, Class>;

namespace impl {

inline const ObjectPtr<Object>& PointerOf(const ObjectRef& ref) noexcept { return ref.data_; }

inline ObjectPtr<Object>& PointerOf(ObjectRef& ref) noexcept {
  return const_cast<ObjectPtr<Object>&>(PointerOf(static_cast<const ObjectRef&>(ref)));
}

inline TVMFFIObject* Header(const ObjectRef& ref) noexcept { return Header(ref.get()); }

inline TVMFFIObject* Detach(ObjectRef&& ref) noexcept { return Detach(std::move(PointerOf(ref))); }

// A Ref to `object`, whose type is not checked.
template <typename Ref>
inline Ref Wrap(ObjectPtr<Object> object) {
  Ref ref{UnsafeInit{}};
  PointerOf(ref).swap(object);
  return ref;
}

// The address of whatever a reference or pointer refers to.
struct Identity {
  Identity(const ObjectRef& ref) : address(ref.get()) {}
  template <typename T>
  Identity(const ObjectPtr<T>& pointer) : address(pointer.get()) {}
  template <typename T, typename = decltype(std::declval<const T&>().identity())>
  Identity(const T& holder) : address(holder.identity()) {}

  const Object* address;
};

}  // namespace impl

struct ObjectPtrHash {
  size_t operator()(impl::Identity key) const { return reinterpret_cast<size_t>(key.address); }
};

struct ObjectPtrEqual {
  bool operator()(impl::Identity a, impl::Identity b) const { return a.address == b.address; }
};

}  // namespace tvm::ffi

#define TVM_FFI_IMPL_REF_METHODS(Ref, Parent, Class, nullable)                         \
  explicit Ref(::tvm::ffi::UnsafeInit blank) : Parent(blank) {}                        \
  TVM_FFI_DEFINE_DEFAULT_COPY_MOVE_AND_ASSIGN(Ref)                                     \
  using __PtrType = ::std::conditional_t<(Class::_type_mutable), Class, const Class>*; \
  __PtrType get() const { return static_cast<__PtrType>(this->data_.get()); }          \
  __PtrType operator->() const { return get(); }                                       \
  [[maybe_unused]] static constexpr bool _type_is_nullable = nullable;                 \
  using ContainerType = Class

// The members of a reference class that accepts None.
#define TVM_FFI_DEFINE_OBJECT_REF_METHODS_NULLABLE(Ref, Parent, Class)                   \
  Ref() = default;                                                                       \
  explicit Ref(::tvm::ffi::ObjectPtr<Class> object) : Parent(::tvm::ffi::UnsafeInit{}) { \
    this->data_ = ::std::move(object);                                                   \
  }                                                                                      \
  TVM_FFI_IMPL_REF_METHODS(Ref, Parent, Class, true)

// The members of one that does not. Its own constructors assign `data_`.
#define TVM_FFI_DEFINE_OBJECT_REF_METHODS_NOTNULLABLE(Ref, Parent, Class) \
  TVM_FFI_IMPL_REF_METHODS(Ref, Parent, Class, false)

#endif  // TVM_FFI_BASE_OBJECT_REF_H_
