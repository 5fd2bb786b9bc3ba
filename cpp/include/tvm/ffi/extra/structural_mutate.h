// Rewrites a value through its fields, elements and mapped values.
//
//   Any doubled = StructuralMap<WalkOrder::kPostOrder>(root, [](int64_t x) { return 2 * x; });
//
// Callbacks are selected as in structural_visit.h. One returns a replacement, Unchanged, an
// UnchangedOr or an Expected of these. What did not change is shared with the input. A root passed
// with std::move has its uniquely owned containers reused.
#ifndef TVM_FFI_EXTRA_STRUCTURAL_MUTATE_H_
#define TVM_FFI_EXTRA_STRUCTURAL_MUTATE_H_

#include <tvm/ffi/extra/impl/callback_table.h>
#include <tvm/ffi/extra/structural_mutator.h>
#include <tvm/ffi/extra/structural_visit.h>

#include <unordered_map>

namespace tvm::ffi {
namespace impl {

// Adds the storage for the remap of variables to a mutator class.
template <typename Parent>
class Remapping : public Parent {
 public:
  explicit Remapping(const StructuralMutatorVTable* vtable) : Parent(vtable) {}

 protected:
  static TVMFFIAny DispatchVarRemapGet(StructuralMutatorObj* self, AnyView var) noexcept {
    if (!HoldsObject(var.raw())) return RefuseKey(var);
    auto& remap = static_cast<Remapping*>(self)->remap_;
    auto entry = remap.find(var.raw().v_obj);
    return entry != remap.end() ? Any(entry->second.mapped).Detach() : TVMFFIAny{};
  }

  static TVMFFIAny DispatchVarRemapSet(StructuralMutatorObj* self, AnyView var,
                                       AnyView mapped_value) noexcept {
    if (!HoldsObject(var.raw())) return RefuseKey(var);
    return RunStep({}, [&] {
      static_cast<Remapping*>(self)->remap_[var.raw().v_obj] = {var, mapped_value};
      return Any();
    });
  }

  // The descent for an engine whose parent class is `Layer`, which may have its own.
  template <typename Layer, typename Layered>
  TVM_FFI_INLINE TVMFFIAny MutateChildren(AnyView value, InplaceMode mode,
                                          [[maybe_unused]] Layered layered) noexcept {
    if constexpr (std::is_same_v<Layer, StructuralMutatorObj>) {
      return this->DefaultMutateRaw(value, mode);
    } else {
      return RunStep(value, [&] { return AsOutcome(layered()); });
    }
  }

 private:
  // It holds the variable too, so that its address is not used again.
  struct Entry {
    Any var, mapped;
  };

  TVM_FFI_OUTLINE static TVMFFIAny RefuseKey(AnyView var) noexcept {
    return Any(MakeError("TypeError", {"Variable-remap key must be an object-backed value, not `",
                                       TypeKey(var.type_index()), "`"}))
        .Detach();
  }

  std::unordered_map<const void*, Entry> remap_;
};

template <typename Parent>
using WithRemap = std::conditional_t<std::is_base_of_v<Remapping<StructuralMutatorObj>, Parent>,
                                     Parent, Remapping<Parent>>;

template <typename Result>
inline Any AsAnswer(Result result) {
  return Any(std::move(result));
}
inline Any AsAnswer(Unchanged marker) { return marker; }

// The outcome of two rewrites in a row, the second of which started from the first's replacement.
template <typename Second>
TVM_FFI_NO_INLINE TVMFFIAny AndThen(TVMFFIAny first, Second second) noexcept {
  if (Failed(first)) return first;
  Any replacement = Any::Adopt(first);
  TVMFFIAny outcome = second(AnyView(replacement));
  return IsUnchanged(outcome) ? replacement.Detach() : outcome;
}

template <typename Engine, typename... Callbacks>
inline Expected<Any> MutateWith(Any root, Callbacks&&... callbacks) noexcept {
  auto start = [&](StructuralMutatorObj* mutator) {
    return mutator->MutateExpected(root, InplaceMode::kAllow);
  };
  Any outcome = Traverse<Engine>(root, start, std::forward<Callbacks>(callbacks)...);
  return AsExpected<Any>((IsUnchanged(outcome) ? root : outcome).Detach());
}

// Calls the Function for a value's type. A Function cannot take the state of an engine.
struct DynamicReplacer : CallbackTable {
  using CallbackTable::CallbackTable;
  Any operator()(AnyView value, TVMFFIDefRegionKind region) const {
    return Find(value.type_index())->Call(region, value);
  }
};

template <typename Parent>
class Stateless : public Parent {
 public:
  explicit Stateless(const StructuralMutatorVTable* vtable) : Parent(vtable) {}

