// Hooks that are a plain function pointer when C++ registered them, and a Function otherwise.
//
//   int64_t Weight(const Any& value);
//   inline constexpr refl::AttrKey<refl::NativeFunctionView<int64_t(const Any&)>>
//   kWeight{"weight"}; refl::TypeAttrDef<NodeObj>().native_fn_attr<&Weight>(kWeight);
//
// A pointer carries no signature: whoever reads it must name the one that it was stored with.
#ifndef TVM_FFI_REFLECTION_NATIVE_FUNCTION_H_
#define TVM_FFI_REFLECTION_NATIVE_FUNCTION_H_

#include <tvm/ffi/expected.h>
#include <tvm/ffi/function.h>

namespace tvm::ffi {
namespace impl {

template <typename Hook>
struct NativeFunctionTraits;

template <typename Result, typename R>
using IfResultOf = If<std::is_same_v<Result, R> || std::is_same_v<Result, Expected<R>>>;

// The error that the exception being handled stands for, as an owned value.
TVM_FFI_OUTLINE TVMFFIAny CurrentErrorValue() {
  try {
    throw;
  } catch (const Error& error) {
    return Any(error).Detach();
  } catch (...) {
    return Any(TakeRaised(RaiseCurrent())).Detach();
  }
}

}  // namespace impl

namespace reflection {

template <typename Type>
class NativeFunctionView;

template <typename Type>
class NativeFunction;

// Borrows its function, and is never empty.
template <typename R, typename... Args>
class NativeFunctionView<R(Args...)> {
 public:
  static_assert(((std::is_lvalue_reference_v<Args> || std::is_trivially_copyable_v<Args>) && ...),
                "a parameter of a native hook must be a reference or trivially copyable");

  // What is stored. It returns an owned value, which is an Error on failure.
  using ABIType = TVMFFIAny (*)(Args...) noexcept;

  NativeFunctionView(std::nullptr_t) = delete;

  template <typename Result, impl::IfResultOf<Result, R> = 0>
  NativeFunctionView(const TypedFunction<Result(Args...)>& function) : target_(function.packed()) {
    if (function == nullptr) impl::Throw("ValueError", {"A hook cannot be a null function"});
  }

  template <typename Result, impl::IfResultOf<Result, R> = 0>
  NativeFunctionView(const TypedFunction<Result(Args...)>&&) = delete;

  // `kFunction` returns an R or an Expected<R>, and may throw.
  template <auto kFunction>
  static NativeFunctionView FromNative() {
    ABIType adapter = &Adapter<kFunction>;
    return {UnsafeInit{}, AnyView(reinterpret_cast<void*>(adapter))};
  }

  Expected<R> CallExpected(Args... args) const noexcept {
    if (TVM_FFI_PREDICT_FALSE(target_.type_index() != kTVMFFIOpaquePtr)) return CallPacked(args...);
    return {UnsafeInit{}, Any::Adopt(reinterpret_cast<ABIType>(target_.raw().v_ptr)(args...))};
  }

  R operator()(Args... args) const { return CallExpected(args...).value(); }

 private:
  friend class NativeFunction<R(Args...)>;
  friend struct impl::NativeFunctionTraits<NativeFunctionView>;

  NativeFunctionView(UnsafeInit, AnyView target) : target_(target) {}

  template <auto kFunction>
  static TVMFFIAny Adapter(Args... args) noexcept {
    try {
      if constexpr (std::is_void_v<decltype(kFunction(args...))>) {
        kFunction(args...);
        return {};
      } else {
        Expected<R> outcome = kFunction(args...);
        return std::move(outcome).any().Detach();
      }
    } catch (...) {
      return impl::CurrentErrorValue();
    }
  }

  TVM_FFI_NO_INLINE Expected<R> CallPacked(Args... args) const noexcept {
    try {
      return impl::Read<Function>(target_.raw()).template CallExpected<R>(args...);
    } catch (...) {
      return {UnsafeInit{}, Any::Adopt(impl::CurrentErrorValue())};
    }
  }

  AnyView target_;
};

// Keeps its function alive.
template <typename R, typename... Args>
class NativeFunction<R(Args...)> {
 public:
  using View = NativeFunctionView<R(Args...)>;

  explicit NativeFunction(View view) : target_(view.target_) {}

  template <typename Result, impl::IfResultOf<Result, R> = 0>
  NativeFunction(const TypedFunction<Result(Args...)>& function) : NativeFunction(View(function)) {}

  static NativeFunction From(View view) { return NativeFunction(view); }

  template <auto kFunction>
  static NativeFunction FromNative() {
    return From(View::template FromNative<kFunction>());
  }

  Expected<R> CallExpected(Args... args) const noexcept {
    return View(UnsafeInit{}, target_).CallExpected(args...);
  }

  R operator()(Args... args) const { return CallExpected(args...).value(); }

 private:
  friend struct impl::NativeFunctionTraits<NativeFunction>;

  NativeFunction(UnsafeInit, AnyView target) : target_(target) {}

  Any target_;
};

}  // namespace reflection

namespace impl {

template <typename Hook>
struct NativeFunctionTraits : TypeTraitsBase {
  static void CopyToAnyView(const Hook& hook, TVMFFIAny* out) { *out = hook.target_.raw(); }
  static void MoveToAny(const Hook& hook, TVMFFIAny* out) { Retain(*out = hook.target_.raw()); }

  static bool CheckAnyStrict(const TVMFFIAny* value) {
    return value->type_index == kTVMFFIFunction ||
           (value->type_index == kTVMFFIOpaquePtr && value->v_ptr != nullptr);
  }

  static Hook CopyFromAnyViewAfterCheck(const TVMFFIAny* value) {
    return {UnsafeInit{}, AnyView::CopyFromTVMFFIAny(*value)};
  }

  // A view cannot take the reference over, so the value keeps it.
  static Hook MoveFromAnyAfterCheck(TVMFFIAny* value) { return CopyFromAnyViewAfterCheck(value); }

  static std::optional<Hook> TryCastFromAnyView(const TVMFFIAny* value) {
    if (!CheckAnyStrict(value)) return std::nullopt;
    return CopyFromAnyViewAfterCheck(value);
  }

  static std::string TypeStr() {
    return GenericName("Variant", {kTypeName<void*>, kTypeName<Function>});
  }
  static std::string TypeSchema() {
    return Schema("Variant", {kTypeSchema<void*>, kTypeSchema<Function>});
  }
};

}  // namespace impl

template <typename Type>
struct TypeTraits<reflection::NativeFunctionView<Type>>
    : impl::NativeFunctionTraits<reflection::NativeFunctionView<Type>> {};

template <typename Type>
struct TypeTraits<reflection::NativeFunction<Type>>
    : impl::NativeFunctionTraits<reflection::NativeFunction<Type>> {};

}  // namespace tvm::ffi

#endif  // TVM_FFI_REFLECTION_NATIVE_FUNCTION_H_
