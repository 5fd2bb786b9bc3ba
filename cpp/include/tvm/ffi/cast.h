// From a borrowed pointer back to an owning reference.
#ifndef TVM_FFI_CAST_H_
#define TVM_FFI_CAST_H_

#include <tvm/ffi/any.h>
#include <tvm/ffi/optional.h>

namespace tvm::ffi {

template <typename Base, typename Class>
inline ObjectPtr<Base> GetObjectPtr(Class* object) {
  static_assert(std::is_base_of_v<Base, Class>, "GetObjectPtr only casts to a base class");
  return impl::Share<Base>(impl::Header(object));
}

template <typename Ref, typename Class>
inline Ref GetRef(const Class* object) {
  static_assert(std::is_base_of_v<typename Ref::ContainerType, Class>,
                "GetRef only casts to the reference of a base class");
  TVMFFIAny value = impl::ObjectValue(impl::Header(object));
  if constexpr (!is_optional_type_v<Ref>) {
    if (!Ref::_type_is_nullable) TVM_FFI_ICHECK(object != nullptr);
  }
  return TypeTraits<Ref>::CopyFromAnyViewAfterCheck(&value);
}

}  // namespace tvm::ffi

#endif  // TVM_FFI_CAST_H_
