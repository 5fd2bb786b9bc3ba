// AnyView, a borrowed value of any type, and Any, an owned one.
#ifndef TVM_FFI_ANY_H_
#define TVM_FFI_ANY_H_

#include <tvm/ffi/string.h>

namespace tvm::ffi {

class Any;
class AnyView;

namespace impl {

// The 16 bytes of a value, and the ways to read them.
class ValueReader {
 public:
  int32_t type_index() const noexcept { return raw_.type_index; }
  std::string GetTypeKey() const { return TypeIndexToTypeKey(type_index()); }
  const TVMFFIAny& raw() const noexcept { return raw_; }

  // The value if it is a T as it stands: a pointer for an object class, else an optional.
  template <typename T, If<!std::is_base_of_v<Object, T>> = 0>
  std::optional<T> as() const {
    if (!Traits<T>::CheckAnyStrict(&raw_)) return std::nullopt;
    return Traits<T>::CopyFromAnyViewAfterCheck(&raw_);
  }
  template <typename T, If<std::is_base_of_v<Object, T>> = 0>
  const T* as() const {
    return IsInstance<T>(type_index()) ? FromHeader<T>(raw_.v_obj) : nullptr;
  }
  template <typename T>
  T as_or_throw() const {
    return CopyStrictly<T>(raw_);
  }

  // The value converted to T, as an argument would be.
  template <typename T>
  std::optional<T> try_cast() const {
    return Traits<T>::TryCastFromAnyView(&raw_);
  }
  template <typename T>
  T cast() const {
    return Cast<T>(raw_);
  }

  // Identity, for objects; the same bits, for everything else.
  bool same_as(const ValueReader& other) const noexcept { return SameBits(raw_, other.raw_); }
  bool same_as(const ObjectRef& other) const noexcept {
    return SameBits(raw_, ObjectValue(Header(other)));
  }
  bool operator==(std::nullptr_t) const noexcept { return type_index() == kTVMFFINone; }
  bool operator!=(std::nullptr_t) const noexcept { return type_index() != kTVMFFINone; }

 protected:
  TVMFFIAny raw_{};
};

}  // namespace impl

// Valid only while what it was made from lives.
class AnyView : public impl::ValueReader {
 public:
  AnyView() = default;
  template <typename T, impl::If<TypeTraits<T>::convert_enabled> = 0>
  AnyView(const T& value) {
    TypeTraits<T>::CopyToAnyView(value, &raw_);
  }

  using ValueReader::same_as;
  template <typename T,
            impl::If<!std::is_base_of_v<ObjectRef, T> && TypeTraits<T>::convert_enabled> = 0>
  bool same_as(const T& other) const {
    return same_as(AnyView(other));
  }

  void reset() noexcept { raw_ = {}; }
  void swap(AnyView& other) noexcept { std::swap(raw_, other.raw_); }

  TVMFFIAny CopyToTVMFFIAny() const noexcept { return raw_; }
  static AnyView CopyFromTVMFFIAny(TVMFFIAny raw) noexcept {
    AnyView view;
    view.raw_ = raw;
    return view;
  }
};

class Any : public impl::ValueReader {
 public:
  Any() = default;
  Any(const Any& other) noexcept : ValueReader(other) { impl::Retain(raw_); }
  Any(Any&& other) noexcept { raw_ = other.Detach(); }
  Any(const AnyView& view) {
    if (view.type_index() >= kTVMFFIRawStr && view.type_index() <= kTVMFFIObjectRValueRef) {
      impl::CheckStatus(TVMFFIAnyViewToOwnedAny(&view.raw(), &raw_));
    } else {
      impl::Retain(raw_ = view.raw());
    }
  }
  template <typename T, impl::If<TypeTraits<T>::convert_enabled> = 0>
  Any(T value) {
    TypeTraits<T>::MoveToAny(std::move(value), &raw_);
  }
  ~Any() { impl::Release(raw_); }

