// Structural equality, and the paths to the first mismatch.
#include <tvm/ffi/extra/structural_equal.h>
#include <tvm/ffi/reflection/registry.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "members/contents.h"
#include "members/fields.h"
#include "members/hooks.h"
#include "structural/object_table.h"
#include "structural/structure.h"
#include "structural/trail.h"

namespace tvm::ffi {
namespace runtime {

using namespace impl;

namespace {

using reflection::AccessKind;
using reflection::AccessPath;
using reflection::AccessStep;

// The steps to a difference on both sides, innermost first.
using Mismatch = std::vector<std::pair<AccessStep, AccessStep>>;

// Pairs that proved equal, so that a graph with much sharing is not compared once for each path.
class ProvenPairs {
 public:
  bool Contains(TVMFFIObject* a, TVMFFIObject* b) const {
    return !pairs_.empty() && IsShared(a, b) && Find(a, b);
  }

  // `cost` is the work that this pair took, out of `total` so far. Small jobs keep no record.
  void Offer(TVMFFIObject* a, TVMFFIObject* b, size_t cost, size_t total) {
    if (total > 1 << 16 && cost > 64 && IsShared(a, b)) Add(a, b);
  }

 private:
  using Pair = std::pair<ObjectPtr<Object>, ObjectPtr<Object>>;
  struct Hash {
    size_t operator()(const Pair& pair) const noexcept {
      return Mix(ObjectPtrHash()(pair.first), ObjectPtrHash()(pair.second));
    }
  };

  static bool IsShared(TVMFFIObject* a, TVMFFIObject* b) { return !IsUnique(a) || !IsUnique(b); }

  TVM_FFI_NO_INLINE bool Find(TVMFFIObject* a, TVMFFIObject* b) const {
    return pairs_.count({Share(a), Share(b)}) != 0;
  }
  TVM_FFI_NO_INLINE void Add(TVMFFIObject* a, TVMFFIObject* b) {
    pairs_.insert({Share(a), Share(b)});
  }

  std::unordered_set<Pair, Hash> pairs_;
};

class Comparer {
 public:
  Comparer(bool map_free_vars, bool skip_tensor_content, Mismatch* mismatch = nullptr)
      : region_(map_free_vars ? kTVMFFIDefRegionKindPattern : kTVMFFIDefRegionKindNone),
        skip_tensor_content_(skip_tensor_content),
        mismatch_(mismatch) {}

  TVM_FFI_INLINE bool Equal(const TVMFFIAny& a, const TVMFFIAny& b) {
    ++work_;
    if (a.type_index != b.type_index) return SameTextInTwoForms(a, b);
    if (HoldsObject(a)) return EqualObjects(a.v_obj, b.v_obj, a.type_index);
    return SameBits(a, b) ||
           (a.type_index == kTVMFFIFloat && std::isnan(a.v_float64) && std::isnan(b.v_float64));
  }

 private:
  using Partners = ObjectTable<TVMFFIObject*>;

  TVM_FFI_NO_INLINE static bool SameTextInTwoForms(TVMFFIAny a, TVMFFIAny b) {
    return ((IsString(a) && IsString(b)) || (IsBytes(a) && IsBytes(b))) && Content(a) == Content(b);
  }

  TVM_FFI_INLINE bool EqualObjects(TVMFFIObject* a, TVMFFIObject* b, int32_t type_index) {
    if (IsSequenceType(type_index)) {
      return (SeqCell(a).size | SeqCell(b).size) == 0 || Descend<&Comparer::EqualSequences>(a, b);
    }
    if (IsLeafType(type_index)) return a == b || EqualLeavesOnce(a, b);
    return IsMappingType(type_index) ? Descend<&Comparer::EqualMappings>(a, b)
                                     : Descend<&Comparer::EqualByKind>(a, b);
  }

  template <bool (Comparer::*kCompare)(TVMFFIObject*, TVMFFIObject*)>
  TVM_FFI_NO_INLINE bool Descend(TVMFFIObject* a, TVMFFIObject* b) {
    if (proven_.Contains(a, b)) return true;
    Trail::Step step(trail_, a, b);
    trail_.CheckSignals();
    size_t before = work_;
    if (!(this->*kCompare)(a, b)) return false;
    proven_.Offer(a, b, work_ - before, work_);
    return true;
  }

  TVM_FFI_NO_INLINE bool EqualLeavesOnce(TVMFFIObject* a, TVMFFIObject* b) {
    bool is_bulky = IsBulky(ObjectValue(a));
    if (is_bulky && proven_.Contains(a, b)) return true;
    if (!EqualLeaves(ObjectValue(a), ObjectValue(b))) return false;
    if (is_bulky) proven_.Offer(a, b, SIZE_MAX, SIZE_MAX);
    return true;
  }

