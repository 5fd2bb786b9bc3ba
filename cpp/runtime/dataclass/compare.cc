// Equality and order by content.
#include <tvm/ffi/big_int.h>
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/extra/dataclass.h>
#include <tvm/ffi/reflection/registry.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <unordered_map>

#include "core/signals.h"
#include "dataclass/content.h"
#include "members/children.h"
#include "members/hooks.h"
#include "members/scope_exit.h"

namespace tvm::ffi::runtime {
namespace {

// A result is 0 for equal values. For others its sign is the order, if that was asked for.
enum class Ask { kEquality, kOrder };

template <typename T>
int Sign(const T& a, const T& b) {
  return a < b ? -1 : b < a;
}

// For values that are known to differ and have no order.
int Unordered(Ask ask, impl::Pieces why) {
  if (ask == Ask::kOrder) impl::Throw("TypeError", why);
  return 1;
}

// The type, with the inline and heap forms of one kind of value taken together.
int32_t KindOf(const TVMFFIAny& value) {
  return impl::IsString(value)               ? kTVMFFIStr
         : impl::IsBytes(value)              ? kTVMFFIBytes
         : value.type_index == kTVMFFIBigInt ? kTVMFFIInt
                                             : value.type_index;
}

int CompareExtents(const int64_t* a, size_t a_size, const int64_t* b, size_t b_size) {
  auto [left, right] = std::mismatch(a, a + a_size, b, b + b_size);
  return left == a + a_size || right == b + b_size ? Sign(a_size, b_size) : Sign(*left, *right);
}

// Views of the same memory are equal, and so are contiguous CPU tensors with the same bytes.
bool SameTensor(const DLTensor& a, const DLTensor& b) {
  if (a.dtype != b.dtype || a.device.device_type != b.device.device_type ||
      a.device.device_id != b.device.device_id ||
      CompareExtents(a.shape, a.ndim, b.shape, b.ndim) != 0) {
    return false;
  }
  if (a.data == b.data && a.byte_offset == b.byte_offset &&
      CompareExtents(a.strides, a.ndim, b.strides, b.ndim) == 0) {
    return true;
  }
  auto bytes = [](const DLTensor& tensor) {
    return std::string_view(static_cast<char*>(tensor.data) + tensor.byte_offset,
                            GetDataSize(tensor));
  };
  return a.device.device_type == kDLCPU && IsContiguous(a) && IsContiguous(b) &&
         bytes(a) == bytes(b);
}

// For two values of one kind that differ in their bits and whose content has no order.
bool SameContent(const TVMFFIAny& a, const TVMFFIAny& b) {
  if (a.type_index == kTVMFFITensor) return SameTensor(CellOf<DLTensor>(a), CellOf<DLTensor>(b));
  if (a.type_index == kTVMFFIOpaquePyObject) return CellOf<void*>(a) == CellOf<void*>(b);
  if (a.type_index != kTVMFFIError) return false;
  const auto &x = CellOf<TVMFFIErrorCell>(a), &y = CellOf<TVMFFIErrorCell>(b);
  return impl::View(x.kind) == impl::View(y.kind) && impl::View(x.message) == impl::View(y.message);
}

int CompareFloats(double a, double b, Ask ask) {
  if (!std::isnan(a) && !std::isnan(b)) return Sign(a, b);
  if (ask == Ask::kEquality) return std::isnan(a) != std::isnan(b);
  return Unordered(ask,
                   {"Cannot order NaN values: they are neither less nor greater than a number"});
}

// Compares values that have no children or differ in type.
std::optional<int> CompareLeaves(const TVMFFIAny& a, const TVMFFIAny& b, Ask ask) {
  int32_t kind = KindOf(a);
  if (kind != KindOf(b)) {
    if (kind == kTVMFFINone || b.type_index == kTVMFFINone) return kind == kTVMFFINone ? -1 : 1;
    return Unordered(ask, {"Cannot compare values of different types: ",
                           impl::TypeKey(a.type_index), " vs ", impl::TypeKey(b.type_index)});
  }
  if (kind == kTVMFFIFloat) return CompareFloats(a.v_float64, b.v_float64, ask);
  if (impl::SameBits(a, b)) return 0;
  switch (kind) {
    case kTVMFFIBool:
      return Sign(a.v_int64, b.v_int64);
    case kTVMFFIInt:
      return impl::BigIntAccess::Compare(impl::Read<BigInt>(a), impl::Read<BigInt>(b));
    case kTVMFFIStr:
    case kTVMFFIBytes:
      return Sign(impl::Content(a).compare(impl::Content(b)), 0);
    case kTVMFFIDataType:
      return Sign(std::tuple(a.v_dtype.code, a.v_dtype.bits, a.v_dtype.lanes),
                  std::tuple(b.v_dtype.code, b.v_dtype.bits, b.v_dtype.lanes));
    case kTVMFFIDevice:
      return Sign(std::pair(a.v_device.device_type, a.v_device.device_id),
                  std::pair(b.v_device.device_type, b.v_device.device_id));
    case kTVMFFIShape: {
      const auto &x = CellOf<TVMFFIShapeCell>(a), &y = CellOf<TVMFFIShapeCell>(b);
      return CompareExtents(x.data, x.size, y.data, y.size);
    }
    default:
      if (impl::HoldsObject(a)) return std::nullopt;
      return Unordered(ask, {"Cannot order values of type ", impl::TypeKey(kind)});
  }
}

bool MayBeOfHost(const Any& value) {
  return value.type_index() == kTVMFFIOpaquePyObject || value.type_index() == kTVMFFIFunction;
}

// A key that only its own object or type finds, though others may have the same content.
bool HasEquivalents(const Any& key) {
  int32_t type = key.type_index();
  return (type >= kTVMFFIInt && type <= kTVMFFIFloat) || type == kTVMFFIBigInt ||
         type == kTVMFFIShape || IsSequenceType(type) || MayBeOfHost(key);
}

class Comparer {
 public:
  Comparer() = default;
  // Compares by content, and asks `host_equal` about the objects of the calling language.
  explicit Comparer(Function host_equal) : host_equal_(std::move(host_equal)) {}

