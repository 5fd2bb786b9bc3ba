// Optional<T>: a T or None, in the layout that fields and exported symbols use.
#ifndef TVM_FFI_OPTIONAL_H_
#define TVM_FFI_OPTIONAL_H_

#include <tvm/ffi/any.h>

#include <optional>

namespace tvm::ffi {

template <typename T, typename = void>
class Optional;

template <typename T>
inline constexpr bool is_optional_type_v = false;
template <typename T>
inline constexpr bool is_optional_type_v<Optional<T>> = true;

namespace impl {

template <typename T>
inline constexpr bool kIsStdOptional = false;
template <typename T>
inline constexpr bool kIsStdOptional<std::optional<T>> = true;

[[noreturn]] TVM_FFI_OUTLINE void ThrowEmptyOptional() {
  Throw("RuntimeError", {"Bad optional access: the value is None"});
}

// The three storage forms. An Error is a reference too, but larger than one.
template <typename T>
inline constexpr bool kIsHandle = is_object_ptr_type_v<T> || is_arc_type_v<T> ||
                                  (std::is_base_of_v<ObjectRef, T> && !std::is_same_v<T, Error>);

template <typename T>
struct PointeeOf {
  using type = typename T::ContainerType;
};
template <typename Class>
struct PointeeOf<ObjectPtr<Class>> {
  using type = Class;
};
template <typename Class>
struct PointeeOf<Arc<Class>> {
  using type = Class;
};

template <typename T>
class HandleStorage {
 public:
  using ContainerType = typename PointeeOf<T>::type;

  bool has_value() const noexcept { return object_ != nullptr; }
  T operator*() const& { return Read<T>(raw()); }
  T operator*() && {
    TVMFFIAny owned = ObjectValue(Detach(std::move(object_)));
    return Traits<T>::MoveFromAnyAfterCheck(&owned);
  }
  const ContainerType* get() const { return static_cast<const ContainerType*>(object_.get()); }
  const ContainerType* operator->() const { return get(); }
  const Object* identity() const { return object_.get(); }
  bool same_as(Identity other) const { return identity() == other.address; }
  bool unique() const { return object_.unique(); }
  int use_count() const { return object_.use_count(); }
  TVMFFIAny raw() const noexcept { return ObjectValue(Header(object_.get())); }

 protected:
  void Put(T value) { object_ = Adopt(Any(std::move(value)).Detach().v_obj); }

 private:
  ObjectPtr<Object> object_;
};

template <typename T>
class ValueStorage {
 public:
  bool has_value() const noexcept { return value_ != nullptr; }
  T operator*() const& { return Read<T>(raw()); }
  T operator*() && { return Traits<T>::MoveFromAnyAfterCheck(value_.slot()); }
  bool same_as(const ValueStorage& other) const { return value_.same_as(other.value_); }
  bool same_as(const T& other) const { return value_.same_as(other); }
  TVMFFIAny raw() const noexcept { return value_.raw(); }

 protected:
  void Put(T value) { value_ = std::move(value); }

 private:
  Any value_;
};

template <typename T>
class InlineStorage {
 public:
  bool has_value() const noexcept { return value_.has_value(); }
  const T& operator*() const& { return *value_; }
  T&& operator*() && { return *std::move(value_); }
  const T* operator->() const { return &*value_; }

 protected:
  void Put(T value) { value_.emplace(std::move(value)); }

 private:
  std::optional<T> value_;
};

template <typename T>
using OptionalStorage = std::conditional_t<
    kIsHandle<T>, HandleStorage<T>,
    std::conditional_t<TypeTraits<T>::storage_enabled, ValueStorage<T>, InlineStorage<T>>>;

// Whether `Source` is a plain value to put in an Optional<T>, rather than another optional.
template <typename T, typename Source>
inline constexpr bool kFillsOptional = std::conjunction_v<
    std::bool_constant<!is_optional_type_v<Bare<Source>> && !kIsStdOptional<Bare<Source>> &&
                       !std::is_same_v<Bare<Source>, std::nullopt_t> &&
                       !std::is_null_pointer_v<Bare<Source>>>,
    std::is_convertible<Source, T>>;

}  // namespace impl

template <typename T, typename>
class Optional : public impl::OptionalStorage<T> {
 public:
  using value_type = T;

