// Function, which any language can call or define, and TypedFunction, its checked C++ face.
#ifndef TVM_FFI_FUNCTION_H_
#define TVM_FFI_FUNCTION_H_

#include <tvm/ffi/any.h>
#include <tvm/ffi/expected.h>
#include <tvm/ffi/export.h>
#include <tvm/ffi/function_detail.h>

#include <tuple>
#include <vector>

// Not used here, but sources count on getting them with this header.
#include <climits>
#include <functional>
#ifdef TVM_FFI_WHOLE_STD_HEADERS
#include <algorithm>
#endif

namespace tvm::ffi {

class FunctionObj : public Object, public TVMFFIFunctionCell {
 public:
  using FCall = void (*)(const FunctionObj*, const AnyView*, int32_t, Any*);

  // `result` must hold no object.
  void CallPacked(const AnyView* args, int32_t count, Any* result) const {
    if (cpp_call != nullptr) return reinterpret_cast<FCall>(cpp_call)(this, args, count, result);
    impl::CheckStatus(safe_call(impl::Header(this), reinterpret_cast<const TVMFFIAny*>(args), count,
                                result->slot()));
  }

  static constexpr int32_t _type_index = kTVMFFIFunction;
  TVM_FFI_DECLARE_OBJECT_INFO_STATIC(StaticTypeKey::kTVMFFIFunction, FunctionObj, Object)
};

// The borrowed arguments of a packed call.
class PackedArgs {
 public:
  PackedArgs(const AnyView* args, int32_t count) : args_(args), count_(count) {}

  int size() const { return count_; }
  const AnyView* data() const { return args_; }
  const AnyView* begin() const { return args_; }
  const AnyView* end() const { return args_ + count_; }
  TVM_FFI_LOCAL AnyView operator[](int index) const {
    if (index < 0 || index >= count_) {
      impl::Throw("TypeError", {"Argument #", impl::Decimal(index),
                                " is missing: the call has only ", impl::Decimal(count_)});
    }
    return args_[index];
  }
  // A negative `last` means the end.
  PackedArgs Slice(int first, int last = -1) const {
    return {args_ + first, (last < 0 ? count_ : last) - first};
  }

  template <typename... Args>
  static void Fill([[maybe_unused]] AnyView* slots, Args&&... args) {
    ((*slots++ = args), ...);
  }

 private:
  const AnyView* args_;
  int32_t count_;
};

namespace impl {

template <typename F>
struct PackedClosure : FunctionObj {
  template <typename... Args>
  explicit PackedClosure(Args&&... args) : function(std::forward<Args>(args)...) {
    safe_call = &Entry;
    cpp_call = nullptr;
  }

  static int Entry(void* self, const TVMFFIAny* raw, int32_t count, TVMFFIAny* out) {
    TVM_FFI_SAFE_CALL_BEGIN();
    F& function = FromHeader<PackedClosure>(self)->function;
    auto* args = reinterpret_cast<const AnyView*>(raw);
    Any result;  // dropped if the function throws after setting it
    if constexpr (std::is_invocable_v<F&, PackedArgs, Any*>) {
      function(PackedArgs(args, count), &result);
    } else {
      function(args, count, &result);
    }
    *out = result.Detach();
    TVM_FFI_SAFE_CALL_END();
  }

  F function;
};

// The part of a typed function's object that does not depend on its type.
struct TVM_FFI_LOCAL TypedFunctionObj : FunctionObj {
  TVM_FFI_OUTLINE TypedFunctionObj(TVMFFISafeCallType entry, std::string_view name,
                                   Signature signature)
      : info(name, signature) {
    safe_call = entry;
    cpp_call = nullptr;
  }
  static const FunctionInfo& Describe(void* self) {
    return FromHeader<TypedFunctionObj>(self)->info;
  }
  // Follows the last extra. A contract changes the entry, so other functions never test for one.
  TVM_FFI_OUTLINE void Finish() {
    info.Finish();
    if (info.guard != nullptr) body = std::exchange(safe_call, &Guarded);
  }

  FunctionInfo info;

 private:
  static int Guarded(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
    const auto* function = FromHeader<TypedFunctionObj>(self);
    const Guard* guard = function->info.guard;
    return guard->call(self, args, count, result, guard, function->body);
  }

  TVMFFISafeCallType body = nullptr;
};

template <typename F>
struct TVM_FFI_LOCAL TypedClosure : TypedFunctionObj {
  TypedClosure(F callable, std::string_view name)
      : TypedFunctionObj(&Entry, name, CallerOf<F>::kSignature), function(std::move(callable)) {}

  static int Entry(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
    return CallerOf<F>::Run(FromHeader<TypedClosure>(self)->function, &Entry,
                            {&Describe, self, args}, count, result);
  }

