// The hash that agrees with RecursiveEq.
#include <tvm/ffi/extra/dataclass.h>
#include <tvm/ffi/reflection/registry.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/signals.h"
#include "dataclass/content.h"
#include "members/children.h"
#include "members/hooks.h"
#include "members/scope_exit.h"

namespace tvm::ffi::runtime {
namespace {

using impl::Mix;

constexpr int64_t kSkipped = kTVMFFIFieldFlagBitMaskHashOff | kTVMFFIFieldFlagBitMaskCompareOff;

// Equal values may close their cycles at different places, but they look alike to any fixed depth.
constexpr size_t kDepthOfCyclicValues = 4;

uint64_t TypeHash(int32_t type) { return TVMFFIGetTypeInfo(type)->type_key_hash; }

uint64_t HashExtents(int32_t type, const int64_t* extents, size_t count) {
  uint64_t hash = Mix(TypeHash(type), count);
  for (size_t i = 0; i < count; ++i) hash = Mix(hash, extents[i]);
  return hash;
}

// The hash of a value that has no children.
std::optional<uint64_t> HashLeaf(const TVMFFIAny& value) {
  int32_t type = value.type_index;
  switch (type) {
    case kTVMFFIFloat:
      if (std::isnan(value.v_float64)) return Mix(type, 0x7FF8000000000000);
      return Mix(type, value.v_float64 == 0 ? 0 : value.v_uint64);
    case kTVMFFIDataType:
      return Mix(Mix(Mix(type, value.v_dtype.code), value.v_dtype.bits), value.v_dtype.lanes);
    case kTVMFFIDevice:
      return Mix(Mix(type, value.v_device.device_type), value.v_device.device_id);
    case kTVMFFIShape:
      return HashExtents(type, CellOf<TVMFFIShapeCell>(value).data,
                         CellOf<TVMFFIShapeCell>(value).size);
    case kTVMFFITensor:
      return HashExtents(type, CellOf<DLTensor>(value).shape, CellOf<DLTensor>(value).ndim);
    case kTVMFFIStr:
    case kTVMFFIBytes:
      return impl::KeyHash(value);
    default:
      if (impl::HoldsObject(value)) return std::nullopt;
      return impl::KeyHash(value);
  }
}

AnyView HashHook(int32_t type) {
  static const Column hash("__ffi_hash__"), equal("__ffi_eq__"), compare("__ffi_compare__");
  if (hash[type] == nullptr && (equal[type] != nullptr || compare[type] != nullptr)) {
    impl::Throw("ValueError", {"RecursiveHash: type '", impl::TypeKey(type),
                               "' defines __ffi_eq__ or __ffi_compare__ but not __ffi_hash__. "
                               "Without it, equal objects could hash differently."});
  }
  return hash[type];
}

class Hasher {
 public:
  explicit Hasher(bool by_content = false) : by_content_(by_content) {}

  uint64_t HashAll(const Any& value) {
    uint64_t hash = Hash(value);
    if (!met_cycle_) return hash;
    Hasher shallow(by_content_);
    shallow.limited_ = true;
    return shallow.Hash(value);
  }

 private:
  struct Level {
    Children children;
    bool shared;
    uint64_t hash;
    // In a mapping: one hash for each entry, so that their order can be made irrelevant.
    std::vector<uint64_t> entries = {};
  };

  struct Known {
    Any object;
    std::optional<uint64_t> hash;  // none while the object is being hashed
  };

  uint64_t Hash(Any value, bool may_recur = true) {
    std::vector<Level> levels;
    ScopeExit leave([&] {
      for (; !levels.empty(); levels.pop_back())
        known_.erase(Key(levels.back().children.object(), --depth_));
    });
    std::optional<uint64_t> hash = Enter(levels, std::move(value), may_recur);
    while (!levels.empty()) {
      signals_.Tick();
      if (hash) Absorb(levels.back(), *hash);
      if (levels.back().children.Next(&value)) {
        bool shared = impl::HoldsObject(value.raw()) && IsShared(value);
        hash = Enter(levels, std::move(value), shared);
      } else {
        hash = Leave(levels);
      }
    }
    return *hash;
  }

