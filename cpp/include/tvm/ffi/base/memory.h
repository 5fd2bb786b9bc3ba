// Creates objects.
#ifndef TVM_FFI_BASE_MEMORY_H_
#define TVM_FFI_BASE_MEMORY_H_

#include <tvm/ffi/base/object_ref.h>
#include <tvm/ffi/impl/lifetime.h>

namespace tvm::ffi {

using FObjectDeleter = impl::Deleter;

namespace impl {

template <typename T>
void Destroy(void* handle, int flags) {
  void* start = static_cast<char*>(handle) - HeaderOffset<T>();
  if (flags & kTVMFFIObjectDeleterFlagBitMaskStrong) static_cast<T*>(start)->T::~T();
  if (flags & kTVMFFIObjectDeleterFlagBitMaskWeak) std::free(start);
}

// Frees the memory if a constructor throws.
struct Allocation {
  ~Allocation() { std::free(memory); }
  void* memory;
};

// A T in `size` bytes, with one reference that the caller owns.
template <typename T, typename... Args>
inline T* NewObject(size_t size, Args&&... args) {
  static_assert(std::is_base_of_v<Object, T>, "the class must derive from Object");
  int32_t type_index = T::RuntimeTypeIndex();
  Allocation pending{Allocate(size, alignof(T))};
  T* object = new (pending.memory) T(std::forward<Args>(args)...);
  pending.memory = nullptr;
  if constexpr (std::is_trivially_destructible_v<T>) {
    InitHeader(Header(object), type_index, &Destroy<T>);
  } else {
    InitHeader(Header(object), type_index, &FlatDeleter<&Destroy<T>>);
  }
  return object;
}

}  // namespace impl

template <typename T, typename... Args>
inline ObjectPtr<T> make_object(Args&&... args) {
  return impl::Adopt<T>(impl::Header(impl::NewObject<T>(sizeof(T), std::forward<Args>(args)...)));
}

template <typename T, typename... Args>
inline Arc<T> make_arc(Args&&... args) {
  return {UnsafeInit{}, make_object<T>(std::forward<Args>(args)...)};
}

// A T followed by room for `count` items, which T itself constructs and destroys.
template <typename T, typename Item, typename... Args>
inline ObjectPtr<T> make_inplace_array_object(size_t count, Args&&... args) {
  static_assert(alignof(T) % alignof(Item) == 0, "the items would not be aligned");
  size_t size = impl::SizeWithItems(sizeof(T), count, sizeof(Item));
  return impl::Adopt<T>(impl::Header(impl::NewObject<T>(size, std::forward<Args>(args)...)));
}

}  // namespace tvm::ffi

#endif  // TVM_FFI_BASE_MEMORY_H_
