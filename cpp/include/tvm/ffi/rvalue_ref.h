// RValueRef<Ref> moves a reference through a packed call, so the callee can be its sole owner and
// change a copy-on-write object in place.
#ifndef TVM_FFI_RVALUE_REF_H_
#define TVM_FFI_RVALUE_REF_H_

#include <tvm/ffi/any.h>

namespace tvm::ffi {

template <typename Ref, typename = void>
class RValueRef {
 public:
  static_assert(std::is_base_of_v<ObjectRef, Ref>, "RValueRef moves object references only");
  using ContainerType = typename Ref::ContainerType;

  explicit RValueRef(Ref&& ref) noexcept : object_(std::move(impl::PointerOf(ref))) {}

  Ref operator*() && { return impl::Wrap<Ref>(std::move(object_)); }

 private:
  friend struct TypeTraits<RValueRef>;

  mutable ObjectPtr<Object> object_;
};

template <typename Ref>
struct TypeTraits<RValueRef<Ref>> : TypeTraitsBase {
  static constexpr bool storage_enabled = false;

  static void CopyToAnyView(const RValueRef<Ref>& ref, TVMFFIAny* out) {
    *out = impl::PointerValue(kTVMFFIObjectRValueRef, &ref.object_);
  }
  static std::optional<RValueRef<Ref>> TryCastFromAnyView(const TVMFFIAny* value) {
    TVMFFIAny target = Target(value);
    std::optional<Ref> ref = TypeTraits<Ref>::TryCastFromAnyView(&target);
    if (!ref) return std::nullopt;
    if (value->type_index == kTVMFFIObjectRValueRef) Variable(value).reset();
    return RValueRef<Ref>(*std::move(ref));
  }
  static std::string GetMismatchTypeInfo(const TVMFFIAny* value) {
    TVMFFIAny target = Target(value);
    return TypeTraits<Ref>::GetMismatchTypeInfo(&target);
  }
  TVM_FFI_IMPL_GENERIC_TEXTS("RValueRef", "ObjectRValueRef", Ref)

 private:
  static ObjectPtr<Object>& Variable(const TVMFFIAny* value) {
    return *static_cast<ObjectPtr<Object>*>(value->v_ptr);
  }
  static TVMFFIAny Target(const TVMFFIAny* value) {
    if (value->type_index != kTVMFFIObjectRValueRef) return *value;
    return impl::ObjectValue(impl::Header(Variable(value).get()));
  }
};

}  // namespace tvm::ffi

#endif  // TVM_FFI_RVALUE_REF_H_