 protected:
  std::tuple<> StateTuple() const noexcept { return {}; }
};

}  // namespace impl

// A `Parent` for the engines below that already stores the remap.
using StructuralMapEngineBase = impl::Remapping<StructuralMutatorObj>;

// The engine behind StructuralMap. `Parent` is StructuralMutatorObj, or a class derived from it
// that hides DefaultMutateExpected, or StateTupleType and StateTuple: callbacks get the members of
// that tuple after the value.
template <typename Parent, WalkOrder kOrder, typename... Callbacks>
class TVM_FFI_LOCAL StructuralMapEngine : public impl::WithRemap<Parent> {
  using Base = impl::WithRemap<Parent>;

 public:
  explicit StructuralMapEngine(Callbacks... callbacks)
      : Base(&kTable), callbacks_(std::move(callbacks)...) {}

 private:
  template <InplaceMode kMode>
  static TVMFFIAny Enter(StructuralMutatorObj* self, AnyView value) noexcept {
    auto* engine = static_cast<StructuralMapEngine*>(self);
    if constexpr (kOrder == WalkOrder::kPreOrder) {
      TVMFFIAny replacement = engine->Replace(value);
      // The callback may have kept a reference, so uniqueness is judged only now.
      if (impl::IsUnchanged(replacement))
        return engine->Children(value, impl::ModeOf(value, kMode));
      return impl::WithPlace(impl::AndThen(replacement,
                                           [engine](AnyView replaced) {
                                             return engine->Children(replaced,
                                                                     impl::ModeOf(replaced));
                                           }),
                             value);
    } else {
      TVMFFIAny below = engine->Children(value, kMode);
      if (impl::IsUnchanged(below)) return engine->Replace(value);
      return impl::WithPlace(
          impl::AndThen(below, [engine](AnyView rebuilt) { return engine->Replace(rebuilt); }),
          value);
    }
  }

  TVM_FFI_INLINE TVMFFIAny Children(AnyView value, InplaceMode mode) noexcept {
    return this->template MutateChildren<Parent>(
        value, mode, [&] { return this->DefaultMutateExpected(value, mode); });
  }

  TVM_FFI_INLINE TVMFFIAny Replace(AnyView value) noexcept {
    auto invoke = [this, &value](auto& callback, auto&& match) -> Any {
      Any answer = impl::AsAnswer(impl::CallWithState(callback, std::move(match),
                                                      this->StateTuple(), this->def_region_kind()));
      if (answer.same_as(value)) return Unchanged();
      return answer;
    };
    return impl::CallFirstMatch(callbacks_, value, invoke,
                                [] { return Unchanged().CopyToTVMFFIAny(); });
  }

