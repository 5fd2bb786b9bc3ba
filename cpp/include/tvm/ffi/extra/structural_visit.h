// Traverses a value through its fields, elements and mapped values.
//
//   StructuralWalk<WalkOrder::kPreOrder>(root, [&](const Var& var) {
//     seen.push_back(var);
//     return WalkResult::Advance();
//   });
//
// The type of its first parameter selects a callback, and the first that fits is called. Every
// occurrence of a value is met, except None. A callback may throw or return an Expected.
#ifndef TVM_FFI_EXTRA_STRUCTURAL_VISIT_H_
#define TVM_FFI_EXTRA_STRUCTURAL_VISIT_H_

#include <tvm/ffi/cast.h>
#include <tvm/ffi/container/tuple.h>
#include <tvm/ffi/container/variant.h>
#include <tvm/ffi/extra/structural_visitor.h>

namespace tvm::ffi {

class WalkResult : public Variant<VisitInterrupt, int32_t> {
 public:
  using Storage = Variant<VisitInterrupt, int32_t>;
  static constexpr int32_t kAdvanceTag = 0;
  static constexpr int32_t kSkipTag = 1;

  static WalkResult Advance() { return WalkResult(kAdvanceTag); }
  // Leaves out the children, in pre-order.
  static WalkResult Skip() { return WalkResult(kSkipTag); }
  static WalkResult Interrupt(VisitInterrupt signal = VisitInterrupt()) {
    return WalkResult(std::move(signal));
  }

 private:
  friend struct TypeTraits<WalkResult>;
  explicit WalkResult(Storage storage) : Storage(std::move(storage)) {}
};

template <>
inline constexpr bool use_default_type_traits_v<WalkResult> = false;

template <>
struct TypeTraits<WalkResult> : TypeTraits<WalkResult::Storage> {
  using Base = TypeTraits<WalkResult::Storage>;

  static WalkResult CopyFromAnyViewAfterCheck(const TVMFFIAny* value) {
    return WalkResult(Base::CopyFromAnyViewAfterCheck(value));
  }
  static WalkResult MoveFromAnyAfterCheck(TVMFFIAny* value) {
    return WalkResult(Base::MoveFromAnyAfterCheck(value));
  }
  static std::optional<WalkResult> TryCastFromAnyView(const TVMFFIAny* value) {
    if (value->type_index == kTVMFFINone) return WalkResult::Advance();
    auto storage = Base::TryCastFromAnyView(value);
    if (!storage) return std::nullopt;
    return WalkResult(*std::move(storage));
  }
  static std::string TypeStr() { return "WalkResult"; }
};

// The engine behind StructuralWalk. `Parent` is StructuralVisitorObj, or a class derived from it
// that hides DefaultVisitExpected, or StateTupleType and StateTuple: callbacks get the members of
// that tuple after the value.
template <typename Parent, WalkOrder kOrder, typename... Callbacks>
class TVM_FFI_LOCAL StructuralWalkEngine : public Parent {
 public:
  explicit StructuralWalkEngine(Callbacks... callbacks)
      : Parent(&kTable), callbacks_(std::move(callbacks)...) {}

 private:
  static TVMFFIAny Enter(StructuralVisitorObj* self, AnyView value) noexcept {
    if (value == nullptr) return {};
    auto* engine = static_cast<StructuralWalkEngine*>(self);
    if constexpr (kOrder == WalkOrder::kPostOrder) {
      if (TVMFFIAny below = engine->Children(value); below.type_index != kTVMFFINone) return below;
    }
    auto invoke = [engine](auto& callback, auto&& match) {
      return impl::AsOutcome<WalkResult>(impl::CallWithState(
          callback, std::move(match), engine->StateTuple(), engine->def_region_kind()));
    };
    TVMFFIAny verdict =
        impl::CallFirstMatch(engine->callbacks_, value, invoke, [] { return TVMFFIAny{}; });
    if (impl::HoldsObject(verdict)) return verdict;
    if (kOrder == WalkOrder::kPostOrder || verdict.v_int64 == WalkResult::kSkipTag) return {};
    return engine->Children(value);
  }