  Optional() = default;
  Optional(std::nullopt_t) noexcept {}
  explicit Optional(UnsafeInit) noexcept {}
  template <typename Null, impl::If<std::is_null_pointer_v<Null> &&
                                    (impl::kIsHandle<T> || std::is_same_v<T, Error>)> = 0>
  Optional(Null) noexcept {}
  TVM_FFI_INLINE Optional(T value) { this->Put(std::move(value)); }
  template <typename U, impl::If<impl::kFillsOptional<T, U>> = 0>
  Optional(U&& value) {
    this->Put(std::forward<U>(value));
  }
  template <typename U, impl::If<std::is_convertible_v<U, T>> = 0>
  Optional(std::optional<U> other) {
    if (other) this->Put(*std::move(other));
  }
  template <typename U, impl::If<!std::is_same_v<U, T> && std::is_convertible_v<U, T>> = 0>
  Optional(const Optional<U>& other) {
    if (other) this->Put(*other);
  }

  explicit operator bool() const noexcept { return this->has_value(); }
  bool defined() const noexcept { return this->has_value(); }
  void reset() { *this = Optional(); }

  decltype(auto) value() const& {
    if (!this->has_value()) impl::ThrowEmptyOptional();
    return **this;
  }
  decltype(auto) value() && {
    if (!this->has_value()) impl::ThrowEmptyOptional();
    return *std::move(*this);
  }
  template <typename U = T>
  T value_or(U&& fallback) const {
    return this->has_value() ? T(**this) : T(std::forward<U>(fallback));
  }

  template <typename U>
  auto as() const {
    return AnyView::CopyFromTVMFFIAny(this->raw()).template as<U>();
  }
  template <typename U>
  U as_or_throw() const& {
    return impl::CopyStrictly<U>(this->raw());
  }
  template <typename U, impl::If<!std::is_pointer_v<U>> = 0>
  U as_or_throw() && {
    impl::RequireStrictly<U>(this->raw());
    return Any(std::move(*this)).template as_or_throw<U>();
  }

  template <typename U>
  bool operator==(const U& other) const {
    if constexpr (std::is_same_v<U, std::nullopt_t> || std::is_null_pointer_v<U>) {
      return !this->has_value();
    } else if constexpr (is_optional_type_v<U> || impl::kIsStdOptional<U>) {
      return other.has_value() ? *this == *other : !this->has_value();
    } else {
      return this->has_value() && static_cast<bool>(**this == other);
    }
  }
  template <typename U>
  bool operator!=(const U& other) const {
    return !(*this == other);
  }
};

template <typename T, typename Narrow>
inline constexpr bool type_subsumes_v<Optional<T>, Narrow> = type_subsumes_v<T, Narrow>;
template <typename T, typename Narrow>
inline constexpr bool type_subsumes_v<Optional<T>, Optional<Narrow>> = type_subsumes_v<T, Narrow>;

template <typename T>
struct TypeTraits<Optional<T>> : TypeTraitsBase {
  using Inner = impl::Traits<T>;
  static constexpr bool storage_enabled = Inner::storage_enabled;
  static constexpr bool needs_owner = impl::kNeedsOwner<T> && !storage_enabled;

  static void CopyToAnyView(const Optional<T>& optional, TVMFFIAny* out) {
    if constexpr (impl::kIsHandle<T> || TypeTraits<T>::storage_enabled) {
      *out = optional.raw();
    } else {
      *out = optional ? AnyView(*optional).raw() : TVMFFIAny{};
    }
  }
  static void MoveToAny(Optional<T> optional, TVMFFIAny* out) {
    *out = optional ? impl::ToAny(*std::move(optional)).Detach() : TVMFFIAny{};
  }
  static bool CheckAnyStrict(const TVMFFIAny* value) {
    return value->type_index == kTVMFFINone || Inner::CheckAnyStrict(value);
  }
  static Optional<T> CopyFromAnyViewAfterCheck(const TVMFFIAny* value) {
    if (value->type_index == kTVMFFINone) return std::nullopt;
    return Inner::CopyFromAnyViewAfterCheck(value);
  }
  static Optional<T> MoveFromAnyAfterCheck(TVMFFIAny* value) {
    if (value->type_index == kTVMFFINone) return std::nullopt;
    return Inner::MoveFromAnyAfterCheck(value);
  }
  static std::optional<Optional<T>> TryCastFromAnyView(const TVMFFIAny* value) {
    if (value->type_index == kTVMFFINone) return Optional<T>();
    if (auto inner = Inner::TryCastFromAnyView(value)) return Optional<T>(*std::move(inner));
    return std::nullopt;
  }
  static std::string GetMismatchTypeInfo(const TVMFFIAny* value) {
    return Inner::GetMismatchTypeInfo(value);
  }
  TVM_FFI_IMPL_GENERIC_TEXTS("Optional", "Optional", T)
};

}  // namespace tvm::ffi

#endif  // TVM_FFI_OPTIONAL_H_