  // The old value goes last, since its destructor may look at this one.
  Any& operator=(Any other) noexcept {
    swap(other);
    return *this;
  }
  void swap(Any& other) noexcept { std::swap(raw_, other.raw_); }
  void reset() { impl::Release(Detach()); }

  operator AnyView() const noexcept { return AnyView::CopyFromTVMFFIAny(raw_); }

  using ValueReader::same_as;
  template <typename T,
            impl::If<!std::is_base_of_v<ObjectRef, T> && TypeTraits<T>::convert_enabled> = 0>
  bool same_as(const T& other) const {
    return same_as(AnyView(other));
  }

  // On a temporary these move the content out, so that a sole reference stays the only one.
  template <typename T>
  TVM_FFI_LOCAL T cast() const& {
    return impl::Cast<T>(raw_);
  }
  template <typename T>
  TVM_FFI_LOCAL T cast() && {
    if constexpr (impl::Traits<T>::storage_enabled) {
      if (impl::Traits<T>::CheckAnyStrict(&raw_))
        return impl::Traits<T>::MoveFromAnyAfterCheck(&raw_);
    }
    return impl::Cast<T>(raw_);
  }
  template <typename T>
  TVM_FFI_LOCAL T as_or_throw() const& {
    return impl::CopyStrictly<T>(raw_);
  }
  template <typename T>
  TVM_FFI_LOCAL T as_or_throw() && {
    impl::RequireStrictly<T>(raw_);
    return impl::Traits<T>::MoveFromAnyAfterCheck(&raw_);
  }
  template <typename T>
  TVM_FFI_LOCAL auto as() const& {
    return ValueReader::as<T>();
  }
  template <typename T, impl::If<!std::is_base_of_v<Object, T>> = 0>
  TVM_FFI_LOCAL std::optional<T> as() && {
    if (!impl::Traits<T>::CheckAnyStrict(&raw_)) return std::nullopt;
    return impl::Traits<T>::MoveFromAnyAfterCheck(&raw_);
  }