  static constexpr StructuralMutatorVTable kTable{
      &Enter<InplaceMode::kDisallow>, &Enter<InplaceMode::kAllow>, &Base::DispatchVarRemapGet,
      &Base::DispatchVarRemapSet};
  std::tuple<Callbacks...> callbacks_;
};

// As StructuralMapEngine, with callbacks that are chosen at run time. Each is a type index and a
// Function, which gets the value and, if it is in the second list, the TVMFFIDefRegionKind.
template <typename Parent, WalkOrder kOrder>
class TVM_FFI_LOCAL StructuralMapDynEngine
    : public StructuralMapEngine<impl::Stateless<Parent>, kOrder, impl::DynamicReplacer> {
 public:
  StructuralMapDynEngine(const impl::CallbackTable::Callbacks& callbacks,
                         const impl::CallbackTable::Callbacks& callbacks_with_def_region_kind)
      : StructuralMapDynEngine::StructuralMapEngine({callbacks, callbacks_with_def_region_kind}) {}
};

// The engine behind StructuralMutate, with a `Parent` as above.
template <typename Parent, typename... Callbacks>
class TVM_FFI_LOCAL StructuralMutateEngine : public impl::WithRemap<Parent> {
  using Base = impl::WithRemap<Parent>;

 public:
  explicit StructuralMutateEngine(Callbacks... callbacks)
      : Base(&kTable), callbacks_(std::move(callbacks)...) {}

 private:
  template <InplaceMode kMode>
  static TVMFFIAny Enter(StructuralMutatorObj* self, AnyView value) noexcept {
    auto* engine = static_cast<StructuralMutateEngine*>(self);
    auto invoke = [engine](auto& callback, auto&& match) {
      return impl::AsAnswer(impl::CallWithOptional(kMode, callback, std::move(match), engine));
    };
    return impl::CallFirstMatch(engine->callbacks_, value, invoke,
                                [&] { return engine->Children(value, kMode); });
  }

  TVM_FFI_INLINE TVMFFIAny Children(AnyView value, InplaceMode mode) noexcept {
    return this->template MutateChildren<Parent>(
        value, mode, [&] { return this->DefaultMutateExpected(value, mode); });
  }

  static constexpr StructuralMutatorVTable kTable{
      &Enter<InplaceMode::kDisallow>, &Enter<InplaceMode::kAllow>, &Base::DispatchVarRemapGet,
      &Base::DispatchVarRemapSet};
  std::tuple<Callbacks...> callbacks_;
};

// A callback takes the value and optionally the TVMFFIDefRegionKind, and is called for every
// occurrence. In post-order it sees the value with its children already replaced; in pre-order the
// descent goes on into what it returned. A variable whose fields change where it is defined, and a
// DAG node, are rewritten once and stay shared.
template <WalkOrder kOrder, typename... Callbacks>
TVM_FFI_LOCAL Expected<Any> StructuralMapExpected(Any root, Callbacks&&... callbacks) noexcept {
  using Engine = StructuralMapEngine<StructuralMutatorObj, kOrder, std::decay_t<Callbacks>...>;
  return impl::MutateWith<Engine>(std::move(root), std::forward<Callbacks>(callbacks)...);
}

template <WalkOrder kOrder, typename... Callbacks>
TVM_FFI_LOCAL Any StructuralMap(Any root, Callbacks&&... callbacks) {
  return StructuralMapExpected<kOrder>(std::move(root), std::forward<Callbacks>(callbacks)...)
      .value();
}

// A callback takes the value, the StructuralMutatorObj* and optionally the InplaceMode, and
// descends as it sees fit.
template <typename... Callbacks>
TVM_FFI_LOCAL Expected<Any> StructuralMutateExpected(Any root, Callbacks&&... callbacks) noexcept {
  using Engine = StructuralMutateEngine<StructuralMutatorObj, std::decay_t<Callbacks>...>;
  return impl::MutateWith<Engine>(std::move(root), std::forward<Callbacks>(callbacks)...);
}

template <typename... Callbacks>
TVM_FFI_LOCAL Any StructuralMutate(Any root, Callbacks&&... callbacks) {
  return StructuralMutateExpected(std::move(root), std::forward<Callbacks>(callbacks)...).value();
}

}  // namespace tvm::ffi

#endif  // TVM_FFI_EXTRA_STRUCTURAL_MUTATE_H_
