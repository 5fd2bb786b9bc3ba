// Calls an ordinary C++ function with packed arguments.
#ifndef TVM_FFI_IMPL_TYPED_CALL_H_
#define TVM_FFI_IMPL_TYPED_CALL_H_

#include <tvm/ffi/impl/call_errors.h>

namespace tvm::ffi::impl {

// The plain function type of a function pointer, a lambda or a pointer to a member function.
template <typename F>
struct CallType : CallType<decltype(&F::operator())> {};
template <typename R, typename... Args, bool kNoexcept>
struct CallType<R (*)(Args...) noexcept(kNoexcept)> {
  using type = R(Args...);
};
template <typename Class, typename R, typename... Args, bool kNoexcept>
struct CallType<R (Class::*)(Args...) noexcept(kNoexcept)> : CallType<R (*)(Args...)> {};
template <typename Class, typename R, typename... Args, bool kNoexcept>
struct CallType<R (Class::*)(Args...) const noexcept(kNoexcept)> : CallType<R (*)(Args...)> {};

// One call. The description is fetched only when something goes wrong.
struct TVM_FFI_LOCAL Call {
  const FunctionInfo& (*info)(void* self);
  void* self;
  const TVMFFIAny* args;
};

[[noreturn]] TVM_FFI_OUTLINE void ThrowBadArgument(const Call& call, int32_t index,
                                                   MismatchSource describe) {
  throw WrongTypeError(call.info(call.self), call.args, index, describe);
}

// Handles a call with the wrong number of arguments: repeats it with the defaults, or fails.
TVM_FFI_NO_INLINE TVM_FFI_LOCAL inline int CallWithDefaults(const Call& call,
                                                            TVMFFISafeCallType entry, int32_t count,
                                                            TVMFFIAny* result) {
  const FunctionInfo& function = call.info(call.self);
  int32_t wanted = function.signature.count;
  if (count < function.required || count > wanted) {
    return Raise(WrongCountError(function, call.args, count));
  }
  // On the stack, since leaving out a default is an ordinary call.
  auto* all = static_cast<TVMFFIAny*>(__builtin_alloca(wanted * sizeof(TVMFFIAny)));
  for (int32_t i = 0; i < wanted; ++i) {
    all[i] = i < count ? call.args[i] : function.parameters[i].fallback.raw();
  }
  return entry(call.self, all, wanted, result);
}

template <typename T>
TVM_FFI_LOCAL T Unpack(const Call& call, int32_t index) {
  if constexpr (std::is_same_v<T, Any> || std::is_same_v<T, AnyView>) {
    return AnyView::CopyFromTVMFFIAny(call.args[index]);
  } else {
    auto value = TypeTraits<T>::TryCastFromAnyView(call.args + index);
    if (!value) ThrowBadArgument(call, index, &TypeTraits<T>::GetMismatchTypeInfo);
    return *std::move(value);
  }
}

template <typename Type, typename Indices = void>
struct TVM_FFI_LOCAL Caller;

template <typename R, typename... Args>
struct Caller<R(Args...)> : Caller<R(Args...), std::index_sequence_for<Args...>> {};

template <typename R, typename... Args, size_t... kIndex>
struct Caller<R(Args...), std::index_sequence<kIndex...>> {
  static constexpr Signature kSignature = SignatureOf<R, Args...>();

  // A constructor, because braces evaluate its arguments from left to right.
  template <typename F>
  TVM_FFI_INLINE Caller(F& function, [[maybe_unused]] TVMFFIAny* result, Bare<Args>&&... args) {
    if constexpr (std::is_void_v<R>) {
      function(static_cast<Args&&>(args)...);
    } else {
      new (result) Any(ToAny(function(static_cast<Args&&>(args)...)));
    }
  }

  // The number of arguments must be right.
  template <typename F>
  TVM_FFI_INLINE static void Apply(F& function, [[maybe_unused]] const Call& call,
                                   TVMFFIAny* result) {
    Caller{function, result, Unpack<Bare<Args>>(call, kIndex)...};
  }

  // `entry` is the packed function that is calling this one.
  template <typename F>
  TVM_FFI_INLINE static int Run(F&& function, TVMFFISafeCallType entry, Call call, int32_t count,
                                TVMFFIAny* result) {
    TVM_FFI_SAFE_CALL_BEGIN();
    if (count != kSignature.count) return CallWithDefaults(call, entry, count, result);
    Apply(function, call, result);
    TVM_FFI_SAFE_CALL_END();
  }
};

template <typename F>
using CallerOf = Caller<typename CallType<std::decay_t<F>>::type>;

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_TYPED_CALL_H_
