// The visitor that hooks and callbacks are given, and its default descent.
#ifndef TVM_FFI_EXTRA_STRUCTURAL_VISITOR_H_
#define TVM_FFI_EXTRA_STRUCTURAL_VISITOR_H_

#include <tvm/ffi/extra/impl/traversal.h>
#include <tvm/ffi/reflection/native_function.h>

namespace tvm::ffi {

class VisitInterruptObj : public Object {
 public:
  Any value;

  VisitInterruptObj() = default;
  explicit VisitInterruptObj(Any content) : value(std::move(content)) {}

  static constexpr int32_t _type_index = kTVMFFIVisitInterrupt;
  static constexpr bool _type_final = true;
  TVM_FFI_DECLARE_OBJECT_INFO_STATIC(StaticTypeKey::kTVMFFIVisitInterrupt, VisitInterruptObj,
                                     Object)
};

// Ends a traversal and becomes its result.
class VisitInterrupt : public ObjectRef {
 public:
  VisitInterrupt() : VisitInterrupt(Any()) {}
  explicit VisitInterrupt(Any value)
      : ObjectRef(make_object<VisitInterruptObj>(std::move(value))) {}

  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NOTNULLABLE(VisitInterrupt, ObjectRef, VisitInterruptObj);
};

class StructuralVisitorObj;

// Gives None to go on, a VisitInterrupt or an Error.
using FStructuralVisitABI = TVMFFIAny (*)(StructuralVisitorObj* visitor, AnyView value) noexcept;

struct StructuralVisitorVTable {
  FStructuralVisitABI visit = nullptr;
};

class StructuralVisitorObj : public Object {
 public:
  using VisitorObjType = StructuralVisitorObj;
  using StateTupleType = std::tuple<>;

  // A copy would have the table of an engine without being one.
  StructuralVisitorObj(const StructuralVisitorObj&) = delete;

  // Visits a child, with the callbacks.
  TVM_FFI_INLINE Expected<Optional<VisitInterrupt>> VisitExpected(AnyView value) noexcept {
    return impl::AsExpected<Optional<VisitInterrupt>>(vtable_->visit(this, value));
  }
  Optional<VisitInterrupt> Visit(AnyView value) { return VisitExpected(value).value(); }

  // Visits the children of `value`: through its type's hook, else field by field.
  TVM_FFI_LOCAL Expected<Optional<VisitInterrupt>> DefaultVisitExpected(AnyView value) noexcept {
    return impl::AsExpected<Optional<VisitInterrupt>>(DefaultVisitRaw(value));
  }

  TVMFFIDefRegionKind def_region_kind() const { return def_region_mode_; }

  // Returns `callback()`, called inside a region. An open pattern region stays in force.
  template <typename Callback>
  decltype(auto) WithDefRegionKind(TVMFFIDefRegionKind kind, Callback&& callback) {
    impl::RegionScope scope(def_region_mode_, impl::Opened(def_region_mode_, kind));
    return std::forward<Callback>(callback)();
  }

  static constexpr bool _type_mutable = true;
  TVM_FFI_IMPL_DECLARE_BUILTIN("ffi.StructuralVisitor", StructuralVisitorObj, Object)

 protected:
  explicit StructuralVisitorObj(const StructuralVisitorVTable* vtable) : vtable_(vtable) {}

  StateTupleType StateTuple() const noexcept { return {}; }

  TVM_FFI_INLINE TVM_FFI_LOCAL TVMFFIAny DefaultVisitRaw(AnyView value) noexcept {
    if (!impl::HoldsObject(value.raw())) return {};
    if (TVM_FFI_PREDICT_FALSE(impl::StackIsLow())) return impl::TooDeep();
    static const TVMFFITypeAttrColumn* const hooks = impl::FindColumn("__s_visit__");
    TVMFFIAny hook = impl::ColumnEntry(hooks, value.type_index());
    if (hook.type_index == kTVMFFIOpaquePtr) return impl::CallNativeHook(hook, this, value);
    return Descend(hook, value);
  }

