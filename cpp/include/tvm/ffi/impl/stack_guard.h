// Turns a stack overflow in a recursive algorithm into a RecursionError.
#ifndef TVM_FFI_IMPL_STACK_GUARD_H_
#define TVM_FFI_IMPL_STACK_GUARD_H_

#include <pthread.h>
#include <tvm/ffi/base/error.h>

namespace tvm::ffi::impl {

// The low end of the thread's stack, kept free so that an error can be built and thrown.
struct StackReserve {
  uintptr_t bottom;
  uintptr_t size;
};

TVM_FFI_OUTLINE StackReserve FindStackReserve() noexcept {
  constexpr size_t kReserve = 256 << 10;
  constexpr size_t kMostUsed = 512 << 20;  // for a stack with no limit
  pthread_attr_t attributes;
  void* bottom = nullptr;
  size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {1, 0};
  pthread_attr_getstack(&attributes, &bottom, &size);
  pthread_attr_destroy(&attributes);
  size_t unused = size > kMostUsed ? size - kMostUsed : 0;
  return {reinterpret_cast<uintptr_t>(bottom) + unused, size / 2 < kReserve ? size / 2 : kReserve};
}

// False on a stack that is not the thread's own, such as a fiber's.
TVM_FFI_LOCAL inline bool StackIsLow() noexcept {
  static thread_local StackReserve own{};
  StackReserve reserve = own;
  if (TVM_FFI_PREDICT_FALSE(reserve.bottom == 0)) own = reserve = FindStackReserve();
  return reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - reserve.bottom < reserve.size;
}

// The error has no backtrace: it would be the same few frames over and over.
[[noreturn]] TVM_FFI_OUTLINE void ThrowTooDeep(const char* during) {
  throw Wrap<Error>(
      NewError("RecursionError", Join({"maximum recursion depth exceeded ", during}), ""));
}

// `during` completes the message, as in "while hashing".
inline void CheckStack(const char* during) {
  if (TVM_FFI_PREDICT_FALSE(StackIsLow())) ThrowTooDeep(during);
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_STACK_GUARD_H_