  int Compare(Any a, Any b, Ask ask) {
    // Pairs count as equal from the moment that they are met. A difference takes that back.
    bool equal = false;
    ScopeExit forget([&, before = assumed_.size()] {
      for (; !equal && assumed_.size() > before; assumed_.pop_back()) met_.erase(assumed_.back());
    });
    std::vector<Level> levels;
    int result = Enter(levels, std::move(a), std::move(b), ask, true);
    while (result == 0 && !levels.empty()) {
      signals_.Tick();
      Level& level = levels.back();
      bool left = level.left.Next(&a), right = level.right.Next(&b);
      if (left && right) {
        bool shared = impl::HoldsObject(a.raw()) && impl::HoldsObject(b.raw()) &&
                      (IsShared(a) || IsShared(b));
        result = Enter(levels, std::move(a), std::move(b), ask, shared);
      } else {
        result = left - right;
        if (level.met != nullptr) level.met->finished = true;
        levels.pop_back();
      }
    }
    equal = result == 0;
    return result;
  }

 private:
  using Pair = std::tuple<TVMFFIObject*, TVMFFIObject*, Ask>;

  using Spares = std::multimap<int64_t, std::pair<Any, Any>>;

  struct PairHash {
    size_t operator()(const Pair& pair) const {
      return impl::Mix(reinterpret_cast<uintptr_t>(std::get<0>(pair)),
                       reinterpret_cast<uintptr_t>(std::get<1>(pair)));
    }
  };

  struct Met {
    Any left, right;
    bool finished = false;
  };

  struct Level {
    Children left, right;
    Met* met;
  };

