// The mutator that hooks and callbacks are given, and its default descent.
#ifndef TVM_FFI_EXTRA_STRUCTURAL_MUTATOR_H_
#define TVM_FFI_EXTRA_STRUCTURAL_MUTATOR_H_

#include <tvm/ffi/extra/impl/traversal.h>
#include <tvm/ffi/extra/unchanged.h>
#include <tvm/ffi/reflection/native_function.h>

namespace tvm::ffi {

// kAllow says that nobody else can see the objects on the way from the root to a value.
enum class InplaceMode : int32_t { kDisallow = 0, kAllow = 1 };

class StructuralMutatorObj;

// Gives the replacement, Unchanged or an Error.
using FStructuralMutateABI = TVMFFIAny (*)(StructuralMutatorObj* mutator, AnyView value) noexcept;
using FStructuralVarRemapGet = TVMFFIAny (*)(StructuralMutatorObj* mutator, AnyView var) noexcept;
using FStructuralVarRemapSet = TVMFFIAny (*)(StructuralMutatorObj* mutator, AnyView var,
                                             AnyView mapped_value) noexcept;

struct StructuralMutatorVTable {
  FStructuralMutateABI mutate = nullptr;
  FStructuralMutateABI maybe_inplace_mutate = nullptr;
  FStructuralVarRemapGet var_remap_get = nullptr;
  FStructuralVarRemapSet var_remap_set = nullptr;
};

namespace impl {

// The mode that `value` itself has, where its owner has `mode`.
inline InplaceMode ModeOf(const ValueReader& value, InplaceMode mode = InplaceMode::kAllow) {
  bool allowed =
      mode == InplaceMode::kAllow && HoldsObject(value.raw()) && IsUnique(value.raw().v_obj);
  return allowed ? mode : InplaceMode::kDisallow;
}

}  // namespace impl

class StructuralMutatorObj : public Object {
 public:
  using MutatorObjType = StructuralMutatorObj;
  using StateTupleType = std::tuple<>;

  // A copy would have the table of an engine without being one.
  StructuralMutatorObj(const StructuralMutatorObj&) = delete;

  // Rewrites a child, with the callbacks: in place only if that is allowed and it is unique.
  // What was changed in place before a failure stays changed.
  TVM_FFI_INLINE Expected<UnchangedOr<Any>> MutateExpected(
      AnyView value, InplaceMode mode = InplaceMode::kDisallow) noexcept {
    bool in_place = impl::ModeOf(value, mode) == InplaceMode::kAllow;
    FStructuralMutateABI entry = in_place ? vtable_->maybe_inplace_mutate : vtable_->mutate;
    return impl::AsExpected<UnchangedOr<Any>>(entry(this, value));
  }
  UnchangedOr<Any> Mutate(AnyView value, InplaceMode mode = InplaceMode::kDisallow) {
    return MutateExpected(value, mode).value();
  }

  // Rewrites the children of `value`: through its type's hook, else field by field in a copy.
  // `mode` is that of `value` itself, as a callback was given it, and is not checked again.
  TVM_FFI_LOCAL Expected<UnchangedOr<Any>> DefaultMutateExpected(
      AnyView value, InplaceMode mode = InplaceMode::kDisallow) noexcept {
    if (!impl::HoldsObject(value.raw())) return {UnsafeInit{}, Any(value)};
    return impl::AsExpected<UnchangedOr<Any>>(DefaultMutateRaw(value, mode));
  }

  // What stands for a variable or DAG node from now on: None if nothing does, or Unchanged.
  Expected<Any> VarRemapGetExpected(AnyView var) noexcept {
    return impl::AsExpected<Any>(vtable_->var_remap_get(this, var));
  }
  Expected<void> VarRemapSetExpected(AnyView var, AnyView mapped_value) noexcept {
    return impl::AsExpected<void>(vtable_->var_remap_set(this, var, mapped_value));
  }

  TVMFFIDefRegionKind def_region_kind() const { return def_region_mode_; }

  // Returns `callback()`, called inside a region. An open pattern region stays in force.
  template <typename Callback>
  decltype(auto) WithDefRegionKind(TVMFFIDefRegionKind kind, Callback&& callback) {
    impl::RegionScope scope(def_region_mode_, impl::Opened(def_region_mode_, kind));
    return std::forward<Callback>(callback)();
  }

