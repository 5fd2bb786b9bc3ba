// The structural hash. Its values are stored by clients, so the formulas are fixed.
#include <tvm/ffi/extra/structural_hash.h>
#include <tvm/ffi/reflection/registry.h>

#include <algorithm>
#include <cmath>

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

constexpr uint64_t kNanBits = 0x7FF8000000000000;

template <int32_t kTypeIndex>
uint64_t Seed() {
  static const uint64_t seed = TVMFFIGetTypeInfo(kTypeIndex)->type_key_hash;
  return seed;
}

uint64_t MixExtents(uint64_t hash, const int64_t* extents, size_t count) {
  hash = Mix(hash, count);
  for (size_t i = 0; i < count; ++i) hash = Mix(hash, extents[i]);
  return hash;
}

// Short bytes hash as their inline form does, whichever form they have.
uint64_t HashByteString(std::string_view bytes) {
  uint64_t payload = 0;
  if (bytes.size() >= sizeof payload) return Mix(kTVMFFIBytes, HashBytes(bytes));
  bytes.copy(reinterpret_cast<char*>(&payload), bytes.size());
  return Mix(kTVMFFISmallBytes, payload);
}

class Hasher {
 public:
  Hasher(bool map_free_vars, bool skip_tensor_content)
      : region_(map_free_vars ? kTVMFFIDefRegionKindPattern : kTVMFFIDefRegionKindNone),
        skip_tensor_content_(skip_tensor_content) {}

  TVM_FFI_INLINE uint64_t Hash(const TVMFFIAny& value) {
    if (HoldsObject(value)) return HashObject(value.v_obj);
    if (value.type_index == kTVMFFISmallStr) return Mix(kTVMFFIStr, HashBytes(Content(value)));
    bool is_nan = value.type_index == kTVMFFIFloat && std::isnan(value.v_float64);
    return Mix(value.type_index, is_nan ? kNanBits : value.v_uint64);
  }

 private:
  // A container that left out a map entry hashes differently once that entry's key has a hash.
  struct ContainerHash {
    uint64_t hash;
    bool complete;
    size_t objects_known;
  };

  uint64_t HashObject(TVMFFIObject* object) {
    int32_t type_index = object->type_index;
    if (IsSequenceType(type_index) || IsMappingType(type_index)) {
      return IsUnique(object) ? HashContainer(object) : HashSharedContainer(object);
    }
    return IsLeafType(type_index) ? HashLeafOnce(ObjectValue(object)) : HashByKind(object);
  }

  TVM_FFI_NO_INLINE uint64_t HashLeafOnce(const TVMFFIAny& value) {
    if (!IsBulky(value) || IsUnique(value.v_obj)) return HashLeaf(value);
    if (leaves_.Find(value.v_obj) == nullptr) leaves_.Set(value.v_obj, HashLeaf(value));
    return *leaves_.Find(value.v_obj);
  }

  uint64_t HashLeaf(const TVMFFIAny& value) const {
    switch (value.type_index) {
      case kTVMFFIStr:
        return Mix(kTVMFFIStr, HashBytes(Content(value)));
      case kTVMFFIBytes:
        return HashByteString(Content(value));
      case kTVMFFIBigInt:
        return Mix(kTVMFFIBigInt, HashBytes(BigIntWords(value)));
      case kTVMFFIShape: {
        const TVMFFIShapeCell* shape = TVMFFIShapeGetCellPtr(value.v_obj);
        return MixExtents(Seed<kTVMFFIShape>(), shape->data, shape->size);
      }
      default:
        return HashTensor(*TVMFFITensorGetDLTensorPtr(value.v_obj));
    }
  }

  uint64_t HashTensor(const DLTensor& tensor) const {
    uint64_t hash = MixExtents(Seed<kTVMFFITensor>(), tensor.shape, tensor.ndim);
    hash = Mix(hash, AnyView(tensor.dtype).raw().v_uint64);
    return skip_tensor_content_ ? hash : Mix(hash, HashBytes(TensorContent(tensor, "hash")));
  }

  TVM_FFI_NO_INLINE uint64_t HashSharedContainer(TVMFFIObject* container) {
    if (IsSequenceType(container->type_index) && SeqCell(container).size == 0) {
      return HashContainer(container);
    }
    const ContainerHash* known = containers_.Find(container);
    if (known != nullptr && (known->complete || known->objects_known == objects_.size())) {
      left_out_ += !known->complete;
      return known->hash;
    }
    ObjectPtr<Object> kept = Share(container);
    size_t left_out = left_out_, objects_known = objects_.size();
    uint64_t hash = HashContainer(container);
    containers_.Set(container, {hash, left_out_ == left_out, objects_known});
    return hash;
  }

  uint64_t HashContainer(TVMFFIObject* container) {
    Trail::Step step(trail_, container);
    trail_.CheckSignals();
    if (IsMappingType(container->type_index)) return HashMapping(container);
    // A hook may resize a List, so the size is read again at each turn.
    const TVMFFISeqCell& elements = SeqCell(container);
    bool is_array = container->type_index == kTVMFFIArray;
    uint64_t hash = Mix(is_array ? Seed<kTVMFFIArray>() : Seed<kTVMFFIList>(), elements.size);
    for (int64_t i = 0; i < elements.size; ++i) hash = Mix(hash, Hash(Items(elements)[i]));
    return hash;
  }