  F function;
};

// The caller owns the result.
template <typename F>
TVM_FFI_LOCAL inline TypedFunctionObj* NewTypedFunction(F function, std::string_view name) {
  return NewObject<TypedClosure<F>>(sizeof(TypedClosure<F>), std::move(function), name);
}

// An argument as it is passed.
template <typename T>
inline decltype(auto) Pass(const T& argument) {
  if constexpr (kNeedsOwner<T> || !std::is_convertible_v<const T&, AnyView>) {
    return ToAny(argument);
  } else {
    return argument;
  }
}

template <typename... Args>
struct Packed {
  explicit Packed(const Args&... args) : views{args..., AnyView()} {}
  PackedArgs args() const { return {views, sizeof...(Args)}; }

  AnyView views[sizeof...(Args) + 1];
};

inline int SafeCall(TVMFFISafeCallType call, void* self, PackedArgs args, Any& result) {
  return call(self, reinterpret_cast<const TVMFFIAny*>(args.data()), args.size(), result.slot());
}

}  // namespace impl

class Function : public ObjectRef {
  template <typename F>
  using IfPacked = impl::If<
      std::conjunction_v<std::negation<std::is_base_of<ObjectRef, std::decay_t<F>>>,
                         std::disjunction<std::is_invocable<F, PackedArgs, Any*>,
                                          std::is_invocable<F, const AnyView*, int32_t, Any*>>>>;

 public:
  Function(std::nullptr_t) {}
  template <typename F, IfPacked<F> = 0>
  explicit Function(F&& packed) : Function(FromPacked(std::forward<F>(packed))) {}

  // From a callable of (PackedArgs, Any* result) or (const AnyView*, int32_t, Any* result).
  template <typename F>
  TVM_FFI_LOCAL static Function FromPacked(F&& packed) {
    return Function(make_object<impl::PackedClosure<std::decay_t<F>>>(std::forward<F>(packed)));
  }
  // Constructs that callable inside the function, and gives its address as well.
  template <typename F, typename... Args>
  TVM_FFI_LOCAL static std::tuple<Function, F*> FromPackedInplace(Args&&... args) {
    auto closure = make_object<impl::PackedClosure<F>>(std::forward<Args>(args)...);
    return {Function(closure), &closure->function};
  }
  // From any callable whose parameters and result have TypeTraits. Errors show `name`.
  template <typename F>
  TVM_FFI_LOCAL static Function FromTyped(F&& function, std::string_view name = {}) {
    return Function(impl::Adopt<FunctionObj>(
        impl::Header(impl::NewTypedFunction<std::decay_t<F>>(std::forward<F>(function), name))));
  }
  // `release`, which may be null, gets `self` when the function dies.
  static Function FromExternC(void* self, TVMFFISafeCallType call, void (*release)(void*)) {
    void* handle = nullptr;
    impl::CheckStatus(TVMFFIFunctionCreate(self, call, release, &handle));
    return Function(impl::Adopt<FunctionObj>(handle));
  }

  // The table of global functions.
  static std::optional<Function> GetGlobal(impl::TextArg name) {
    TVMFFIByteArray span = impl::Span(name);
    void* handle = nullptr;
    impl::CheckStatus(TVMFFIFunctionGetGlobal(&span, &handle));
    if (handle == nullptr) return std::nullopt;
    return Function(impl::Adopt<FunctionObj>(handle));
  }
  static Function GetGlobalRequired(impl::TextArg name) {
    if (std::optional<Function> found = GetGlobal(name)) return *std::move(found);
    impl::Throw("ValueError", {"Function ", name, " not found"});
  }
  static void SetGlobal(impl::TextArg name, const Function& function, bool replace = false) {
    TVMFFIByteArray span = impl::Span(name);
    impl::CheckStatus(TVMFFIFunctionSetGlobal(&span, impl::Header(function), replace));
  }
  static void RemoveGlobal(const String& name) {
    GetGlobalRequired("ffi.FunctionRemoveGlobal")(name);
  }
  static std::vector<String> ListGlobalNames();

  template <typename... Args>
  TVM_FFI_INLINE Any operator()(const Args&... args) const {
    Any result;
    CallPacked(impl::Packed(impl::Pass(args)...).args(), &result);
    return result;
  }
  void CallPacked(const AnyView* args, int32_t count, Any* result) const {
    object()->CallPacked(args, count, result);
  }
  void CallPacked(PackedArgs args, Any* result) const {
    CallPacked(args.data(), args.size(), result);
  }

  // Returns a failure, a returned Error or a result of the wrong type instead of throwing it.
  template <typename T = Any, typename... Args>
  Expected<T> CallExpected(const Args&... args) const {
    Any result;
    int status = impl::SafeCall(object()->safe_call, impl::Header(*this),
                                impl::Packed(impl::Pass(args)...).args(), result);
    if (status != 0) return impl::TakeRaised(status);
    if (auto outcome = result.try_cast<Expected<T>>()) return *std::move(outcome);
    return impl::CastError(result.raw(), &TypeTraits<Expected<T>>::GetMismatchTypeInfo,
                           impl::kTypeName<T>, false);
  }

