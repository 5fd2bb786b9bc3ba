// Exposes a C++ enum to other languages, as an IntEnum with named members:
//
//   enum class Policy { kLru, kFifo };
//   TVM_FFI_REFLECT_ENUM(Policy, "cache.Policy", {"lru", Policy::kLru}, {"fifo", Policy::kFifo});
//
// The statement stands in the namespace of the enum, before any use of the enum as a value, and may
// be in a header. A parameter or a field then takes a member or its integer, and gives the member.
#ifndef TVM_FFI_REFLECTION_REFLECT_ENUM_H_
#define TVM_FFI_REFLECTION_REFLECT_ENUM_H_

#include <tvm/ffi/reflection/enum_def.h>

namespace tvm::ffi {
namespace impl {

// What the macro says. It is found through the enum's namespace, as the result of a function.
template <typename E>
struct EnumListing {
  struct Member {
    const char* name;
    E value;
  };

  const char* type_key;
  std::vector<Member> members;
};

template <typename E>
struct TVM_FFI_LOCAL ReflectedEnumObj : IntEnumObj {
  // Registers the type and its members at first use.
  static int32_t Index() {
    static const int32_t index = Register();
    return index;
  }
  static int32_t RuntimeTypeIndex() {
    return IndexOf<ReflectedEnumObj>(TVMFFIListEnum(E{}).type_key, -1, _type_depth, 0, true,
                                     &IntEnumObj::RuntimeTypeIndex);
  }
  static int32_t _GetOrAllocRuntimeTypeIndex() { return RuntimeTypeIndex(); }

  static constexpr int32_t _type_depth = IntEnumObj::_type_depth + 1;
  static constexpr bool _type_final = true;

 private:
  // Another library that was built with the same header may have done all or part of this.
  static int32_t Register() {
    using Def = reflection::EnumDef<ReflectedEnumObj>;
    if (TVMFFIGetTypeInfo(RuntimeTypeIndex())->metadata == nullptr) {
      reflection::ObjectDef<ReflectedEnumObj>(reflection::init(false)).template def_convert<E>();
    }
    for (const auto& [name, value] : TVMFFIListEnum(E{}).members) {
      auto number = static_cast<int64_t>(value);
      Enum known = FindEnumMember(RuntimeTypeIndex(), name);
      if (!known.defined() || known->_int_index != number) Def(name, number);
    }
    return RuntimeTypeIndex();
  }
};

template <typename E>
struct ReflectedEnumTraits : TypeTraitsBase {
  static int32_t Index() { return ReflectedEnumObj<E>::Index(); }

  // The registry keeps the members alive.
  static void CopyToAnyView(E value, TVMFFIAny* out) {
    *out = ObjectValue(Header(EnumObj::_GetByIntIndex(Index(), static_cast<int64_t>(value))));
  }
  static void MoveToAny(E value, TVMFFIAny* out) {
    CopyToAnyView(value, out);
    Retain(*out);
  }
  static bool CheckAnyStrict(const TVMFFIAny* value) { return value->type_index == Index(); }
  static E CopyFromAnyViewAfterCheck(const TVMFFIAny* value) {
    return static_cast<E>(FromHeader<EnumObj>(value->v_obj)->_int_index);
  }
  static E MoveFromAnyAfterCheck(TVMFFIAny* value) { return CopyFromAnyViewAfterCheck(value); }
  static std::optional<E> TryCastFromAnyView(const TVMFFIAny* value) {
    if (CheckAnyStrict(value)) return CopyFromAnyViewAfterCheck(value);
    if (value->type_index != kTVMFFIInt) return std::nullopt;
    if (!FindEnumMember(Index(), value->v_int64).defined()) return std::nullopt;
    return static_cast<E>(value->v_int64);
  }
  static std::string GetMismatchTypeInfo(const TVMFFIAny* value) {
    if (value->type_index != kTVMFFIInt) return TypeTraitsBase::GetMismatchTypeInfo(value);
    return Join({Decimal(value->v_int64), ", the value of no member"});
  }
  static std::string TypeStr() { return TypeIndexToTypeKey(Index()); }
  static std::string TypeSchema() { return Schema(TypeKey(Index())); }
};

template <typename E>
void RegisterEnum() {
  static_assert(kIsReflectedEnum<E>,
                "TVM_FFI_REFLECT_ENUM belongs in the namespace of its enum, before any use of it");
  if constexpr (kIsReflectedEnum<E>) ReflectedEnumObj<E>::Index();
}

}  // namespace impl

template <typename E>
struct TypeTraits<E, std::enable_if_t<impl::kIsReflectedEnum<E>>> : impl::ReflectedEnumTraits<E> {};

}  // namespace tvm::ffi

#define TVM_FFI_REFLECT_ENUM(Type, type_key, ...)                                                  \
  [[maybe_unused]] TVM_FFI_LOCAL inline ::tvm::ffi::impl::EnumListing<Type> TVMFFIListEnum(Type) { \
    return {type_key, {__VA_ARGS__}};                                                              \
  }                                                                                                \
  TVM_FFI_STATIC_INIT_BLOCK() { ::tvm::ffi::impl::RegisterEnum<Type>(); }                          \
  static_assert(::std::is_enum_v<Type>)

#endif  // TVM_FFI_REFLECTION_REFLECT_ENUM_H_
