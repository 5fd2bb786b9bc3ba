// Allocates and frees the memory of objects.
#ifndef TVM_FFI_IMPL_LIFETIME_H_
#define TVM_FFI_IMPL_LIFETIME_H_

#include <tvm/ffi/impl/value.h>

#include <cstdlib>
#include <new>

namespace tvm::ffi::impl {

using Deleter = void (*)(void* handle, int flags);

[[noreturn]] TVM_FFI_OUTLINE void ThrowOutOfMemory() { throw std::bad_alloc(); }

// The result goes back to `free`.
inline void* Allocate(size_t size, size_t alignment = alignof(std::max_align_t)) {
  void* memory = alignment <= alignof(std::max_align_t)
                     ? std::malloc(size)
                     : std::aligned_alloc(alignment, (size + alignment - 1) & -alignment);
  if (memory == nullptr) ThrowOutOfMemory();
  return memory;
}

// The bytes for `count` items after a fixed part. A negative count wraps round and is refused.
inline size_t SizeWithItems(size_t fixed, size_t count, size_t item_size) {
  if (count > (size_t{1} << 46) / item_size) ThrowOutOfMemory();
  return fixed + count * item_size;
}

inline void InitHeader(TVMFFIObject* header, int32_t type_index, Deleter deleter) noexcept {
  *header = {kSoleOwner, type_index, 0, deleter};
}

// The deleter of an object that owns nothing and starts with its header.
TVM_FFI_LOCAL inline void FreeObject(void* handle, int flags) {
  if (flags & kTVMFFIObjectDeleterFlagBitMaskWeak) std::free(handle);
}

// Runs `destroy` for a deleter. Past a fixed nesting the object is queued instead and finished by
// the outermost call, so a chain of any length is freed on a bounded stack.
TVM_FFI_NO_INLINE TVM_FFI_LOCAL inline void DestroyFlat(void* handle, int flags, Deleter destroy) {
  constexpr int kMostNested = 48;
  struct State {
    int depth;
    TVMFFIObject* queue;
  };
  static thread_local State own{};
  State* state = &own;
  asm("" : "+r"(state));  // or the compiler looks the thread's storage up again after each call

  if (state->depth >= kMostNested && flags == kTVMFFIObjectDeleterFlagBitMaskBoth) {
    // No reference of any kind is left, so the count can serve as the link.
    auto* object = static_cast<TVMFFIObject*>(handle);
    object->combined_ref_count = reinterpret_cast<uintptr_t>(state->queue);
    state->queue = object;
    return;
  }
  ++state->depth;
  destroy(handle, flags);
  while (state->depth == 1 && state->queue != nullptr) {
    TVMFFIObject* object = state->queue;
    state->queue = reinterpret_cast<TVMFFIObject*>(object->combined_ref_count);
    object->combined_ref_count = kWeakOne;
    object->deleter(object, kTVMFFIObjectDeleterFlagBitMaskBoth);
  }
  --state->depth;
}

template <Deleter kDestroy>
void FlatDeleter(void* handle, int flags) {
  DestroyFlat(handle, flags, kDestroy);
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_LIFETIME_H_
