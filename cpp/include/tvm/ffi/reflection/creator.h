// Makes objects of a type that is known only at run time.
#ifndef TVM_FFI_REFLECTION_CREATOR_H_
#define TVM_FFI_REFLECTION_CREATOR_H_

#include <tvm/ffi/container/map.h>
#include <tvm/ffi/function.h>
#include <tvm/ffi/reflection/accessor.h>

namespace tvm::ffi {
namespace impl {

// How a type that was not defined in C++ makes a blank object; None if it cannot.
TVM_FFI_LOCAL inline TVMFFIAny BlankMaker(const TVMFFITypeInfo* type) {
  static const TVMFFITypeAttrColumn* const makers = FindColumn("__ffi_new__");
  return ColumnEntry(makers, type->type_index);
}

[[noreturn]] TVM_FFI_OUTLINE void ThrowNoCreator(const TVMFFITypeInfo* type) {
  Throw("RuntimeError", {"Type `", View(type->type_key),
                         "` does not support reflection creation: it has no default constructor"});
}

}  // namespace impl

// Whether CreateEmptyObject works for this type.
TVM_FFI_LOCAL inline bool HasCreator(const TVMFFITypeInfo* type) {
  return (type->metadata != nullptr && type->metadata->creator != nullptr) ||
         impl::BlankMaker(type).type_index != kTVMFFINone;
}

// An object whose fields the caller has yet to set.
TVM_FFI_LOCAL inline ObjectPtr<Object> CreateEmptyObject(const TVMFFITypeInfo* type) {
  if (type->metadata != nullptr && type->metadata->creator != nullptr) {
    void* handle = nullptr;
    impl::CheckStatus(type->metadata->creator(&handle));
    return impl::Adopt(handle);
  }
  TVMFFIAny maker = impl::BlankMaker(type);
  if (maker.type_index != kTVMFFIFunction) impl::ThrowNoCreator(type);
  Any blank;
  impl::CheckStatus(TVMFFIFunctionCall(maker.v_obj, nullptr, 0, blank.slot()));
  if (blank.type_index() != type->type_index) {
    impl::Throw("TypeError", {"__ffi_new__ of `", impl::View(type->type_key), "` returned a `",
                              impl::TypeKey(blank.type_index()), "`"});
  }
  return impl::Adopt(blank.Detach().v_obj);
}

namespace reflection {

// Makes objects from the values of their fields, whether or not those are constructor parameters.
class TVM_FFI_LOCAL ObjectCreator {
 public:
  explicit ObjectCreator(std::string_view type_key)
      : ObjectCreator(TVMFFIGetTypeInfo(TypeKeyToIndex(type_key))) {}

  explicit ObjectCreator(const TVMFFITypeInfo* type) : type_(type) {
    if (!HasCreator(type)) impl::ThrowNoCreator(type);
  }

  // A field that is left out takes its default. One without, or an unknown name, is a TypeError.
  Any operator()(const Map<String, Any>& fields) const {
    ObjectPtr<Object> object = CreateEmptyObject(type_);
    size_t used = 0;
    ForEachFieldInfo(type_, [&](const TVMFFIFieldInfo* field) {
      String name(field->name);
      void* address = reinterpret_cast<char*>(object.get()) + field->offset;
      if (auto value = fields.Get(name)) {
        impl::CheckStatus(CallFieldSetter(field, address, &value->raw()));
        ++used;
      } else if (field->flags & kTVMFFIFieldFlagBitMaskHasDefault) {
        SetFieldToDefault(field, address);
      } else {
        impl::Throw("TypeError", {"Required field `", name.view(), "` not set in type `",
                                  impl::View(type_->type_key), "`"});
      }
    });
    if (used < fields.size()) RefuseUnknown(fields);
    return ObjectRef(std::move(object));
  }

 private:
  void RefuseUnknown(const Map<String, Any>& fields) const {
    for (const auto& entry : fields) {
      bool known = false;
      ForEachFieldInfo(type_, [&](const TVMFFIFieldInfo* field) {
        known |= impl::View(field->name) == entry.first.view();
      });
      if (known) continue;
      impl::Throw("TypeError", {"Type `", impl::View(type_->type_key), "` does not have field `",
                                entry.first.view(), "`"});
    }
  }

  const TVMFFITypeInfo* type_;
};

}  // namespace reflection
}  // namespace tvm::ffi

#endif  // TVM_FFI_REFLECTION_CREATOR_H_