  int64_t HashChild(Any child) { return static_cast<int64_t>(Hash(std::move(child))); }

  // Returns the hash, or adds a level for the children.
  std::optional<uint64_t> Enter(std::vector<Level>& levels, Any value, bool shared) {
    if (shared && IsBulky(value.raw())) return HashOnce(value);
    if (by_content_) ReduceToContent(value);
    if (std::optional<uint64_t> hash = HashLeaf(value.raw())) return hash;
    int32_t type = value.type_index();
    uint64_t hash = TypeHash(by_content_ ? ContentType(type) : type);
    if (limited_ && depth_ == kDepthOfCyclicValues) return hash;
    AnyView hook = HashHook(type);
    if (shared) {
      auto [entry, fresh] = known_.try_emplace(Key(value.raw().v_obj, depth_), Known{value, {}});
      met_cycle_ |= !fresh && !entry->second.hash;
      if (!fresh) return entry->second.hash.value_or(hash);
    }
    if (IsSequenceType(type)) hash = Mix(hash, SizeOf(value.raw()));
    levels.push_back({Children(std::move(value), kSkipped), shared, hash});
    ++depth_;
    if (hook == nullptr) return std::nullopt;
    Level& level = levels.back();
    AnyView callback = callback_.Get(this, &Hasher::HashChild);
    level.hash = LowBits(hook.cast<Function>()(level.children.parent(), callback));
    return Leave(levels);
  }

  uint64_t HashOnce(const Any& leaf) {
    Known& known = known_.try_emplace(Key(leaf.raw().v_obj, depth_), Known{leaf, {}}).first->second;
    if (!known.hash) known.hash = Hash(leaf, false);
    return *known.hash;
  }

  static void Absorb(Level& level, uint64_t child) {
    size_t position = level.children.count() - 1;
    if (!IsMappingType(level.children.type())) {
      level.hash =
          Mix(level.hash, IsSequenceType(level.children.type()) ? Mix(child, position) : child);
    } else if (position % 2 == 0) {
      level.entries.push_back(child);
    } else {
      level.entries.back() = Mix(level.entries.back(), child);
    }
  }

  uint64_t Leave(std::vector<Level>& levels) {
    Level& level = levels.back();
    uint64_t hash = level.hash;
    if (IsMappingType(level.children.type())) {
      std::sort(level.entries.begin(), level.entries.end());
      hash = Mix(hash, level.entries.size());
      for (uint64_t entry : level.entries) hash = Mix(hash, entry);
    }
    --depth_;
    if (level.shared) known_.at(Key(level.children.object(), depth_)).hash = hash;
    levels.pop_back();
    return hash;
  }

  // With a limit, a hash depends on the depth, which fits in the low bits of the address.
  uintptr_t Key(TVMFFIObject* object, size_t depth) const {
    return reinterpret_cast<uintptr_t>(object) + (limited_ ? depth : 0);
  }

  std::unordered_map<uintptr_t, Known> known_;
  size_t depth_ = 0;
  bool by_content_;
  bool limited_ = false;
  bool met_cycle_ = false;
  SignalClock signals_;
  HookCallback<Hasher, OutsideWalk::kStartsAnother> callback_;
};

}  // namespace

int64_t ContentHash(const Any& value) { return static_cast<int64_t>(Hasher(true).HashAll(value)); }

TVM_FFI_STATIC_INIT_BLOCK() {
  reflection::GlobalDef().def("ffi._ContentHash", ContentHash,
                              "Hash a value in agreement with `_ContentEq`.",
                              reflection::arg("value"), reflection::keep_gil());
  reflection::GlobalDef().def("ffi.RecursiveHash", RecursiveHash,
                              "Hash a value by its content, in agreement with `RecursiveEq`.",
                              reflection::arg("value"), reflection::keep_gil());
}

}  // namespace tvm::ffi::runtime

int64_t tvm::ffi::RecursiveHash(const Any& value) {
  return static_cast<int64_t>(runtime::Hasher().HashAll(value));
}
