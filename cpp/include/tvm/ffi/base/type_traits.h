// TypeTraits<T> maps a C++ type to values. This file has the protocol and the scalar types.
//
// A specialisation derives from TypeTraitsBase and has these static functions:
//
//   void CopyToAnyView(const T&, TVMFFIAny*)               writes a borrowed value
//   void MoveToAny(T, TVMFFIAny*)                          writes an owned value
//   std::optional<T> TryCastFromAnyView(const TVMFFIAny*)  reads, converting where that is usual
//   std::string TypeStr()                                  the name in messages
//   std::string TypeSchema()                               the JSON schema, for stubs
//
// To be stored in containers it also has these, or else sets storage_enabled to false:
//
//   bool CheckAnyStrict(const TVMFFIAny*)                  whether the value is a T as it stands
//   T CopyFromAnyViewAfterCheck(const TVMFFIAny*)
//   T MoveFromAnyAfterCheck(TVMFFIAny*)                    may leave None behind
#ifndef TVM_FFI_BASE_TYPE_TRAITS_H_
#define TVM_FFI_BASE_TYPE_TRAITS_H_

#include <tvm/ffi/base/error.h>

#include <limits>
#include <optional>

namespace tvm::ffi {

// For a type that has no traits. Every use of it leads to the one assertion, and to no other error.
template <typename T, typename>
struct TVM_FFI_LOCAL TypeTraits {
  static constexpr bool convert_enabled = false;
  static constexpr bool storage_enabled = false;

  [[noreturn]] static void Refuse() {
    static_assert(!std::is_same_v<T, T>,
                  "this type cannot be passed to or from other languages: use an FFI type or an "
                  "Object, include tvm/ffi/extra/stl.h for a standard container, or specialise "
                  "tvm::ffi::TypeTraits");
    std::abort();
  }

  static bool CheckAnyStrict(const TVMFFIAny*) { Refuse(); }
  static std::optional<T> TryCastFromAnyView(const TVMFFIAny*) { Refuse(); }
  // Templates, since no function can return an array or a function.
  template <typename Same = T>
  static Same CopyFromAnyViewAfterCheck(const TVMFFIAny*) {
    Refuse();
  }
  template <typename Same = T>
  static Same MoveFromAnyAfterCheck(TVMFFIAny*) {
    Refuse();
  }
  static std::string GetMismatchTypeInfo(const TVMFFIAny*) { Refuse(); }
  static std::string TypeStr() { Refuse(); }
};

template <typename T>
using TypeTraitsNoCR = TypeTraits<impl::Bare<T>>;

// Set to false for a reference class that has traits of its own.
template <typename T>
inline constexpr bool use_default_type_traits_v = true;

namespace impl {

// The type of a value as a message names it: what the caller passed, not how it travelled.
TVM_FFI_OUTLINE std::string_view ShownType(const TVMFFIAny& value) {
  int32_t type = value.type_index;
  if (IsString(value) || type == kTVMFFIRawStr) return "str";
  if (IsBytes(value) || type == kTVMFFIByteArrayPtr) return "bytes";
  if (type == kTVMFFIDLTensorPtr || type == kTVMFFITensor) return "Tensor";
  return TypeKey(type == kTVMFFIBigInt ? kTVMFFIInt : type);
}

}  // namespace impl

struct TypeTraitsBase {
  static constexpr bool convert_enabled = true;
  static constexpr bool storage_enabled = true;
  static constexpr int32_t field_static_type_index = kTVMFFIAny;