  // Returns a result, which is 0 if a level was added for the children.
  int Enter(std::vector<Level>& levels, Any a, Any b, Ask ask, bool shared) {
    if (impl::SameBits(a.raw(), b.raw()) && a.type_index() != kTVMFFIFloat) return 0;
    if (shared && IsBulky(a.raw()) && impl::HoldsObject(b.raw())) {
      Pair pair{a.raw().v_obj, b.raw().v_obj, ask};
      if (!met_.try_emplace(pair, Met{a, b, true}).second) return 0;
      assumed_.push_back(pair);
      shared = false;
    }
    bool containers = false;
    if (host_equal_ && ask == Ask::kEquality) {
      if (MayBeOfHost(a) || MayBeOfHost(b)) {
        return !host_equal_.value()(a, b).cast<bool>();
      }
      ReduceToContent(a);
      ReduceToContent(b);
      containers = a.type_index() != b.type_index() &&
                   ContentType(a.type_index()) == ContentType(b.type_index());
    }
    if (auto result = containers ? std::nullopt : CompareLeaves(a.raw(), b.raw(), ask))
      return *result;
    int32_t type = a.type_index();
    if (IsMappingType(type) && ask == Ask::kOrder) {
      return Compare(a, b, Ask::kEquality)
                 ? Unordered(ask, {"Cannot order Map/Dict values that differ"})
                 : 0;
    }
    Met* met = nullptr;
    if (shared) {
      auto [entry, fresh] = met_.try_emplace({a.raw().v_obj, b.raw().v_obj, ask}, Met{a, b});
      if (!fresh && !entry->second.finished && ask == Ask::kOrder) {
        impl::Throw("ValueError", {"RecursiveCompare: cyclic reference detected in ordering: a "
                                   "value that contains itself has no order"});
      }
      if (!fresh) return 0;
      assumed_.push_back(entry->first);
      met = &entry->second;
    }
    if (IsMappingType(type)) return EnterMappings(levels, std::move(a), std::move(b), met);
    if (IsSequenceType(type)) {
      if (ask == Ask::kEquality && SizeOf(a.raw()) != SizeOf(b.raw())) return 1;
    } else if (std::optional<int> result = CompareWithoutFields(a, b, ask)) {
      if (met != nullptr) met->finished = true;
      return *result;
    }
    levels.push_back({Children(std::move(a), kTVMFFIFieldFlagBitMaskCompareOff),
                      Children(std::move(b), kTVMFFIFieldFlagBitMaskCompareOff), met});
    return 0;
  }

  int EnterMappings(std::vector<Level>& levels, Any a, Any b, Met* met) {
    if (SizeOf(a.raw()) != SizeOf(b.raw())) return 1;
    Entries left = CopyEntries(a.raw().v_obj), right;
    std::optional<Spares> spares;
    for (auto& [key, value] : left) {
      std::optional<Any> partner = FindMapped(b.raw().v_obj, key);
      if (!partner && host_equal_ && HasEquivalents(key)) {
        if (!spares) spares = SpareEntries(b, a);
        partner = TakeEquivalent(*spares, key);
      }
      if (!partner) return 1;
      key = nullptr;  // The look-up has compared the keys.
      right.emplace_back(nullptr, *std::move(partner));
    }
    levels.push_back({{std::move(a), std::move(left)}, {std::move(b), std::move(right)}, met});
    return 0;
  }

  // The entries of a mapping under keys that the other lacks, by the hash of their content.
  static Spares SpareEntries(const Any& mapping, const Any& other) {
    Spares spares;
    for (auto& entry : CopyEntries(mapping.raw().v_obj)) {
      if (HasEquivalents(entry.first) && !FindMapped(other.raw().v_obj, entry.first)) {
        spares.emplace(ContentHash(entry.first), entry);
      }
    }
    return spares;
  }

