// How visitors and mutators descend into the built-in containers: elements, and mapped values.
#include <tvm/ffi/extra/structural_mutate.h>
#include <tvm/ffi/reflection/registry.h>

#include "members/contents.h"

namespace tvm::ffi::runtime {

using namespace impl;

namespace {

// The value slots of a container that nobody else can change, in order.
struct ElementSlots {
  uint64_t begin() const { return next(-1); }
  uint64_t next(uint64_t at) const {
    return static_cast<int64_t>(++at) < SeqCell(container).size ? at : kNoPosition;
  }
  TVMFFIAny& operator[](uint64_t at) const { return Items(SeqCell(container))[at]; }
  TVMFFIObject* Copy() const { return CopySequence(container->type_index, SeqCell(container), 0); }

  TVMFFIObject* container;
};

struct MappedSlots {
  uint64_t begin() const { return TableOf(container).begin(); }
  uint64_t next(uint64_t at) const { return TableOf(container).next(at); }
  TVMFFIAny& operator[](uint64_t at) const { return TableOf(container).at(at).value; }
  // The children keep their positions.
  TVMFFIObject* Copy() const { return CopyMapping(container->type_index, TableOf(container)); }

  TVMFFIObject* container;
};

// Clients' own engines come through these hooks too, so each checks the stack.
template <typename Slots>
TVMFFIAny Visit(StructuralVisitorObj* visitor, AnyView value) noexcept {
  Slots slots{value.raw().v_obj};
  if (slots.begin() != kNoPosition && StackIsLow()) return TooDeep();
  for (uint64_t at = slots.begin(); at != kNoPosition; at = slots.next(at)) {
    TVMFFIAny outcome = EngineTable::Of(visitor).visit(visitor, ViewOf(slots[at]));
    if (outcome.type_index != kTVMFFINone) return outcome;
  }
  return {};
}

// Finishes a rewrite in a copy, from the first child that changed.
template <typename Slots>
TVM_FFI_NO_INLINE TVMFFIAny MutateRest(StructuralMutatorObj* mutator, Slots source, uint64_t at,
                                       TVMFFIAny first) noexcept {
  Any child = Any::Adopt(first);
  if (Failed(child)) return child.Detach();
  return RunStep({}, [&] {
    Slots slots{source.Copy()};
    Any copy = Any::Adopt(ObjectValue(slots.container));
    while (!Failed(child)) {
      if (!IsUnchanged(child)) std::swap(slots[at], *child.slot());
      at = slots.next(at);
      if (at == kNoPosition) return copy;
      child = AsOutcome(mutator->MutateExpected(ViewOf(slots[at])));
    }
    return std::move(child);
  });
}

template <typename Slots>
TVMFFIAny MutateCopy(StructuralMutatorObj* mutator, AnyView value) noexcept {
  Slots slots{value.raw().v_obj};
  if (slots.begin() != kNoPosition && StackIsLow()) return TooDeep();
  for (uint64_t at = slots.begin(); at != kNoPosition; at = slots.next(at)) {
    TVMFFIAny child = EngineTable::Of(mutator).mutate(mutator, ViewOf(slots[at]));
    if (IsUnchanged(child)) continue;
    if (!SameBits(child, slots[at])) return MutateRest(mutator, slots, at, child);
    Release(child);
  }
  return Unchanged().CopyToTVMFFIAny();
}

template <typename Slots>
TVMFFIAny MutateInPlace(StructuralMutatorObj* mutator, AnyView value) noexcept {
  Slots slots{value.raw().v_obj};
  if (StackIsLow()) return TooDeep();
  for (uint64_t at = slots.begin(); at != kNoPosition; at = slots.next(at)) {
    Any child = AsOutcome(mutator->MutateExpected(ViewOf(slots[at]), InplaceMode::kAllow));
    if (Failed(child)) return child.Detach();
    if (!IsUnchanged(child)) std::swap(slots[at], *child.slot());
  }
  return Unchanged().CopyToTVMFFIAny();
}

// A callback may change a List or Dict, so the descent is into a snapshot.
template <typename Slots, typename Engine, TVMFFIAny (*kHook)(Engine*, AnyView) noexcept>
TVMFFIAny OnSnapshot(Engine* engine, AnyView value) noexcept {
  return RunStep({}, [&] {
    Any snapshot = Any::Adopt(ObjectValue(Slots{value.raw().v_obj}.Copy()));
    return Any::Adopt(kHook(engine, snapshot));
  });
}

TVMFFIAny KeepLeaf(StructuralMutatorObj*, AnyView) noexcept {
  return Unchanged().CopyToTVMFFIAny();
}

template <typename Engine>
void SetHook(int32_t type_index, const char* column, TVMFFIAny (*hook)(Engine*, AnyView) noexcept) {
  RegisterAttr(type_index, column, PointerValue(kTVMFFIOpaquePtr, reinterpret_cast<void*>(hook)));
}

constexpr const char* kVisit = type_attr::kStructuralVisit.name;
constexpr const char* kCopying = type_attr::kStructuralMutate.name;
constexpr const char* kInPlace = type_attr::kStructuralMaybeInplaceMutate.name;

template <typename Slots>
void SetContainerHooks(int32_t frozen, int32_t changeable) {
  SetHook(frozen, kVisit, &Visit<Slots>);
  SetHook(frozen, kCopying, &MutateCopy<Slots>);
  SetHook(frozen, kInPlace, &MutateInPlace<Slots>);
  SetHook(changeable, kVisit, &OnSnapshot<Slots, StructuralVisitorObj, Visit<Slots>>);
  SetHook(changeable, kCopying, &OnSnapshot<Slots, StructuralMutatorObj, MutateCopy<Slots>>);
  SetHook(changeable, kInPlace, &MutateInPlace<Slots>);
}

TVM_FFI_STATIC_INIT_BLOCK() {
  SetContainerHooks<ElementSlots>(kTVMFFIArray, kTVMFFIList);
  SetContainerHooks<MappedSlots>(kTVMFFIMap, kTVMFFIDict);
  for (int32_t type : {kTVMFFIStr, kTVMFFIBytes, kTVMFFIBigInt}) {
    SetHook(type, kCopying, &KeepLeaf);
    SetHook(type, kInPlace, &KeepLeaf);
  }
}

}  // namespace
}  // namespace tvm::ffi::runtime