  static constexpr bool _type_mutable = true;
  TVM_FFI_IMPL_DECLARE_BUILTIN("ffi.StructuralMutator", StructuralMutatorObj, Object)

 protected:
  explicit StructuralMutatorObj(const StructuralMutatorVTable* vtable) : vtable_(vtable) {}

  StateTupleType StateTuple() const noexcept { return {}; }

  TVM_FFI_INLINE TVM_FFI_LOCAL TVMFFIAny DefaultMutateRaw(AnyView value,
                                                          InplaceMode mode) noexcept {
    if (!impl::HoldsObject(value.raw())) return Unchanged().CopyToTVMFFIAny();
    if (TVM_FFI_PREDICT_FALSE(impl::StackIsLow())) return impl::TooDeep();
    static const TVMFFITypeAttrColumn* const columns[] = {
        impl::FindColumn("__s_mutate__"), impl::FindColumn("__s_maybe_inplace_mutate__")};
    TVMFFIAny hook = impl::ColumnEntry(columns[mode == InplaceMode::kAllow], value.type_index());
    if (hook.type_index == kTVMFFINone) hook = impl::ColumnEntry(columns[0], value.type_index());
    if (hook.type_index == kTVMFFIOpaquePtr) return impl::CallNativeHook(hook, this, value);
    return Descend(hook, value);
  }

  const StructuralMutatorVTable* vtable_;
  TVMFFIDefRegionKind def_region_mode_ = kTVMFFIDefRegionKindNone;

 private:
  friend struct impl::EngineTable;
  template <typename Engine, typename Start, typename... Callbacks>
  friend Any impl::Traverse(AnyView, Start, Callbacks&&...) noexcept;

  TVM_FFI_LOCAL void FinishTraversal() {
    constexpr FStructuralMutateABI kRefuse = &impl::RefuseFinished<StructuralMutatorObj, AnyView>;
    static constexpr StructuralMutatorVTable kFinished{
        kRefuse, kRefuse, kRefuse, &impl::RefuseFinished<StructuralMutatorObj, AnyView, AnyView>};
    vtable_ = &kFinished;
  }

  TVM_FFI_NO_INLINE TVM_FFI_LOCAL TVMFFIAny Descend(TVMFFIAny hook, AnyView value) noexcept {
    return impl::RunStep(value, [&] {
      if (hook.type_index == kTVMFFINone) return MutateByKind(value);
      return impl::CallPackedHook(hook, this, value);
    });
  }

  TVM_FFI_LOCAL Any MutateByKind(AnyView value) {
    const TVMFFITypeInfo* type = TVMFFIGetTypeInfo(value.type_index());
    TVMFFISEqHashKind kind = impl::StructuralKind(*type);
    bool is_variable = kind == kTVMFFISEqHashKindFreeVar;
    if (!is_variable && kind != kTVMFFISEqHashKindDAGNode) return MutateFields(type, value);

    Any outcome = impl::AsOutcome(VarRemapGetExpected(value));
    if (outcome != nullptr) return outcome;
    if (is_variable && def_region_mode_ == kTVMFFIDefRegionKindNone) return Unchanged();
    outcome = MutateFields(type, value);
    // A simple definition comes once, and a use with no entry is unchanged anyway.
    bool implied =
        is_variable && def_region_mode_ == kTVMFFIDefRegionKindSimple && impl::IsUnchanged(outcome);
    if (!implied && !impl::Failed(outcome)) VarRemapSetExpected(value, outcome).value();
    return outcome;
  }

  TVM_FFI_LOCAL Any MutateFields(const TVMFFITypeInfo* type, AnyView value) {
    const Object* object = impl::FromHeader(value.raw().v_obj);
    TVMFFIDefRegionKind inside = impl::ContentRegion(def_region_mode_, impl::StructuralKind(*type));
    Any outcome = Unchanged();
    reflection::ForEachFieldInfoWithEarlyStop(type, [&](const TVMFFIFieldInfo* field) {
      if (!impl::IsStructural(*field)) return false;
      impl::RegionScope scope(def_region_mode_, impl::FieldRegion(inside, *field));
      Any before = reflection::FieldGetter(field)(object);
      Any after = Any::Adopt(vtable_->mutate(this, before));
      if (impl::Failed(after)) {
        outcome = std::move(after);
        return true;
      }
      if (impl::Keeps(after, before)) return false;
      if (impl::IsUnchanged(outcome)) outcome = CopyToChange(value);
      reflection::FieldSetter{field}(impl::FromHeader(outcome.raw().v_obj), after);
      return false;
    });
    return outcome;
  }