  // Describes a value that was refused.
  TVM_FFI_OUTLINE static std::string GetMismatchTypeInfo(const TVMFFIAny* value) {
    return std::string(impl::ShownType(*value));
  }
};

namespace impl {

// TypeTraits, extended to void, Any and AnyView, which the protocol leaves out.
template <typename T>
struct TraitsOf {
  using type = TypeTraits<T>;
};
template <typename T>
using Traits = typename TraitsOf<Bare<T>>::type;

struct VoidTraits {
  static std::string TypeStr() { return "void"; }
  static std::string TypeSchema() { return Schema("None"); }
};
template <>
struct TraitsOf<void> {
  using type = VoidTraits;
};

template <typename Traits, typename = void>
struct Described {
  static std::string TypeSchema() { return Schema(Traits::TypeStr()); }
};
template <typename Traits>
struct Described<Traits, decltype(void(&Traits::TypeSchema))> : Traits {};

// The schema with what the traits add by `ExactSchema`: see Annotated.
template <typename Traits, typename = void>
struct ExactlyDescribed {
  static constexpr TextSource kSource = &Described<Traits>::TypeSchema;
};
template <typename Traits>
struct ExactlyDescribed<Traits, decltype(void(&Traits::ExactSchema))> {
  static constexpr TextSource kSource = &Traits::ExactSchema;
};

// Only ever read by value, so that no library has to hold them as data.
template <typename T>
inline constexpr TextSource kTypeName = &Traits<T>::TypeStr;
template <typename T>
inline constexpr TextSource kTypeSchema = &Described<Traits<T>>::TypeSchema;
template <typename T>
inline constexpr TextSource kExactSchema = ExactlyDescribed<Traits<T>>::kSource;

// The texts of a generic type with these arguments.
template <typename... Args>
struct TVM_FFI_LOCAL Generic {
  static std::string Name(std::string_view name) { return GenericName(name, {kTypeName<Args>...}); }
  static std::string Plain(std::string_view origin) {
    return Schema(origin, {kTypeSchema<Args>...});
  }
  static std::string Exact(std::string_view origin) {
    return Schema(origin, {kExactSchema<Args>...});
  }
};

// Whether a T can be passed only inside an Any, because its value is an object made on the spot.
// Traits say so with `needs_owner`.
template <typename T, typename = void>
inline constexpr bool kNeedsOwner = false;
template <typename T>
inline constexpr bool kNeedsOwner<T, std::enable_if_t<TypeTraits<T>::needs_owner>> = true;

using MismatchSource = std::string (*)(const TVMFFIAny*);

// The protocol describes a refusal by text alone, at any depth in a container. These words in it
// mean that the type was right and only the number was too large.
TVM_FFI_LOCAL inline constexpr char kOutOfRange[] = " outside the range of ";

inline const char* MismatchKind(std::string_view received) {
  return received.find(kOutOfRange) == received.npos ? "TypeError" : "OverflowError";
}

TVM_FFI_OUTLINE Error CastError(const TVMFFIAny& value, MismatchSource describe, TextSource wanted,
                                bool strict) {
  std::string received = describe(&value);
  return MakeError(MismatchKind(received),
                   {strict ? "Cannot treat type `" : "Cannot convert from type `", received,
                    strict ? "` as type `" : "` to `", wanted(), "`"});
}

[[noreturn]] TVM_FFI_OUTLINE void ThrowCastError(const TVMFFIAny& value, MismatchSource describe,
                                                 TextSource wanted, bool strict) {
  throw CastError(value, describe, wanted, strict);
}

template <typename T>
inline void RequireStrictly(const TVMFFIAny& value) {
  if (!Traits<T>::CheckAnyStrict(&value)) {
    ThrowCastError(value, &Traits<T>::GetMismatchTypeInfo, kTypeName<T>, true);
  }
}

template <typename T>
inline T CopyStrictly(const TVMFFIAny& value) {
  RequireStrictly<T>(value);
  return Traits<T>::CopyFromAnyViewAfterCheck(&value);
}

template <typename T>
inline T Cast(const TVMFFIAny& value) {
  auto result = Traits<T>::TryCastFromAnyView(&value);
  if (!result) ThrowCastError(value, &Traits<T>::GetMismatchTypeInfo, kTypeName<T>, false);
  return *std::move(result);
}

// What the traits of inline types share. `Self` supplies CopyToAnyView and
// CopyFromAnyViewAfterCheck, and replaces whatever else it does differently.
template <typename Self, typename T, int32_t kIndex>
struct InlineTraits : TypeTraitsBase {
  static constexpr int32_t field_static_type_index = kIndex;