  TVM_FFI_NO_INLINE uint64_t HashMapping(TVMFFIObject* mapping) {
    std::vector<std::pair<uint64_t, Any>> entries;
    for (auto& [key, value] : CopyEntries(mapping)) {
      if (std::optional<uint64_t> key_hash = HashOfKey(key.raw())) {
        entries.emplace_back(*key_hash, std::move(value));
      } else {
        ++left_out_;
      }
    }
    std::sort(entries.begin(), entries.end(), [](auto& a, auto& b) { return a.first < b.first; });

    bool is_map = mapping->type_index == kTVMFFIMap;
    uint64_t hash = Mix(is_map ? Seed<kTVMFFIMap>() : Seed<kTVMFFIDict>(), TableOf(mapping).size);
    for (auto entry = entries.begin(), next = entry; entry != entries.end(); entry = next) {
      next = std::find_if(entry, entries.end(), [&](auto& e) { return e.first != entry->first; });
      hash = Mix(hash, entry->first);
      // Values under one key hash have no defined order.
      if (next - entry == 1) hash = Mix(hash, Hash(entry->second.raw()));
    }
    return hash;
  }

  // Hashing an object here would number its variables in the mapping's own order.
  std::optional<uint64_t> HashOfKey(const TVMFFIAny& key) {
    if (!HoldsObject(key) || IsString(key) || IsBytes(key) || key.type_index == kTVMFFIBigInt) {
      return Hash(key);
    }
    const uint64_t* known = objects_.Find(key.v_obj);
    return known != nullptr ? std::optional(*known) : std::nullopt;
  }

  uint64_t HashByKind(TVMFFIObject* object) {
    bool shared = !IsUnique(object);
    if (const uint64_t* known = shared ? objects_.Find(object) : nullptr) return *known;
    const TVMFFITypeInfo& type = *TVMFFIGetTypeInfo(object->type_index);
    TVMFFISEqHashKind kind = RequireKind(type);

    Trail::Step step(trail_, object);
    trail_.CheckSignals();
    size_t left_out = left_out_;
    TVMFFIAny hook = hooks_[type.type_index].raw();
    TVMFFIDefRegionKind inside = ContentRegion(region_, kind);
    uint64_t hash = hook.type_index != kTVMFFINone ? HashByHook(hook, type, object, inside)
                                                   : HashFields(type, object, inside);
    if (kind == kTVMFFISEqHashKindDAGNode) hash = Mix(hash, dag_nodes_++);
    if (kind == kTVMFFISEqHashKindFreeVar) {
      hash = region_ != kTVMFFIDefRegionKindNone ? Mix(hash, bound_variables_++)
                                                 : reinterpret_cast<uintptr_t>(object);
    }
    // Any other object is nobody's key, and would give the same hash if it were met again.
    if (shared || HasIdentity(kind) || left_out_ != left_out) objects_.Set(object, hash);
    left_out_ = left_out;
    return hash;
  }

  uint64_t HashFields(const TVMFFITypeInfo& type, TVMFFIObject* object,
                      TVMFFIDefRegionKind inside) {
    RegionScope scope(region_, inside);
    uint64_t hash = type.type_key_hash;
    for (const TVMFFIFieldInfo& field : AllFields(type)) {
      if (!IsStructural(field)) continue;
      region_ = FieldRegion(inside, field);
      hash = Mix(hash, CanBorrow(type, field) ? Hash(BorrowField(object, field))
                                              : Hash(ReadField(object, field).raw()));
    }
    return hash;
  }

  TVM_FFI_NO_INLINE uint64_t HashByHook(TVMFFIAny hook, const TVMFFITypeInfo& type,
                                        TVMFFIObject* object, TVMFFIDefRegionKind inside) {
    RegionScope scope(region_, inside);
    trail_.PrepareForCallback();
    AnyView callback = callback_.Get(this, &Hasher::MixChild);
    auto seed = static_cast<int64_t>(type.type_key_hash);
    return LowBits(Cast<Function>(hook)(ViewOf(object), seed, callback));
  }

  int64_t MixChild(Any child, AnyView hash, int64_t region) {
    RegionScope scope(region_, HookRegion(region_, region));
    return Mix(LowBits(hash), Hash(child.raw()));
  }

  static Column Hooks() {
    static const Column hooks("__s_hash__");
    return hooks;
  }

  Column hooks_ = Hooks();
  TVMFFIDefRegionKind region_;
  bool skip_tensor_content_;
  uint64_t dag_nodes_ = 0;
  uint64_t bound_variables_ = 0;
  size_t left_out_ = 0;
  Trail trail_{"while hashing structurally"};
  ObjectTable<uint64_t> objects_, leaves_;
  ObjectTable<ContainerHash> containers_;
  HookCallback<Hasher, OutsideWalk::kRaises> callback_;
};

}  // namespace
}  // namespace runtime

uint64_t StructuralHash::Hash(const Any& value, bool map_free_vars, bool skip_tensor_content) {
  return runtime::Hasher(map_free_vars, skip_tensor_content).Hash(value.raw());
}

TVM_FFI_STATIC_INIT_BLOCK() {
  using reflection::arg;
  reflection::GlobalDef().def(
      "ffi.StructuralHash",
      [](const Any& value, bool map_free_vars, bool skip_tensor_content) {
        return static_cast<int64_t>(
            StructuralHash::Hash(value, map_free_vars, skip_tensor_content));
      },
      "Return the 64 bits of a value's structural hash, as a signed number.", arg("value"),
      arg("map_free_vars") = false, arg("skip_tensor_content") = false, reflection::keep_gil());
}

}  // namespace tvm::ffi
