// How visitors and mutators descend into the built-in containers: elements, and mapped values.
#include <tvm/ffi/extra/structural_mutate.h>
#include <tvm/ffi/reflection/registry.h>

#include "contents.h"

namespace tvm::ffi::impl {
namespace {

// A callback may change a List or Dict, so each child is held while it is handled.
Any VisitElements(StructuralVisitorObj* visitor, TVMFFIObject* sequence) {
  const TVMFFISeqCell& cell = SeqCell(sequence);
  for (int64_t i = 0; i < cell.size; ++i) {
    Any outcome = AsOutcome(visitor->VisitExpected(Any(ViewOf(Items(cell)[i]))));
    if (outcome != nullptr) return outcome;
  }
  return {};
}

Any VisitMapped(StructuralVisitorObj* visitor, TVMFFIObject* mapping) {
  for (const auto& entry : CopyEntries(mapping)) {
    Any outcome = AsOutcome(visitor->VisitExpected(entry.second));
    if (outcome != nullptr) return outcome;
  }
  return {};
}

// The value slots of a container that nobody else can change, in order.
class Slots {
 public:
  explicit Slots(TVMFFIObject* container)
      : container_(container), is_mapping_(IsMappingType(container->type_index)) {}

  uint64_t begin() const { return is_mapping_ ? TableOf(container_).begin() : Checked(0); }
  uint64_t next(uint64_t at) const {
    return is_mapping_ ? TableOf(container_).next(at) : Checked(at + 1);
  }
  TVMFFIAny& operator[](uint64_t at) const {
    return is_mapping_ ? TableOf(container_).at(at).value : Items(SeqCell(container_))[at];
  }
  void Replace(uint64_t at, Any value) const { std::swap((*this)[at], *value.slot()); }

 private:
  uint64_t Checked(int64_t at) const { return at < SeqCell(container_).size ? at : kNoPosition; }

  TVMFFIObject* container_;
  bool is_mapping_;
};

// The children keep their positions.
Any CopyContainer(TVMFFIObject* container) {
  int32_t type = container->type_index;
  return Any::Adopt(ObjectValue(IsMappingType(type) ? CopyMapping(type, TableOf(container))
                                                    : CopySequence(type, SeqCell(container), 0)));
}

Any MutateCopy(StructuralMutatorObj* mutator, TVMFFIObject* container) {
  // A callback may change a List or Dict, so those are read from the copy from the start.
  bool is_shared_state =
      container->type_index == kTVMFFIList || container->type_index == kTVMFFIDict;
  Any copy = is_shared_state ? CopyContainer(container) : Any();
  Slots source(is_shared_state ? copy.raw().v_obj : container);
  bool changed = false;
  for (uint64_t at = source.begin(); at != kNoPosition; at = source.next(at)) {
    Any child = AsOutcome(mutator->MutateExpected(ViewOf(source[at])));
    if (Failed(child)) return child;
    if (Keeps(child, ViewOf(source[at]))) continue;
    if (copy == nullptr) copy = CopyContainer(container);
    Slots(copy.raw().v_obj).Replace(at, std::move(child));
    changed = true;
  }
  if (!changed) return Unchanged();
  return copy;
}

Any MutateInPlace(StructuralMutatorObj* mutator, TVMFFIObject* container) {
  Slots slots(container);
  for (uint64_t at = slots.begin(); at != kNoPosition; at = slots.next(at)) {
    Any child = AsOutcome(mutator->MutateExpected(ViewOf(slots[at]), InplaceMode::kAllow));
    if (Failed(child)) return child;
    if (!IsUnchanged(child)) slots.Replace(at, std::move(child));
  }
  return Unchanged();
}

// Clients' own engines come through here too, so this is where their stack gets checked.
template <typename Engine, Any (*kDescend)(Engine*, TVMFFIObject*)>
TVMFFIAny Hook(Engine* engine, AnyView value) noexcept {
  return RunStep({}, [&] { return kDescend(engine, value.raw().v_obj); }).Detach();
}

TVMFFIAny KeepLeaf(StructuralMutatorObj*, AnyView) noexcept {
  return Unchanged().CopyToTVMFFIAny();
}

template <typename Engine>
void SetHook(int32_t type_index, const char* column, TVMFFIAny (*hook)(Engine*, AnyView) noexcept) {
  RegisterAttr(type_index, column, PointerValue(kTVMFFIOpaquePtr, reinterpret_cast<void*>(hook)));
}

TVM_FFI_STATIC_INIT_BLOCK() {
  const char* visit = type_attr::kStructuralVisit.name;
  const char* copying = type_attr::kStructuralMutate.name;
  const char* in_place = type_attr::kStructuralMaybeInplaceMutate.name;
  for (int32_t type : {kTVMFFIArray, kTVMFFIList, kTVMFFIMap, kTVMFFIDict}) {
    SetHook(type, visit,
            IsMappingType(type) ? &Hook<StructuralVisitorObj, VisitMapped>
                                : &Hook<StructuralVisitorObj, VisitElements>);
    SetHook(type, copying, &Hook<StructuralMutatorObj, MutateCopy>);
    SetHook(type, in_place, &Hook<StructuralMutatorObj, MutateInPlace>);
  }
  for (int32_t type : {kTVMFFIStr, kTVMFFIBytes, kTVMFFIBigInt}) {
    SetHook(type, copying, &KeepLeaf);
    SetHook(type, in_place, &KeepLeaf);
  }
}

}  // namespace
}  // namespace tvm::ffi::impl
