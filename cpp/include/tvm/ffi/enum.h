// Enums whose members are single objects, shared by all languages. `reflection::EnumDef` adds them.
#ifndef TVM_FFI_ENUM_H_
#define TVM_FFI_ENUM_H_

#include <tvm/ffi/container/dict.h>
#include <tvm/ffi/container/list.h>
#include <tvm/ffi/reflection/accessor.h>

namespace tvm::ffi {

class Enum;

// The members of one enum. It is changed in place.
class EnumStateObj : public Object {
 public:
  List<ObjectRef> entries;
  // Each member under its integer and under its string.
  Dict<Any, ObjectRef> indexes;
  // For each attribute, its value by member.
  Dict<String, Dict<ObjectRef, Any>> attrs;

  static constexpr bool _type_final = true;
  TVM_FFI_IMPL_DECLARE_BUILTIN("ffi.EnumState", EnumStateObj, Object)
};

class EnumState : public ObjectRef {
 public:
  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NOTNULLABLE(EnumState, ObjectRef, EnumStateObj);
};

// A member. Derive from it, or from one of the two classes below, to declare an enum.
class EnumObj : public Object {
 public:
  int64_t _int_index = 0;
  String _str_index;

  EnumObj() = default;
  EnumObj(int64_t int_index, String str_index)
      : _int_index(int_index), _str_index(std::move(str_index)) {}

  // Each is a ValueError if the enum has no such member.
  static Enum _GetByIntIndex(int32_t type_index, int64_t index);
  static Enum _GetByStrIndex(int32_t type_index, const String& index);
  template <typename Class>
  static Enum _GetByIntIndex(int64_t index);
  template <typename Class>
  static Enum _GetByStrIndex(const String& index);

  static constexpr TVMFFISEqHashKind _type_s_eq_hash_kind = kTVMFFISEqHashKindUniqueInstance;
  TVM_FFI_IMPL_DECLARE_BUILTIN("ffi.Enum", EnumObj, Object)
};

class Enum : public ObjectRef {
 public:
  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NOTNULLABLE(Enum, ObjectRef, EnumObj);
};

// A member that stands for its integer.
class IntEnumObj : public EnumObj {
 public:
  TVM_FFI_IMPL_DECLARE_BUILTIN("ffi.IntEnum", IntEnumObj, EnumObj)
};

class IntEnum : public Enum {
 public:
  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NOTNULLABLE(IntEnum, Enum, IntEnumObj);
};

// A member that stands for its string.
class StrEnumObj : public EnumObj {
 public:
  TVM_FFI_IMPL_DECLARE_BUILTIN("ffi.StrEnum", StrEnumObj, EnumObj)
};

class StrEnum : public Enum {
 public:
  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NOTNULLABLE(StrEnum, Enum, StrEnumObj);
};

namespace type_attr {
inline constexpr reflection::AttrKey<EnumState> kEnumState{"__ffi_enum__"};
}

namespace impl {

// Null for an enum that has no members yet. The registry keeps the state alive.
TVM_FFI_LOCAL inline EnumStateObj* FindEnumState(int32_t type_index) {
  TVMFFIAny entry = ColumnEntry(FindColumn(type_attr::kEnumState.name), type_index);
  if (entry.type_index == kTVMFFINone) return nullptr;
  RequireStrictly<EnumState>(entry);
  return FromHeader<EnumStateObj>(entry.v_obj);
}

// Null if there is no such member.
TVM_FFI_LOCAL inline Enum FindEnumMember(int32_t type_index, const Any& index) {
  const EnumStateObj* state = FindEnumState(type_index);
  if (state == nullptr || !state->indexes.defined()) return Enum(UnsafeInit{});
  const Table& table = TableOf(Header(state->indexes));
  uint64_t at = Find(table, index.raw());
  return at == kNoPosition ? Enum(UnsafeInit{}) : CopyStrictly<Enum>(table.at(at).value);
}

// Finds the member of an IntEnum by an integer, or of a StrEnum by a string.
TVM_FFI_LOCAL inline Enum FindEnumMemberByValue(int32_t type_index, const Any& value) {
  bool fits = value.type_index() == kTVMFFIInt
                  ? IsInstance<IntEnumObj>(type_index)
                  : IsString(value.raw()) && IsInstance<StrEnumObj>(type_index);
  return fits ? FindEnumMember(type_index, value) : Enum(UnsafeInit{});
}

TVM_FFI_LOCAL inline Enum RequireEnumMember(int32_t type_index, const Any& index,
                                            std::string_view shown) {
  if (Enum member = FindEnumMember(type_index, index); member.defined()) return member;
  Throw("ValueError", {"Enum `", TypeKey(type_index), "` has no instance with index ", shown});
}

}  // namespace impl

TVM_FFI_LOCAL inline Enum EnumObj::_GetByIntIndex(int32_t type_index, int64_t index) {
  return impl::RequireEnumMember(type_index, index, impl::Decimal(index));
}

TVM_FFI_LOCAL inline Enum EnumObj::_GetByStrIndex(int32_t type_index, const String& index) {
  return impl::RequireEnumMember(type_index, index, index.view());
}

template <typename Class>
Enum EnumObj::_GetByIntIndex(int64_t index) {
  static_assert(std::is_base_of_v<EnumObj, Class>, "the class must derive from EnumObj");
  return _GetByIntIndex(Class::RuntimeTypeIndex(), index);
}

template <typename Class>
Enum EnumObj::_GetByStrIndex(const String& index) {
  static_assert(std::is_base_of_v<EnumObj, Class>, "the class must derive from EnumObj");
  return _GetByStrIndex(Class::RuntimeTypeIndex(), index);
}

}  // namespace tvm::ffi

#endif  // TVM_FFI_ENUM_H_