  bool EqualLeaves(TVMFFIAny a, TVMFFIAny b) const {
    switch (a.type_index) {
      case kTVMFFIBigInt:
        return BigIntWords(a) == BigIntWords(b);
      case kTVMFFIShape: {
        auto *left = TVMFFIShapeGetCellPtr(a.v_obj), *right = TVMFFIShapeGetCellPtr(b.v_obj);
        return std::equal(left->data, left->data + left->size, right->data,
                          right->data + right->size);
      }
      case kTVMFFITensor:
        return EqualTensors(*TVMFFITensorGetDLTensorPtr(a.v_obj),
                            *TVMFFITensorGetDLTensorPtr(b.v_obj));
      default:
        return Content(a) == Content(b);
    }
  }

  bool EqualTensors(const DLTensor& a, const DLTensor& b) const {
    return a.dtype == b.dtype && std::equal(a.shape, a.shape + a.ndim, b.shape, b.shape + b.ndim) &&
           (skip_tensor_content_ || TensorContent(a, "compare") == TensorContent(b, "compare"));
  }

  TVM_FFI_INLINE bool EqualSequences(TVMFFIObject* a, TVMFFIObject* b) {
    // A hook may resize a List, so the sizes are read again at each turn.
    const TVMFFISeqCell &left = SeqCell(a), &right = SeqCell(b);
    if (left.size != right.size && mismatch_ == nullptr) return false;
    int64_t i = 0;
    for (; i < left.size && i < right.size; ++i) {
      if (!Equal(Items(left)[i], Items(right)[i])) return DifferAt(AccessKind::kArrayItem, i);
    }
    if (left.size == right.size) return true;
    auto kind = [&](const TVMFFISeqCell& side) {
      return i < side.size ? AccessKind::kArrayItem : AccessKind::kArrayItemMissing;
    };
    return DifferAt(kind(left), i, kind(right), i);
  }

  TVM_FFI_NO_INLINE bool EqualMappings(TVMFFIObject* a, TVMFFIObject* b) {
    bool same_size = TableOf(a).size == TableOf(b).size;
    if (!same_size && mismatch_ == nullptr) return false;
    trail_.PrepareForCallback();  // Looking a key up can run its type's hooks.
    for (const auto& [key, value] : CopyEntries(a)) {
      Any other_key = Counterpart(left_partners_, key);
      std::optional<Any> other = FindMapped(b, other_key);
      if (!other)
        return DifferAt(AccessKind::kMapItem, key, AccessKind::kMapItemMissing, other_key);
      if (!EqualOwned(value, *other)) {
        return DifferAt(AccessKind::kMapItem, key, AccessKind::kMapItem, other_key);
      }
    }
    return same_size || DifferAtSurplusKey(a, b);
  }

  TVM_FFI_NO_INLINE bool DifferAtSurplusKey(TVMFFIObject* a, TVMFFIObject* b) {
    for (const auto& entry : CopyEntries(b)) {
      Any key = Counterpart(right_partners_, entry.first);
      if (!FindMapped(a, key)) {
        return DifferAt(AccessKind::kMapItemMissing, key, AccessKind::kMapItem, entry.first);
      }
    }
    return false;
  }

  static Any Counterpart(const Partners& partners, const Any& key) {
    auto partner = HoldsObject(key.raw()) ? partners.Find(key.raw().v_obj) : nullptr;
    return partner != nullptr ? Any(ViewOf(*partner)) : key;
  }

  TVM_FFI_INLINE bool EqualByKind(TVMFFIObject* a, TVMFFIObject* b) {
    const TVMFFITypeInfo& type = *TVMFFIGetTypeInfo(a->type_index);
    TVMFFISEqHashKind kind = RequireKind(type);
    if (kind == kTVMFFISEqHashKindUniqueInstance) return a == b;
    if (kind == kTVMFFISEqHashKindConstTreeNode && a == b) return true;
    if (HasIdentity(kind)) {
      if (auto partner = left_partners_.Find(a)) return *partner == b;
      if (right_partners_.Find(b) != nullptr) return false;
    }
    TVMFFIAny hook = hooks_[type.type_index].raw();
    TVMFFIDefRegionKind inside = ContentRegion(region_, kind);
    bool equal = hook.type_index != kTVMFFINone ? EqualByHook(hook, a, b, inside)
                                                : EqualFields(type, a, b, inside);
    return equal && (!HasIdentity(kind) || Pair(a, b, kind));
  }

  TVM_FFI_NO_INLINE bool Pair(TVMFFIObject* a, TVMFFIObject* b, TVMFFISEqHashKind kind) {
    if (kind == kTVMFFISEqHashKindFreeVar && a != b && region_ == kTVMFFIDefRegionKindNone) {
      return false;
    }
    left_partners_.Set(a, b);
    right_partners_.Set(b, a);
    return true;
  }