  std::optional<Any> TakeEquivalent(Spares& spares, const Any& key) {
    impl::CheckStack("while comparing keys");
    for (auto [at, end] = spares.equal_range(ContentHash(key)); at != end; ++at) {
      if (EqualChildren(key, at->second.first)) return spares.extract(at).mapped().second;
    }
    return std::nullopt;
  }

  std::optional<int> CompareWithoutFields(const Any& a, const Any& b, Ask ask) {
    static const Column equal("__ffi_eq__"), order("__ffi_compare__");
    int32_t type = a.type_index();
    if (AnyView hook = equal[type]; hook != nullptr && ask == Ask::kEquality) {
      return !hook.cast<Function>()(a, b, equal_.Get(this, &Comparer::EqualChildren)).cast<bool>();
    }
    if (AnyView hook = order[type]; hook != nullptr) {
      return impl::BigIntAccess::Compare(
          hook.cast<Function>()(a, b, order_.Get(this, &Comparer::OrderChildren)).cast<BigInt>(),
          0);
    }
    if (!IsOpaque(type)) return std::nullopt;
    if (SameContent(a.raw(), b.raw())) return 0;
    return Unordered(ask, {"Cannot order values of type ", impl::TypeKey(type)});
  }

  bool EqualChildren(Any a, Any b) {
    return Compare(std::move(a), std::move(b), Ask::kEquality) == 0;
  }
  int OrderChildren(Any a, Any b) { return Compare(std::move(a), std::move(b), Ask::kOrder); }

  Optional<Function> host_equal_;
  std::unordered_map<Pair, Met, PairHash> met_;
  std::vector<Pair> assumed_;
  SignalClock signals_;
  HookCallback<Comparer, OutsideWalk::kStartsAnother> equal_, order_;
};

int Order(const Any& lhs, const Any& rhs) { return Comparer().Compare(lhs, rhs, Ask::kOrder); }

}  // namespace

TVM_FFI_STATIC_INIT_BLOCK() {
  namespace refl = reflection;
  auto define = [](const char* name, bool (*compare)(const Any&, const Any&), const char* doc) {
    refl::GlobalDef().def(name, compare, doc, refl::arg("lhs"), refl::arg("rhs"), refl::keep_gil());
  };
  refl::GlobalDef().def(
      "ffi._ContentEq",
      [](const Any& lhs, const Any& rhs, Function host_equal) {
        return Comparer(std::move(host_equal)).Compare(lhs, rhs, Ask::kEquality) == 0;
      },
      "Compare as Python's containers do. `host_equal` is asked about foreign objects and "
      "functions.",
      refl::arg("lhs"), refl::arg("rhs"), refl::arg("host_equal"), refl::keep_gil());
  define("ffi.RecursiveEq", RecursiveEq, "Tell whether two values have the same content.");
  define("ffi.RecursiveLt", RecursiveLt, "Tell whether `lhs` sorts before `rhs`, field by field.");
  define("ffi.RecursiveLe", RecursiveLe, "Tell whether `lhs` sorts before `rhs` or equals it.");
  define("ffi.RecursiveGt", RecursiveGt, "Tell whether `lhs` sorts after `rhs`, field by field.");
  define("ffi.RecursiveGe", RecursiveGe, "Tell whether `lhs` sorts after `rhs` or equals it.");
}

}  // namespace tvm::ffi::runtime

namespace tvm::ffi {

bool RecursiveEq(const Any& lhs, const Any& rhs) {
  return runtime::Comparer().Compare(lhs, rhs, runtime::Ask::kEquality) == 0;
}
bool RecursiveLt(const Any& lhs, const Any& rhs) { return runtime::Order(lhs, rhs) < 0; }
bool RecursiveLe(const Any& lhs, const Any& rhs) { return runtime::Order(lhs, rhs) <= 0; }
bool RecursiveGt(const Any& lhs, const Any& rhs) { return runtime::Order(lhs, rhs) > 0; }
bool RecursiveGe(const Any& lhs, const Any& rhs) { return runtime::Order(lhs, rhs) >= 0; }

}  // namespace tvm::ffi