  // The descent for an engine whose parent class is `Layer`, which may have its own.
  template <typename Layer, typename Layered>
  TVM_FFI_INLINE TVMFFIAny VisitChildren(AnyView value, [[maybe_unused]] Layered layered) noexcept {
    if constexpr (std::is_same_v<Layer, StructuralVisitorObj>) {
      return DefaultVisitRaw(value);
    } else {
      return impl::RunStep(value, [&] { return impl::AsOutcome(layered()); });
    }
  }

  const StructuralVisitorVTable* vtable_;
  TVMFFIDefRegionKind def_region_mode_ = kTVMFFIDefRegionKindNone;

 private:
  friend struct impl::EngineTable;
  template <typename Engine, typename Start, typename... Callbacks>
  friend Any impl::Traverse(AnyView, Start, Callbacks&&...) noexcept;

  TVM_FFI_LOCAL void FinishTraversal() {
    static constexpr StructuralVisitorVTable kFinished{
        &impl::RefuseFinished<StructuralVisitorObj, AnyView>};
    vtable_ = &kFinished;
  }

  TVM_FFI_NO_INLINE TVM_FFI_LOCAL TVMFFIAny Descend(TVMFFIAny hook, AnyView value) noexcept {
    return impl::RunStep(value, [&]() -> Any {
      if (hook.type_index == kTVMFFINone) return VisitFields(impl::FromHeader(value.raw().v_obj));
      return impl::CallPackedHook(hook, this, value).cast<Expected<Optional<VisitInterrupt>>>();
    });
  }

  TVM_FFI_LOCAL Any VisitFields(const Object* object) {
    const TVMFFITypeInfo* type = TVMFFIGetTypeInfo(object->type_index());
    TVMFFIDefRegionKind inside = impl::ContentRegion(def_region_mode_, impl::StructuralKind(*type));
    Any outcome;
    reflection::ForEachFieldInfoWithEarlyStop(type, [&](const TVMFFIFieldInfo* field) {
      if (!impl::IsStructural(*field)) return false;
      impl::RegionScope scope(def_region_mode_, impl::FieldRegion(inside, *field));
      *outcome.slot() = vtable_->visit(this, reflection::FieldGetter(field)(object));
      return outcome != nullptr;
    });
    return outcome;
  }
};

class StructuralVisitor : public ObjectRef {
 public:
  explicit StructuralVisitor(ObjectPtr<StructuralVisitorObj> visitor)
      : ObjectRef(std::move(visitor)) {}

  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NOTNULLABLE(StructuralVisitor, ObjectRef, StructuralVisitorObj);
};

using FStructuralVisit =
    reflection::NativeFunctionView<Optional<VisitInterrupt>(StructuralVisitorObj*, AnyView)>;

namespace type_attr {

// Visits an object's children in place of its fields.
inline constexpr reflection::AttrKey<FStructuralVisit> kStructuralVisit{"__s_visit__"};

}  // namespace type_attr

namespace impl {

inline bool EndsVisit(const Optional<VisitInterrupt>& result) { return result.has_value(); }

inline bool EndsVisit(const Expected<Optional<VisitInterrupt>>& result) {
  return result.type_index() != kTVMFFINone;
}

}  // namespace impl
}  // namespace tvm::ffi

// Returns the result of visiting a child from the enclosing hook, if it ends the traversal.
#define TVM_FFI_S_VISIT_MAYBE_EARLY_RETURN(Result)                            \
  do {                                                                        \
    auto tvm_ffi_visited = (Result);                                          \
    if (::tvm::ffi::impl::EndsVisit(tvm_ffi_visited)) return tvm_ffi_visited; \
  } while (false)

#endif  // TVM_FFI_EXTRA_STRUCTURAL_VISITOR_H_