  static void MoveToAny(T value, TVMFFIAny* out) { Self::CopyToAnyView(value, out); }
  static bool CheckAnyStrict(const TVMFFIAny* value) { return value->type_index == kIndex; }
  static T MoveFromAnyAfterCheck(TVMFFIAny* value) {
    return Self::CopyFromAnyViewAfterCheck(value);
  }
  static std::optional<T> TryCastFromAnyView(const TVMFFIAny* value) {
    if (!Self::CheckAnyStrict(value)) return std::nullopt;
    return Self::CopyFromAnyViewAfterCheck(value);
  }
  static std::string TypeStr() { return TypeIndexToTypeKey(kIndex); }
  static std::string TypeSchema() { return Schema(TypeKey(kIndex)); }
};

inline bool IsIntOrBool(const TVMFFIAny* value) {
  return value->type_index == kTVMFFIInt || value->type_index == kTVMFFIBool;
}

// The count of a BigInt's words, and then the words.
inline const uint64_t* BigIntCell(const TVMFFIAny* value) {
  return reinterpret_cast<const uint64_t*>(value->v_obj + 1);
}

TVM_FFI_OUTLINE std::string DescribeRefusedInteger(const TVMFFIAny* value, bool is_signed,
                                                   int bits) {
  bool small = value->type_index == kTVMFFIInt;
  if (!small && value->type_index != kTVMFFIBigInt) return std::string(ShownType(*value));
  return Join({small ? Decimal(value->v_int64) : "an int", ",", kOutOfRange,
               is_signed ? "int" : "uint", Decimal(bits)});
}

// `Int` is the integer type that holds a T. An unsigned number beyond int64 travels as a BigInt.
template <typename T, typename Int>
struct IntegerTraits : InlineTraits<IntegerTraits<T, Int>, T, kTVMFFIInt> {
  static constexpr bool kExceedsInt64 = std::is_unsigned_v<Int> && sizeof(Int) == 8;
  static constexpr bool needs_owner = kExceedsInt64;