  // Calls a packed symbol with no function object around it.
  template <typename... Args>
  static Any InvokeExternC(void* self, TVMFFISafeCallType call, const Args&... args) {
    Any result;
    impl::CheckStatus(impl::SafeCall(call, self, impl::Packed(impl::Pass(args)...).args(), result));
    return result;
  }

  using ObjectRef::operator==;
  using ObjectRef::operator!=;
  bool operator==(std::nullptr_t) const { return !defined(); }
  bool operator!=(std::nullptr_t) const { return defined(); }

  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NULLABLE(Function, ObjectRef, FunctionObj);

 private:
  const FunctionObj* object() const {
    if (!defined()) impl::Throw("TypeError", {"A function is needed, but this one is None"});
    return get();
  }
};

inline std::vector<String> Function::ListGlobalNames() {
  auto name_at = GetGlobalRequired("ffi.FunctionListGlobalNamesFunctor")().cast<Function>();
  std::vector<String> names(name_at(-1).cast<int64_t>());
  for (int64_t i = names.size(); i-- > 0;) names[i] = name_at(i).cast<String>();
  return names;
}

template <typename Type>
class TypedFunction;

template <typename R, typename... Args>
class TypedFunction<R(Args...)> {
  template <typename F>
  using IfCallable = impl::If<std::conjunction_v<
      std::bool_constant<!std::is_base_of_v<Function, F> && !std::is_same_v<F, TypedFunction>>,
      std::is_invocable_r<R, F&, Args...>>>;

 public:
  using TSelf = TypedFunction;

  TypedFunction() = default;
  TypedFunction(std::nullptr_t) {}
  // Nothing is checked until the call.
  TypedFunction(Function function) : function_(std::move(function)) {}
  template <typename F, IfCallable<std::decay_t<F>> = 0>
  TypedFunction(F&& callable, std::string_view name = {})
      : function_(Function::FromTyped(
            [inner = std::forward<F>(callable)](Args... args) mutable -> R {
              return static_cast<R>(inner(std::forward<Args>(args)...));
            },
            name)) {}

  R operator()(Args... args) const {
    if constexpr (std::is_void_v<R>) {
      function_(args...);
    } else if constexpr (is_expected_v<R>) {
      return CallFor(static_cast<R*>(nullptr), args...);
    } else {
      return function_(args...).template cast<R>();
    }
  }

  const Function& packed() const& { return function_; }
  Function&& packed() && { return std::move(function_); }
  operator Function() const { return function_; }
  bool operator==(std::nullptr_t) const { return function_ == nullptr; }
  bool operator!=(std::nullptr_t) const { return function_ != nullptr; }

  static std::string TypeSchema() {
    return impl::FunctionSchema(impl::SignatureOf<R, Args...>(), &impl::TypeText::schema);
  }

 private:
  template <typename T>
  Expected<T> CallFor(Expected<T>*, const Args&... args) const {
    return function_.CallExpected<T>(args...);
  }

  Function function_;
};

template <typename R, typename... Args>
struct TypeTraits<TypedFunction<R(Args...)>> : impl::HandleTraits<FunctionObj, true> {
  using Self = TypedFunction<R(Args...)>;
  using Untyped = TypeTraits<Function>;
  static constexpr int32_t field_static_type_index = kTVMFFIFunction;

  static void CopyToAnyView(const Self& function, TVMFFIAny* out) {
    Untyped::CopyToAnyView(function.packed(), out);
  }
  static void MoveToAny(Self function, TVMFFIAny* out) {
    Untyped::MoveToAny(std::move(function).packed(), out);
  }
  static Self CopyFromAnyViewAfterCheck(const TVMFFIAny* value) {
    return impl::Read<Function>(*value);
  }
  static Self MoveFromAnyAfterCheck(TVMFFIAny* value) {
    return Untyped::MoveFromAnyAfterCheck(value);
  }
  static std::optional<Self> TryCastFromAnyView(const TVMFFIAny* value) {
    if (!CheckAnyStrict(value)) return std::nullopt;
    return CopyFromAnyViewAfterCheck(value);
  }
  static std::string TypeStr() {
    return impl::FunctionInfo("", impl::SignatureOf<R, Args...>()).Describe();
  }
  static std::string TypeSchema() { return Self::TypeSchema(); }
  static std::string ExactSchema() {
    auto inner = [] {
      return impl::FunctionSchema(impl::SignatureOf<R, Args...>(), &impl::TypeText::exact);
    };
    return impl::Annotated(inner, true);
  }
};

}  // namespace tvm::ffi

#endif  // TVM_FFI_FUNCTION_H_