  // To and from an owned value of the C interface.
  static Any Adopt(TVMFFIAny owned) noexcept {
    Any any;
    any.raw_ = owned;
    return any;
  }
  TVMFFIAny Detach() noexcept {
    TVMFFIAny owned = raw_;
    raw_ = {};
    return owned;
  }
  // For a C function to write an owned value into. This Any must hold no object.
  TVMFFIAny* slot() noexcept { return &raw_; }
};

// Hash and equality as the keys of a Map have them.
struct AnyHash {
  uint64_t operator()(const Any& key) const { return impl::KeyHash(key.raw()); }
};

struct AnyEqual {
  bool operator()(const Any& a, const Any& b) const { return impl::KeyEqual(a.raw(), b.raw()); }
};

namespace impl {

template <typename T>
struct AnyTraits : TypeTraitsBase {
  static bool CheckAnyStrict(const TVMFFIAny*) { return true; }
  static T CopyFromAnyViewAfterCheck(const TVMFFIAny* value) {
    return AnyView::CopyFromTVMFFIAny(*value);
  }
  static T MoveFromAnyAfterCheck(TVMFFIAny* value) {
    if constexpr (std::is_same_v<T, Any>) return std::move(*reinterpret_cast<Any*>(value));
    return CopyFromAnyViewAfterCheck(value);
  }
  static std::optional<T> TryCastFromAnyView(const TVMFFIAny* value) {
    return CopyFromAnyViewAfterCheck(value);
  }
  static std::string TypeStr() { return std::is_same_v<T, Any> ? "Any" : "AnyView"; }
  static std::string TypeSchema() { return Schema("Any"); }
};

template <>
struct TraitsOf<Any> {
  using type = AnyTraits<Any>;
};
template <>
struct TraitsOf<AnyView> {
  using type = AnyTraits<AnyView>;
};

// As the constructor of Any, but with one readable error for a type that has no traits.
template <typename T>
TVM_FFI_INLINE Any ToAny(T&& value) {
  if constexpr (std::is_constructible_v<Any, T>) {
    return Any(std::forward<T>(value));
  } else {
    TypeTraits<Bare<T>>::Refuse();
  }
}

// Reads a value that is known to be a T.
template <typename T>
inline T Read(const TVMFFIAny& value) {
  return Traits<T>::CopyFromAnyViewAfterCheck(&value);
}

}  // namespace impl

// Whether a T can be an element of a container.
template <typename T>
inline constexpr bool storage_enabled_v = std::is_same_v<T, Any> || TypeTraits<T>::storage_enabled;

namespace impl {

// For the assertion of a container. A type with no traits at all fails an assertion of its own.
template <typename T>
inline constexpr bool kMayBeStored = storage_enabled_v<T> || !Traits<T>::convert_enabled;

}  // namespace impl

// Whether every stored `Narrow` is also a `Wide` as it stands.
template <typename Wide, typename Narrow>
inline constexpr bool type_subsumes_v =
    std::is_same_v<Wide, Any> || std::is_same_v<Wide, Narrow> || std::is_base_of_v<Wide, Narrow>;
template <typename Wide, typename Narrow>
inline constexpr bool type_subsumes_v<ObjectPtr<Wide>, ObjectPtr<Narrow>> =
    std::is_base_of_v<Wide, Narrow>;
template <typename Wide, typename Narrow>
inline constexpr bool type_subsumes_v<ObjectPtr<Wide>, Arc<Narrow>> =
    std::is_base_of_v<Wide, Narrow>;
template <typename Wide, typename Narrow>
inline constexpr bool type_subsumes_v<Arc<Wide>, Arc<Narrow>> = std::is_base_of_v<Wide, Narrow>;

namespace detail {

using ffi::storage_enabled_v;
template <typename... Types>
inline constexpr bool all_storage_enabled_v = (storage_enabled_v<Types> && ...);

// The unchecked value operations under the names that existing clients call them by.
struct AnyUnsafe : ObjectUnsafe {
  static TVMFFIAny MoveAnyToTVMFFIAny(Any&& any) { return any.Detach(); }
  static Any MoveTVMFFIAnyRawToAny(TVMFFIAny owned) { return Any::Adopt(owned); }
  static Any MoveTVMFFIAnyToAny(TVMFFIAny* owned) {
    Any any = Any::Adopt(*owned);
    *owned = {};
    return any;
  }
  static const TVMFFIAny* TVMFFIAnyPtrFromAny(const Any& any) { return &any.raw(); }

  template <typename T>
  static bool CheckAnyStrict(const impl::ValueReader& value) {
    return impl::Traits<T>::CheckAnyStrict(&value.raw());
  }
  template <typename T>
  static bool CheckAnyViewStrict(const impl::ValueReader& value) {
    return CheckAnyStrict<T>(value);
  }
  template <typename T>
  static T CopyFromAnyViewAfterCheck(const impl::ValueReader& value) {
    return impl::Read<T>(value.raw());
  }
  template <typename T>
  static T MoveFromAnyAfterCheck(Any&& any) {
    return impl::Traits<T>::MoveFromAnyAfterCheck(any.slot());
  }
  template <typename T>
  static T* RawObjectPtrFromAnyAfterCheck(const impl::ValueReader& value) {
    return impl::FromHeader<T>(value.raw().v_obj);
  }
  template <typename T>
  static T* RawObjectPtrFromAnyViewAfterCheck(const impl::ValueReader& value) {
    return RawObjectPtrFromAnyAfterCheck<T>(value);
  }
  template <typename T>
  static std::string GetMismatchTypeInfo(const impl::ValueReader& value) {
    return impl::Traits<T>::GetMismatchTypeInfo(&value.raw());
  }
};

}  // namespace detail
}  // namespace tvm::ffi

// Code within Apache TVM names these two without `ffi::`.
namespace tvm {
using ffi::Any;
using ffi::AnyView;
}  // namespace tvm

#endif  // TVM_FFI_ANY_H_