  TVM_FFI_INLINE bool EqualFields(const TVMFFITypeInfo& type, TVMFFIObject* a, TVMFFIObject* b,
                                  TVMFFIDefRegionKind inside) {
    RegionScope scope(region_, inside);
    for (const TVMFFIFieldInfo& field : AllFields(type)) {
      if (!IsStructural(field)) continue;
      region_ = FieldRegion(inside, field);
      bool equal = CanBorrow(type, field) ? Equal(BorrowField(a, field), BorrowField(b, field))
                                          : EqualOwned(ReadField(a, field), ReadField(b, field));
      if (!equal) return DifferAtField(View(field.name));
    }
    return true;
  }

  // What a getter gives is mostly a scalar.
  TVM_FFI_INLINE bool EqualOwned(const Any& a, const Any& b) {
    return (!HoldsObject(a.raw()) && a.same_as(b)) || EqualOutOfLine(a, b);
  }
  TVM_FFI_NO_INLINE bool EqualOutOfLine(const Any& a, const Any& b) {
    return Equal(a.raw(), b.raw());
  }

  TVM_FFI_NO_INLINE bool EqualByHook(TVMFFIAny hook, TVMFFIObject* a, TVMFFIObject* b,
                                     TVMFFIDefRegionKind inside) {
    RegionScope scope(region_, inside);
    trail_.PrepareForCallback();
    AnyView callback = callback_.Get(this, &Comparer::EqualChildren);
    bool equal = Cast<Function>(hook)(ViewOf(a), ViewOf(b), callback).cast<bool>();
    if (equal && mismatch_ != nullptr) mismatch_->clear();
    return equal;
  }

  bool EqualChildren(Any a, Any b, int64_t region, AnyView name) {
    RegionScope scope(region_, HookRegion(region_, region));
    // A hook may go on after a difference. The first one is what counts.
    Mismatch* recording = mismatch_;
    bool already_found = recording != nullptr && !recording->empty();
    Mismatch first = already_found ? std::exchange(*recording, {}) : Mismatch();
    bool equal = EqualOwned(a, b) || DifferAt(AccessKind::kAttr, name);
    if (already_found) *recording = std::move(first);
    return equal;
  }

  // These record a step as the comparison unwinds, and return false.
  TVM_FFI_NO_INLINE bool DifferAt(AccessKind left, AnyView left_key, AccessKind right,
                                  AnyView right_key) {
    if (mismatch_ != nullptr) {
      mismatch_->emplace_back(AccessStep(left, left_key), AccessStep(right, right_key));
    }
    return false;
  }
  TVM_FFI_NO_INLINE bool DifferAt(AccessKind kind, AnyView key) {
    return DifferAt(kind, key, kind, key);
  }
  TVM_FFI_NO_INLINE bool DifferAtField(std::string_view name) {
    return mismatch_ != nullptr && DifferAt(AccessKind::kAttr, String(name));
  }

  static Column Hooks() {
    static const Column hooks("__s_equal__");
    return hooks;
  }

  Column hooks_ = Hooks();
  TVMFFIDefRegionKind region_;
  bool skip_tensor_content_;
  Mismatch* mismatch_;
  size_t work_ = 0;
  Trail trail_{"while comparing structurally"};
  // Each table keeps the other's values alive.
  Partners left_partners_, right_partners_;
  ProvenPairs proven_;
  HookCallback<Comparer, OutsideWalk::kRaises> callback_;
};

}  // namespace
}  // namespace runtime

bool StructuralEqual::Equal(const Any& lhs, const Any& rhs, bool map_free_vars,
                            bool skip_tensor_content) {
  return runtime::Comparer(map_free_vars, skip_tensor_content).Equal(lhs.raw(), rhs.raw());
}

Optional<reflection::AccessPathPair> StructuralEqual::GetFirstMismatch(const Any& lhs,
                                                                       const Any& rhs,
                                                                       bool map_free_vars,
                                                                       bool skip_tensor_content) {
  runtime::Mismatch steps;
  if (runtime::Comparer(map_free_vars, skip_tensor_content, &steps).Equal(lhs.raw(), rhs.raw())) {
    return std::nullopt;
  }
  reflection::AccessPath left = reflection::AccessPath::Root(), right = left;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    left = left->Extend(step->first);
    right = right->Extend(step->second);
  }
  return reflection::AccessPathPair(left, right);
}

TVM_FFI_STATIC_INIT_BLOCK() {
  using reflection::arg, reflection::keep_gil;
  reflection::GlobalDef()
      .def("ffi.StructuralEqual", &StructuralEqual::Equal,
           "Tell whether two values have the same structure, up to the names of bound variables.",
           arg("lhs"), arg("rhs"), arg("map_free_vars") = false, arg("skip_tensor_content") = false,
           keep_gil())
      .def("ffi.GetFirstStructuralMismatch", &StructuralEqual::GetFirstMismatch,
           "Return the paths to the first structural difference, or None if there is none.",
           arg("lhs"), arg("rhs"), arg("map_free_vars") = false, arg("skip_tensor_content") = false,
           keep_gil());
}

}  // namespace tvm::ffi