  static void CopyToAnyView(T number, TVMFFIAny* out) {
    *out = MakeValue(kTVMFFIInt, static_cast<int64_t>(number));
    if (kExceedsInt64 && out->v_int64 < 0) {
      Throw("OverflowError", {"An AnyView cannot hold an integer beyond int64; use an Any"});
    }
  }
  static void MoveToAny(T number, TVMFFIAny* out) {
    if (!kExceedsInt64 || static_cast<int64_t>(number) >= 0) return CopyToAnyView(number, out);
    uint64_t words[] = {static_cast<uint64_t>(number), 0};
    TVMFFIByteArray span{reinterpret_cast<const char*>(words), sizeof words};
    CheckStatus(TVMFFIBigIntFromByteArray(&span, out));
  }
  static bool CheckAnyStrict(const TVMFFIAny* value) {
    if (kExceedsInt64 && value->type_index == kTVMFFIBigInt) {
      return BigIntCell(value)[0] == 2 && BigIntCell(value)[2] == 0;
    }
    int64_t number = value->v_int64;
    return value->type_index == kTVMFFIInt &&
           (kExceedsInt64 ? number >= 0 : static_cast<int64_t>(static_cast<Int>(number)) == number);
  }
  static T CopyFromAnyViewAfterCheck(const TVMFFIAny* value) {
    if (kExceedsInt64 && HoldsObject(*value)) return static_cast<T>(BigIntCell(value)[1]);
    return static_cast<T>(value->v_int64);
  }
  static std::optional<T> TryCastFromAnyView(const TVMFFIAny* value) {
    if (!CheckAnyStrict(value) && value->type_index != kTVMFFIBool) return std::nullopt;
    return CopyFromAnyViewAfterCheck(value);
  }
  TVM_FFI_OUTLINE static std::string GetMismatchTypeInfo(const TVMFFIAny* value) {
    return DescribeRefusedInteger(value, std::is_signed_v<Int>, 8 * sizeof(Int));
  }
};

template <typename Bool>
struct BoolTraits : InlineTraits<BoolTraits<Bool>, Bool, kTVMFFIBool> {
  static void CopyToAnyView(Bool flag, TVMFFIAny* out) { *out = MakeValue(kTVMFFIBool, flag); }
  static Bool CopyFromAnyViewAfterCheck(const TVMFFIAny* value) { return value->v_int64 != 0; }
  static std::optional<Bool> TryCastFromAnyView(const TVMFFIAny* value) {
    if (std::is_same_v<Bool, bool> ? !IsIntOrBool(value) : value->type_index != kTVMFFIBool) {
      return std::nullopt;
    }
    return CopyFromAnyViewAfterCheck(value);
  }
};

template <typename Address>
struct AddressTraits : InlineTraits<AddressTraits<Address>, Address, kTVMFFIOpaquePtr> {
  static void CopyToAnyView(Address address, TVMFFIAny* out) {
    *out = PointerValue(kTVMFFIOpaquePtr, address);
  }
  static Address CopyFromAnyViewAfterCheck(const TVMFFIAny* value) { return value->v_ptr; }
  static std::optional<Address> TryCastFromAnyView(const TVMFFIAny* value) {
    if (value->type_index != kTVMFFIOpaquePtr && value->type_index != kTVMFFINone) {
      return std::nullopt;
    }
    return value->v_ptr;
  }
};

// An enum with no fixed base gets an unsigned one from the compiler, yet C callers pass it -1.
template <typename Enum, typename = void>
struct EnumStorage : std::make_signed<std::underlying_type_t<Enum>> {};
template <typename Enum>
struct EnumStorage<Enum, decltype(void(Enum{std::underlying_type_t<Enum>{}}))>
    : std::underlying_type<Enum> {};

// Whether TVM_FFI_REFLECT_ENUM has given the enum members, and with them traits of its own.
template <typename Enum, typename = void>
inline constexpr bool kIsReflectedEnum = false;
template <typename Enum>
inline constexpr bool kIsReflectedEnum<Enum, decltype(void(TVMFFIListEnum(std::declval<Enum>())))> =
    std::is_enum_v<Enum>;

// The first of `Sources` that the value can be read as, converted to T.
template <typename T, typename Source, typename... Rest>
inline std::optional<T> TryFallbacks(const TVMFFIAny* value) {
  if (auto source = TypeTraits<Source>::TryCastFromAnyView(value)) {
    return TypeTraits<T>::ConvertFallbackValue(*std::move(source));
  }
  if constexpr (sizeof...(Rest) > 0) return TryFallbacks<T, Rest...>(value);
  return std::nullopt;
}

}  // namespace impl

// A bool parameter that refuses integers.
class StrictBool {
 public:
  StrictBool(bool value) : value_(value) {}
  operator bool() const { return value_; }

