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

TVM_FFI_LOCAL inline EnumStateObj* EnsureEnumState(int32_t type_index) {
  if (FindEnumState(type_index) == nullptr) {
    RegisterAttr(type_index, type_attr::kEnumState.name, Any(make_object<EnumStateObj>()).raw());
  }
  return FindEnumState(type_index);
}

TVM_FFI_LOCAL inline void AddEnumMember(const Enum& member) {
  EnumStateObj* state = EnsureEnumState(member.type_index());
  if (state->indexes.count(member->_int_index) || state->indexes.count(member->_str_index)) {
    Throw("ValueError", {"Duplicate enum index for type `", TypeKey(member.type_index()), "`: ",
                         Decimal(member->_int_index), " or \"", member->_str_index.view(), "\""});
  }
  state->entries.push_back(member);
  state->indexes.Set(member->_int_index, member);
  state->indexes.Set(member->_str_index, member);
}

TVM_FFI_LOCAL inline void SetEnumAttr(const Enum& member, const String& name, const Any& value) {
  EnumStateObj* state = EnsureEnumState(member.type_index());
  if (state->attrs.count(name) == 0) state->attrs.Set(name, {});
  auto values = state->attrs.at(name);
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
    return impl::FindEnumMember(Class::_GetOrAllocRuntimeTypeIndex(), name).defined();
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
