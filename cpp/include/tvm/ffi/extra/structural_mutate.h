// Rewrites a value through its fields, elements and mapped values.
//
//   Any doubled = StructuralMap<WalkOrder::kPostOrder>(root, [](int64_t x) { return 2 * x; });
//
// Callbacks are selected as in structural_visit.h. One returns a replacement, Unchanged, an
// UnchangedOr or an Expected of these. What did not change is shared with the input. A root passed
// with std::move has its uniquely owned containers reused.
#ifndef TVM_FFI_EXTRA_STRUCTURAL_MUTATE_H_
#define TVM_FFI_EXTRA_STRUCTURAL_MUTATE_H_

#include <tvm/ffi/extra/structural_visit.h>
#include <tvm/ffi/impl/mutator.h>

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
    auto get = [&]() -> Any {
      auto& remap = static_cast<Remapping*>(self)->remap_;
      auto entry = remap.find(Key(var));
      return entry != remap.end() ? entry->second : Any();
    };
    return RunStep({}, get).Detach();
  }

  static TVMFFIAny DispatchVarRemapSet(StructuralMutatorObj* self, AnyView var,
                                       AnyView mapped_value) noexcept {
    auto set = [&]() -> Any {
      static_cast<Remapping*>(self)->remap_[Key(var)] = mapped_value;
      return {};
    };
    return RunStep({}, set).Detach();
  }

 private:
  static ObjectPtr<Object> Key(AnyView var) {
    if (!HoldsObject(var.raw())) {
      Throw("TypeError", {"Variable-remap key must be an object-backed value, not `",
                          TypeKey(var.type_index()), "`"});
    }
    return Share(var.raw().v_obj);
  }

  std::unordered_map<ObjectPtr<Object>, Any, ObjectPtrHash, ObjectPtrEqual> remap_;
};

template <typename Parent>
using WithRemap = std::conditional_t<std::is_base_of_v<Remapping<StructuralMutatorObj>, Parent>,
                                     Parent, Remapping<Parent>>;

template <typename Result>
inline Any AsAnswer(Result result) {
  return Any(std::move(result));
}
inline Any AsAnswer(Unchanged marker) { return marker; }

template <typename Engine, typename... Callbacks>
inline Expected<Any> MutateWith(Any root, Callbacks&&... callbacks) noexcept {
  auto start = [&](StructuralMutatorObj* mutator) {
    return mutator->MutateExpected(root, InplaceMode::kAllow);
  };
  Any outcome = Traverse<Engine>(root, start, std::forward<Callbacks>(callbacks)...);
  return AsExpected<Any>(std::move(IsUnchanged(outcome) ? root : outcome));
}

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
    auto step = [&] {
      return kOrder == WalkOrder::kPreOrder ? engine->ReplaceThenDescend(value, kMode)
                                            : engine->DescendThenReplace(value, kMode);
    };
    return impl::RunStep(value, step).Detach();
  }

  Any ReplaceThenDescend(AnyView value, InplaceMode mode) {
    Any replacement = Replace(value);
    if (impl::Failed(replacement)) return replacement;
    // The callback may have kept a reference, so uniqueness is judged only now.
    if (impl::IsUnchanged(replacement)) return Children(value, impl::ModeOf(value, mode));
    Any below = Children(replacement, impl::ModeOf(replacement));
    return std::move(impl::IsUnchanged(below) ? replacement : below);
  }

  Any DescendThenReplace(AnyView value, InplaceMode mode) {
    Any below = Children(value, mode);
    if (impl::Failed(below)) return below;
    Any replacement = Replace(impl::IsUnchanged(below) ? value : AnyView(below));
    return std::move(impl::IsUnchanged(replacement) ? below : replacement);
  }

  Any Children(AnyView value, InplaceMode mode) {
    return impl::AsOutcome(this->DefaultMutateExpected(value, mode));
  }

  Any Replace(AnyView value) {
    Any answer = Unchanged();
    impl::CallFirstMatching(callbacks_, value, answer, [this](auto& callback, auto&& match) {
      return impl::AsAnswer(impl::CallWithState(callback, std::move(match), this->StateTuple(),
                                                this->def_region_kind()));
    });
    if (answer.same_as(value) && !impl::Failed(answer)) return Unchanged();
    return answer;
  }

  static constexpr StructuralMutatorVTable kTable{
      &Enter<InplaceMode::kDisallow>, &Enter<InplaceMode::kAllow>, &Base::DispatchVarRemapGet,
      &Base::DispatchVarRemapSet};
  std::tuple<Callbacks...> callbacks_;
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
    return impl::RunStep(value, [&] { return engine->Delegate(value, kMode); }).Detach();
  }

  Any Delegate(AnyView value, InplaceMode mode) {
    Any answer;
    auto invoke = [this, mode](auto& callback, auto&& match) {
      return impl::AsAnswer(impl::CallWithOptional(mode, callback, std::move(match), this));
    };
    if (impl::CallFirstMatching(callbacks_, value, answer, invoke)) return answer;
    return impl::AsOutcome(this->DefaultMutateExpected(value, mode));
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