 private:
  bool value_;
};

template <>
struct TypeTraits<std::nullptr_t>
    : impl::InlineTraits<TypeTraits<std::nullptr_t>, std::nullptr_t, kTVMFFINone> {
  static void CopyToAnyView(std::nullptr_t, TVMFFIAny* out) { *out = {}; }
  static std::nullptr_t CopyFromAnyViewAfterCheck(const TVMFFIAny*) { return nullptr; }
};

template <>
struct TypeTraits<StrictBool> : impl::BoolTraits<StrictBool> {};

template <>
struct TypeTraits<bool> : impl::BoolTraits<bool> {};

template <typename Int>
struct TypeTraits<Int, std::enable_if_t<std::is_integral_v<Int>>> : impl::IntegerTraits<Int, Int> {
};

template <typename Enum>
struct TypeTraits<Enum, std::enable_if_t<std::is_enum_v<Enum> && !impl::kIsReflectedEnum<Enum>>>
    : impl::IntegerTraits<Enum, typename impl::EnumStorage<Enum>::type> {};

template <typename Real>
struct TypeTraits<Real, std::enable_if_t<std::is_floating_point_v<Real>>>
    : impl::InlineTraits<TypeTraits<Real>, Real, kTVMFFIFloat> {
  static void CopyToAnyView(Real number, TVMFFIAny* out) {
    *out = impl::MakeValue(kTVMFFIFloat);
    out->v_float64 = static_cast<double>(number);
  }
  static Real CopyFromAnyViewAfterCheck(const TVMFFIAny* value) {
    return static_cast<Real>(value->v_float64);
  }
  static std::optional<Real> TryCastFromAnyView(const TVMFFIAny* value) {
    if (value->type_index == kTVMFFIFloat) return CopyFromAnyViewAfterCheck(value);
    if (!impl::IsIntOrBool(value)) return std::nullopt;
    return static_cast<Real>(value->v_int64);
  }
};

template <>
struct TypeTraits<void*> : impl::AddressTraits<void*> {};

// For a T that exists only by conversion from `Sources`, tried in order. Its traits supply
// `static T ConvertFallbackValue(Source)` for each.
template <typename T, typename... Sources>
struct FallbackOnlyTraitsBase : TypeTraitsBase {
  static constexpr bool storage_enabled = false;

  static std::optional<T> TryCastFromAnyView(const TVMFFIAny* value) {
    return impl::TryFallbacks<T, Sources...>(value);
  }
  static std::string ExactSchema() {
    return impl::Annotated(impl::kTypeSchema<T>, false, {impl::kTypeSchema<Sources>...});
  }
};

template <typename T, typename = void>
struct TypeToFieldStaticTypeIndex : std::integral_constant<int32_t, kTVMFFIAny> {};
template <typename T>
struct TypeToFieldStaticTypeIndex<T, std::enable_if_t<TypeTraits<T>::convert_enabled>>
    : std::integral_constant<int32_t, TypeTraits<T>::field_static_type_index> {};

// The index of the type that a T holds at run time.
template <typename T, typename = void>
struct TypeToRuntimeTypeIndex {
  static int32_t v() {
    if constexpr (std::is_base_of_v<ObjectRef, T>) {
      return T::ContainerType::RuntimeTypeIndex();
    } else if constexpr (is_object_ptr_type_v<T> || is_arc_type_v<T>) {
      return impl::Bare<decltype(*std::declval<T>())>::RuntimeTypeIndex();
    } else {
      return TypeToFieldStaticTypeIndex<T>::value;
    }
  }
};

namespace detail {

template <typename T>
struct TVM_FFI_LOCAL Type2Str {
  static std::string v() { return impl::kTypeName<T>(); }
};

template <typename T>
struct TVM_FFI_LOCAL TypeSchema {
  static std::string v() { return impl::kTypeSchema<T>(); }
};

}  // namespace detail
}  // namespace tvm::ffi

// In the traits of a generic type: its name in messages, its origin in schemas, and its arguments.
#define TVM_FFI_IMPL_GENERIC_TEXTS(name, origin, ...)                                         \
  static std::string TypeStr() { return ::tvm::ffi::impl::Generic<__VA_ARGS__>::Name(name); } \
  static std::string TypeSchema() {                                                           \
    return ::tvm::ffi::impl::Generic<__VA_ARGS__>::Plain(origin);                             \
  }                                                                                           \
  static std::string ExactSchema() { return ::tvm::ffi::impl::Generic<__VA_ARGS__>::Exact(origin); }

#endif  // TVM_FFI_BASE_TYPE_TRAITS_H_