  TVM_FFI_NO_INLINE TVM_FFI_LOCAL static Any CopyToChange(AnyView value) {
    static const TVMFFITypeAttrColumn* const copiers = impl::FindColumn("__ffi_shallow_copy__");
    TVMFFIAny copier = impl::ColumnEntry(copiers, value.type_index());
    Any copy = copier.type_index == kTVMFFIFunction ? impl::Read<Function>(copier)(value) : Any();
    if (copy.type_index() != value.type_index()) {
      impl::Throw("TypeError", {"__ffi_shallow_copy__ must be an ffi.Function that copies a `",
                                impl::TypeKey(value.type_index()), "` for a field to be replaced"});
    }
    return copy;
  }
};

class StructuralMutator : public ObjectRef {
 public:
  explicit StructuralMutator(ObjectPtr<StructuralMutatorObj> mutator)
      : ObjectRef(std::move(mutator)) {}

  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NOTNULLABLE(StructuralMutator, ObjectRef, StructuralMutatorObj);
};

using FStructuralMutate =
    reflection::NativeFunctionView<UnchangedOr<Any>(StructuralMutatorObj*, AnyView)>;

namespace type_attr {

// Rewrite an object's children in place of its fields: the first in a copy, and the second, which
// only gets unique objects, where they are. A hook does its own remapping of variables.
inline constexpr reflection::AttrKey<FStructuralMutate> kStructuralMutate{"__s_mutate__"};
inline constexpr reflection::AttrKey<FStructuralMutate> kStructuralMaybeInplaceMutate{
    "__s_maybe_inplace_mutate__"};

}  // namespace type_attr

namespace impl {

// Passes a failure on, and turns an answer that is no T into one.
template <typename T>
inline Any RequireAnswer(Any outcome) {
  if (Failed(outcome) || Traits<T>::CheckAnyStrict(&outcome.raw())) return outcome;
  return MakeError("TypeError", {"A structural mutation gave a `", TypeKey(outcome.type_index()),
                                 "` where a `", Traits<T>::TypeStr(), "` is needed"});
}

inline Unexpected<Error> AsUnexpected(const Any& failure) {
  return Unexpected<Error>(Read<Error>(failure.raw()));
}

}  // namespace impl
}  // namespace tvm::ffi

// Returns the error of an Expected, if it has one, from a function that itself returns an Expected.
#define TVM_FFI_S_MUTATE_MAYBE_EARLY_RETURN(Result)                              \
  do {                                                                           \
    auto&& tvm_ffi_mutated = (Result);                                           \
    if (tvm_ffi_mutated.is_err()) {                                              \
      return ::tvm::ffi::Unexpected<::tvm::ffi::Error>(tvm_ffi_mutated.error()); \
    }                                                                            \
  } while (false)

#define TVM_FFI_IMPL_ASSIGN_OR_RETURN(Type, Name, outcome, Source)                       \
  ::tvm::ffi::Any outcome = Source;                                                      \
  if (::tvm::ffi::impl::Failed(outcome)) return ::tvm::ffi::impl::AsUnexpected(outcome); \
  Type Name = ::tvm::ffi::impl::Traits<Type>::MoveFromAnyAfterCheck(outcome.slot())

// Declares `Type Name` with the value of an Expected, or returns its error. A value of another type
// is a TypeError.
#define TVM_FFI_S_MUTATE_ASSIGN_OR_RETURN(Type, Name, Result) \
  TVM_FFI_IMPL_ASSIGN_OR_RETURN(                              \
      Type, Name, TVM_FFI_STR_CONCAT(tvm_ffi_outcome_, Name), \
      ::tvm::ffi::impl::RequireAnswer<Type>(::tvm::ffi::impl::AsOutcome(Result)))

// The same, for a value whose type is certain.
#define TVM_FFI_UNSAFE_S_MUTATE_ASSIGN_OR_RETURN(Type, Name, Result)                    \
  TVM_FFI_IMPL_ASSIGN_OR_RETURN(Type, Name, TVM_FFI_STR_CONCAT(tvm_ffi_outcome_, Name), \
                                ::tvm::ffi::impl::AsOutcome(Result))

#endif  // TVM_FFI_EXTRA_STRUCTURAL_MUTATOR_H_
