// The unchecked handle operations under the names that existing clients call them by.
#ifndef TVM_FFI_BASE_OBJECT_UNSAFE_H_
#define TVM_FFI_BASE_OBJECT_UNSAFE_H_

#include <tvm/ffi/base/object_ref.h>

namespace tvm::ffi::detail {

// Whether an object of the type `index` is a T.
template <typename T>
TVM_FFI_LOCAL inline bool IsObjectInstance(int32_t index) {
  return std::is_same_v<T, Object> || impl::IsInstance<T>(index);
}

struct ObjectUnsafe {
  static TVMFFIObject* GetHeader(const Object* object) { return impl::Header(object); }
  template <typename T>
  static int64_t GetObjectOffsetToSubclass() {
    return impl::HeaderOffset<T>();
  }
  static void IncRefObjectHandle(TVMFFIObjectHandle handle) { TVMFFIObjectIncRef(handle); }
  static void DecRefObjectHandle(TVMFFIObjectHandle handle) { TVMFFIObjectDecRef(handle); }

  // `Handle` is Object or TVMFFIObject.
  template <typename T, typename Handle>
  static ObjectPtr<T> ObjectPtrFromOwned(Handle* handle) {
    return impl::Adopt<T>(AsHeader(handle));
  }
  template <typename T, typename Handle>
  static ObjectPtr<T> ObjectPtrFromUnowned(Handle* handle) {
    return impl::Share<T>(AsHeader(handle));
  }
  template <typename T>
  static T* RawObjectPtrFromUnowned(TVMFFIObject* handle) {
    return impl::FromHeader<T>(handle);
  }

  template <typename Ref>
  static Ref ObjectRefFromObjectPtr(ObjectPtr<Object> object) {
    return impl::Wrap<Ref>(std::move(object));
  }
  template <typename T>
  static ObjectPtr<T> ObjectPtrFromObjectRef(ObjectRef ref) {
    return impl::Adopt<T>(impl::Detach(std::move(ref)));
  }
  template <typename T>
  static Arc<T> ArcFromObjectPtr(ObjectPtr<T>&& object) {
    return {UnsafeInit{}, std::move(object)};
  }

  static Object* RawObjectPtrFromObjectRef(const ObjectRef& ref) {
    return impl::PointerOf(ref).get();
  }
  static TVMFFIObject* TVMFFIObjectPtrFromObjectRef(const ObjectRef& ref) {
    return impl::Header(ref);
  }
  template <typename T>
  static TVMFFIObject* TVMFFIObjectPtrFromObjectPtr(const ObjectPtr<T>& object) {
    return impl::Header(object.get());
  }
  static TVMFFIObject* MoveObjectRefToTVMFFIObjectPtr(ObjectRef&& ref) {
    return impl::Detach(std::move(ref));
  }
  template <typename T>
  static TVMFFIObject* MoveObjectPtrToTVMFFIObjectPtr(ObjectPtr<T>&& object) {
    return impl::Detach(std::move(object));
  }

 private:
  static const TVMFFIObject* AsHeader(const TVMFFIObject* handle) { return handle; }
  static const TVMFFIObject* AsHeader(const Object* object) { return impl::Header(object); }
};

}  // namespace tvm::ffi::detail

#endif  // TVM_FFI_BASE_OBJECT_UNSAFE_H_
