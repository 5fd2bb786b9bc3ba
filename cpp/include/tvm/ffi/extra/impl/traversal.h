// What visitors and mutators share: the calling convention of their tables, and callback selection.
//
// A step of a traversal gives one owned value, its *outcome*. An Error there means failure.
// Outcomes travel as raw values on the path that every node takes: those stay in registers, and
// moving an Any through memory would cost several times the rest of a step.
#ifndef TVM_FFI_EXTRA_IMPL_TRAVERSAL_H_
#define TVM_FFI_EXTRA_IMPL_TRAVERSAL_H_

#include <tvm/ffi/extra/visit_error_context.h>
#include <tvm/ffi/impl/def_region.h>
#include <tvm/ffi/impl/stack_guard.h>

#include <tuple>

namespace tvm::ffi {

// Whether a callback sees a value before or after the value's children.
enum class WalkOrder : int32_t { kPreOrder = 0, kPostOrder = 1 };

namespace impl {

inline bool Failed(const ValueReader& outcome) { return outcome.type_index() == kTVMFFIError; }

inline bool Failed(const TVMFFIAny& outcome) { return outcome.type_index == kTVMFFIError; }

template <typename T>
TVM_FFI_INLINE Expected<T> AsExpected(TVMFFIAny outcome) noexcept {
  return {UnsafeInit{}, Any::Adopt(outcome)};
}

template <typename T>
TVM_FFI_INLINE Any AsOutcome(Expected<T> result) noexcept {
  return std::move(result).any();
}

TVM_FFI_OUTLINE Any CaughtError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (...) {
    return TakeRaised(RaiseCurrent());
  }
}

TVM_FFI_INLINE TVMFFIAny WithPlace(TVMFFIAny outcome, AnyView value) noexcept {
  if (TVM_FFI_PREDICT_FALSE(Failed(outcome))) RecordVisited(outcome.v_obj, value);
  return outcome;
}

// The outcome of a step that returns an Any or throws. A failure gets `value` in its context.
template <typename Step>
TVM_FFI_INLINE TVMFFIAny RunStep(AnyView value, Step&& step) noexcept {
  TVMFFIAny outcome;
  try {
    outcome = step().Detach();
  } catch (...) {
    outcome = CaughtError().Detach();
  }
  return WithPlace(outcome, value);
}

// Lets the runtime's hooks call the table of a visitor or mutator directly.
struct EngineTable {
  template <typename Engine>
  static const auto& Of(const Engine* engine) {
    return *engine->vtable_;
  }
};

inline constexpr char kTraversing[] = "while traversing a structure";

TVM_FFI_OUTLINE TVMFFIAny TooDeep() noexcept {
  return RunStep({}, []() -> Any { ThrowTooDeep(kTraversing); });
}

// These call an entry of __s_visit__, __s_mutate__ or __s_maybe_inplace_mutate__.
template <typename Engine>
TVM_FFI_INLINE TVMFFIAny CallNativeHook(TVMFFIAny hook, Engine* engine, AnyView value) noexcept {
  using Hook = TVMFFIAny (*)(Engine*, AnyView) noexcept;
  return WithPlace(reinterpret_cast<Hook>(hook.v_ptr)(engine, value), value);
}

template <typename Engine>
inline Any CallPackedHook(TVMFFIAny hook, Engine* engine, AnyView value) {
  if (hook.type_index != kTVMFFIFunction) {
    Throw("TypeError", {"A traversal hook of `", TypeKey(value.type_index()),
                        "` must be a function, not `", TypeKey(hook.type_index), "`"});
  }
  return Read<Function>(hook)(engine, value);
}

// The entry for every table of an engine that a hook kept beyond its traversal.
template <typename Engine, typename... Values>
TVM_FFI_LOCAL TVMFFIAny RefuseFinished(Engine*, Values...) noexcept {
  return Any(MakeError("RuntimeError", {"The traversal has ended: its ", Engine::_type_key,
                                        " can no longer be used"}))
      .Detach();
}

// Runs a whole traversal of `root` with a new engine.
template <typename Engine, typename Start, typename... Callbacks>
inline Any Traverse(AnyView root, Start start, Callbacks&&... callbacks) noexcept {
  Any outcome;
  try {
    ObjectPtr<Engine> engine = make_object<Engine>(std::forward<Callbacks>(callbacks)...);
    outcome = AsOutcome(start(engine.get()));
    // The callbacks may refer to the caller's variables.
    engine->FinishTraversal();
  } catch (...) {
    outcome = CaughtError();
  }
  if (!Failed(outcome) || !HoldsObject(root.raw())) return outcome;
  return VisitErrorContext::EnrichVisitError(Read<Error>(outcome.raw()),
                                             ObjectRef(Share(root.raw().v_obj)));
}

// Declared only: they give the type of a callback's first parameter.
template <typename R, typename First, typename... Rest>
Bare<First> FirstParameter(R (*)(First, Rest...));
template <typename R, typename Class, typename First, typename... Rest>
Bare<First> FirstParameter(R (Class::*)(First, Rest...));
template <typename R, typename Class, typename First, typename... Rest>
Bare<First> FirstParameter(R (Class::*)(First, Rest...) const);
template <typename Callback>
auto FirstParameter(const Callback&) -> decltype(impl::FirstParameter(&Callback::operator()));

// A base for a callback that decides at run time which values it takes, by `Takes(value)`.
struct Selective {};

// Whether a value, as it stands, is of the type of the callback's first parameter.
template <typename Callback>
TVM_FFI_INLINE bool Takes(const Callback& callback, AnyView value) {
  using T = decltype(impl::FirstParameter(callback));
  if constexpr (std::is_base_of_v<Selective, Callback>) return callback.Takes(value);
  if constexpr (std::is_base_of_v<ObjectRef, T> && !is_optional_type_v<T>) {
    if (value == nullptr) return false;
  }
  return Traits<T>::CheckAnyStrict(&value.raw());
}

// Out of line, so that the values which no callback takes pay nothing for it, in time or stack.
template <typename Callback, typename Invoke>
TVM_FFI_NO_INLINE TVMFFIAny CallMatch(Callback& callback, AnyView value, Invoke invoke) noexcept {
  return RunStep(value, [&] {
    CheckStack(kTraversing);
    return invoke(callback, Read<decltype(impl::FirstParameter(callback))>(value.raw()));
  });
}

// The outcome of `invoke(callback, value)` for the first callback that takes the value. If none
// does, that of `otherwise()`.
template <size_t kFirst = 0, typename Invoke, typename Otherwise, typename... Callbacks>
TVM_FFI_INLINE TVMFFIAny CallFirstMatch(std::tuple<Callbacks...>& callbacks, AnyView value,
                                        Invoke invoke, Otherwise otherwise) noexcept {
  if constexpr (kFirst == sizeof...(Callbacks)) {
    return otherwise();
  } else {
    auto& callback = std::get<kFirst>(callbacks);
    if (impl::Takes(callback, value)) return impl::CallMatch(callback, value, invoke);
    return impl::CallFirstMatch<kFirst + 1>(callbacks, value, invoke, otherwise);
  }
}

// Calls with `last` as a further argument if the callback has room for it.
template <typename Last, typename Callback, typename... Args>
inline decltype(auto) CallWithOptional([[maybe_unused]] Last last, Callback& callback,
                                       Args&&... args) {
  if constexpr (std::is_invocable_v<Callback&, Args..., Last>) {
    return callback(std::forward<Args>(args)..., last);
  } else {
    return callback(std::forward<Args>(args)...);
  }
}

// Calls with the value, each member of an engine's state and, if wanted, the region.
template <typename Callback, typename Value, typename State>
inline decltype(auto) CallWithState(Callback& callback, Value&& value, State&& state,
                                    TVMFFIDefRegionKind region) {
  return std::apply(
      [&](auto&&... members) -> decltype(auto) {
        return impl::CallWithOptional(region, callback, std::forward<Value>(value),
                                      std::forward<decltype(members)>(members)...);
      },
      std::forward<State>(state));
}

}  // namespace impl
}  // namespace tvm::ffi

#endif  // TVM_FFI_EXTRA_IMPL_TRAVERSAL_H_