  TVM_FFI_INLINE TVMFFIAny Children(AnyView value) noexcept {
    return this->template VisitChildren<Parent>(
        value, [&] { return Parent::DefaultVisitExpected(value); });
  }

  static constexpr StructuralVisitorVTable kTable{&Enter};
  std::tuple<Callbacks...> callbacks_;
};

// The engine behind StructuralVisit, with a `Parent` as above.
template <typename Parent, typename... Callbacks>
class TVM_FFI_LOCAL StructuralVisitEngine : public Parent {
 public:
  explicit StructuralVisitEngine(Callbacks... callbacks)
      : Parent(&kTable), callbacks_(std::move(callbacks)...) {}

 private:
  static TVMFFIAny Enter(StructuralVisitorObj* self, AnyView value) noexcept {
    if (value == nullptr) return {};
    auto* engine = static_cast<StructuralVisitEngine*>(self);
    auto invoke = [engine](auto& callback, auto&& match) {
      return impl::AsOutcome<Optional<VisitInterrupt>>(callback(std::move(match), engine));
    };
    return impl::CallFirstMatch(engine->callbacks_, value, invoke,
                                [&] { return engine->Children(value); });
  }

  TVM_FFI_INLINE TVMFFIAny Children(AnyView value) noexcept {
    return this->template VisitChildren<Parent>(
        value, [&] { return Parent::DefaultVisitExpected(value); });
  }

  static constexpr StructuralVisitorVTable kTable{&Enter};
  std::tuple<Callbacks...> callbacks_;
};

namespace impl {

template <typename Engine, typename... Callbacks>
inline Expected<Optional<VisitInterrupt>> VisitWith(AnyView root,
                                                    Callbacks&&... callbacks) noexcept {
  auto start = [root](StructuralVisitorObj* visitor) { return visitor->VisitExpected(root); };
  return AsExpected<Optional<VisitInterrupt>>(
      Traverse<Engine>(root, start, std::forward<Callbacks>(callbacks)...).Detach());
}

}  // namespace impl

// A callback takes the value and optionally the TVMFFIDefRegionKind, and returns a WalkResult.
// The result is the interrupt that ended the walk, if any.
template <WalkOrder kOrder, typename... Callbacks>
TVM_FFI_LOCAL Expected<Optional<VisitInterrupt>> StructuralWalkExpected(
    AnyView root, Callbacks&&... callbacks) noexcept {
  using Engine = StructuralWalkEngine<StructuralVisitorObj, kOrder, std::decay_t<Callbacks>...>;
  return impl::VisitWith<Engine>(root, std::forward<Callbacks>(callbacks)...);
}

template <WalkOrder kOrder, typename... Callbacks>
TVM_FFI_LOCAL Optional<VisitInterrupt> StructuralWalk(AnyView root, Callbacks&&... callbacks) {
  return StructuralWalkExpected<kOrder>(root, std::forward<Callbacks>(callbacks)...).value();
}

// A callback takes the value and the StructuralVisitorObj*, descends as it sees fit, and returns an
// Optional<VisitInterrupt>.
template <typename... Callbacks>
TVM_FFI_LOCAL Expected<Optional<VisitInterrupt>> StructuralVisitExpected(
    AnyView root, Callbacks&&... callbacks) noexcept {
  using Engine = StructuralVisitEngine<StructuralVisitorObj, std::decay_t<Callbacks>...>;
  return impl::VisitWith<Engine>(root, std::forward<Callbacks>(callbacks)...);
}

template <typename... Callbacks>
TVM_FFI_LOCAL Optional<VisitInterrupt> StructuralVisit(AnyView root, Callbacks&&... callbacks) {
  return StructuralVisitExpected(root, std::forward<Callbacks>(callbacks)...).value();
}

}  // namespace tvm::ffi

#endif  // TVM_FFI_EXTRA_STRUCTURAL_VISIT_H_
