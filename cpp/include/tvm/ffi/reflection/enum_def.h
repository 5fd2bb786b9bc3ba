// Adds members to an enum:
//
//   refl::ObjectDef<ColorObj>(refl::init(false));
//   refl::EnumDef<ColorObj>("red").set_attr("rgb", 0xff0000);
#ifndef TVM_FFI_REFLECTION_ENUM_DEF_H_
#define TVM_FFI_REFLECTION_ENUM_DEF_H_

#include <tvm/ffi/enum.h>
#include <tvm/ffi/reflection/registry.h>

namespace tvm::ffi {
namespace impl {

inline EnumState EnsureEnumState(int32_t type_index) {
  if (EnumStateObj* state = FindEnumState(type_index)) return Wrap<EnumState>(Share(Header(state)));
  EnumState state = Wrap<EnumState>(make_object<EnumStateObj>());
  TVMFFIByteArray name = Span(type_attr::kEnumState.name);
  TVMFFIAny value = ObjectValue(Header(state));
  CheckStatus(TVMFFITypeRegisterAttr(type_index, &name, &value));
  return state;
}

inline EnumStateObj* WritableEnumState(int32_t type_index) {
  return const_cast<EnumStateObj*>(EnsureEnumState(type_index).get());
}

inline void AddEnumMember(const Enum& member) {
  EnumStateObj* state = WritableEnumState(member.type_index());
  if (state->indexes.count(member->_int_index) || state->indexes.count(member->_str_index)) {
    Throw("ValueError", {"Duplicate enum index for type `", TypeKey(member.type_index()), "`: ",
                         Decimal(member->_int_index), " or \"", member->_str_index.view(), "\""});
  }
  state->entries.push_back(member);
  state->indexes.Set(member->_int_index, member);
  state->indexes.Set(member->_str_index, member);
}

inline void SetEnumAttr(const Enum& member, const String& name, const Any& value) {
  EnumStateObj* state = WritableEnumState(member.type_index());
  if (state->attrs.count(name) == 0) state->attrs.Set(name, Dict<ObjectRef, Any>());
  Dict<ObjectRef, Any> values = state->attrs.at(name);
  values.Set(member, value);
}

}  // namespace impl

namespace reflection {

// Constructing one adds a member. A name or an integer that is taken is a ValueError.
template <typename Class, typename = std::enable_if_t<std::is_base_of_v<EnumObj, Class>>>
class EnumDef {
 public:
  // The member's integer is the number of members before it.
  explicit EnumDef(const char* name)
      : EnumDef(name, impl::EnsureEnumState(Class::_GetOrAllocRuntimeTypeIndex())->entries.size()) {
  }

  EnumDef(const char* name, int64_t number) {
    Class::_GetOrAllocRuntimeTypeIndex();
    ObjectPtr<Class> object = make_object<Class>();
    object->_int_index = number;
    object->_str_index = name;
    member_ = impl::Wrap<Enum>(std::move(object));
    impl::AddEnumMember(member_);
  }

  static bool IsDefined(const String& name) {
    return impl::FindEnumMember(Class::_GetOrAllocRuntimeTypeIndex(), name).has_value();
  }

  template <typename T>
  EnumDef& set_attr(const char* name, T value) {
    impl::SetEnumAttr(member_, name, Any(std::move(value)));
    return *this;
  }

  template <typename T, typename Value>
  EnumDef& set_attr(AttrKey<T> key, Value&& value) {
    T typed = std::forward<Value>(value);
    return set_attr(key.name, std::move(typed));
  }

  // For a key whose type is a NativeFunction or a NativeFunctionView.
  template <auto kFunction, typename T>
  EnumDef& set_native_fn_attr(AttrKey<T> key) {
    return set_attr(key, T::template FromNative<kFunction>());
  }

 private:
  Enum member_{UnsafeInit{}};
};

}  // namespace reflection
}  // namespace tvm::ffi

#endif  // TVM_FFI_REFLECTION_ENUM_DEF_H_
