// What visitors and mutators share: the calling convention of their tables, and callback selection.
//
// A step of a traversal gives one owned value, its *outcome*. An Error there means failure.
#ifndef TVM_FFI_IMPL_TRAVERSAL_H_
#define TVM_FFI_IMPL_TRAVERSAL_H_

#include <tvm/ffi/extra/visit_error_context.h>
#include <tvm/ffi/impl/def_region.h>
#include <tvm/ffi/impl/stack_guard.h>

#include <tuple>

namespace tvm::ffi {

// Whether a callback sees a value before or after the value's children.
enum class WalkOrder : int32_t { kPreOrder = 0, kPostOrder = 1 };

namespace impl {

inline bool Failed(const ValueReader& outcome) { return outcome.type_index() == kTVMFFIError; }

template <typename T>
inline Expected<T> AsExpected(Any outcome) noexcept {
  return {UnsafeInit{}, std::move(outcome)};
}

template <typename T>
inline Any AsOutcome(Expected<T> result) noexcept {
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

// Runs a step that handles `value`. A failure, thrown or returned, gets `value` in its context.
template <typename Step>
inline Any RunStep(AnyView value, Step&& step) noexcept {
  Any outcome;
  try {
    CheckStack("while traversing a structure");
    outcome = step();
  } catch (...) {
    outcome = CaughtError();
  }
  if (TVM_FFI_PREDICT_FALSE(Failed(outcome))) RecordVisited(outcome.raw().v_obj, value);
  return outcome;
}

// Calls an entry of __s_visit__, __s_mutate__ or __s_maybe_inplace_mutate__.
template <typename Engine>
inline Any CallDescentHook(const TVMFFIAny& hook, Engine* engine, AnyView value) {
  if (hook.type_index == kTVMFFIOpaquePtr) {
    return Any::Adopt(reinterpret_cast<TVMFFIAny (*)(Engine*, AnyView)>(hook.v_ptr)(engine, value));
  }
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

// Sets `outcome` to `invoke(callback, value)` if the value is of the callback's type as it stands.
template <typename Callback, typename Invoke>
inline bool CallIfMatching(Callback& callback, AnyView value, Any& outcome, Invoke& invoke) {
  using T = decltype(impl::FirstParameter(callback));
  if constexpr (std::is_base_of_v<ObjectRef, T> && !is_optional_type_v<T>) {
    if (value == nullptr) return false;
  }
  if (!Traits<T>::CheckAnyStrict(&value.raw())) return false;
  outcome = invoke(callback, Read<T>(value.raw()));
  return true;
}

// Tries the callbacks in order; false if none takes the value.
template <typename Invoke, typename... Callbacks>
inline bool CallFirstMatching(std::tuple<Callbacks...>& callbacks, AnyView value, Any& outcome,
                              Invoke invoke) {
  return std::apply(
      [&](auto&... each) { return (impl::CallIfMatching(each, value, outcome, invoke) || ...); },
      callbacks);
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

#endif  // TVM_FFI_IMPL_TRAVERSAL_H_
