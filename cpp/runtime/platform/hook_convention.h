// Tells the two calling conventions of native key hooks apart.
#ifndef TVM_FFI_RUNTIME_PLATFORM_HOOK_CONVENTION_H_
#define TVM_FFI_RUNTIME_PLATFORM_HOOK_CONVENTION_H_

#include <tvm/ffi/any.h>

namespace tvm::ffi::runtime {

// Whether a native equality hook returns a value, and not a bool as up to version 0.1.14. Both are
// registered as a bare address, so it is asked whether `sample` equals itself.
//
// C++ has no call that fits both. The System V x86-64 and the AArch64 conventions do: they return a
// bool in the byte where a value has the low byte of its type index, and that is never 0 or 1 here.
inline bool EqualityHookReturnsValue([[maybe_unused]] void* hook,
                                     [[maybe_unused]] const Any& sample) {
#if defined(__x86_64__) || defined(__AARCH64EL__)
  TVMFFIAny result = reinterpret_cast<TVMFFIAny (*)(const Any&, const Any&)>(hook)(sample, sample);
  if ((result.type_index & 0xff) <= 1) return false;
  impl::Release(result);
  return true;
#else
  impl::Throw("RuntimeError", {"Native key hooks work only on x86-64 and AArch64. Register "
                               "__any_hash__ and __any_equal__ as Functions"});
#endif
}

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_PLATFORM_HOOK_CONVENTION_H_
