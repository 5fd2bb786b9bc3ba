#include "core/type_table.h"

#include <cstdio>
#include <cstdlib>
#include <unordered_map>

#include "core/load_scope.h"
#include "core/onlookers.h"
#include "core/signals.h"
#include "core/type_key_hash.h"
#include "platform/export.h"
#include "platform/locks.h"

namespace tvm::ffi::runtime {
namespace {

constexpr int32_t kRoot = -1, kLookUpOnly = -2;
constexpr int32_t kMostIndices = 1 << 24;

using Key = StaticTypeKey;

// From index 0.
constexpr const char* kInlineKeys[] = {Key::kTVMFFINone,
                                       Key::kTVMFFIInt,
                                       Key::kTVMFFIBool,
                                       Key::kTVMFFIFloat,
                                       Key::kTVMFFIOpaquePtr,
                                       Key::kTVMFFIDataType,
                                       Key::kTVMFFIDevice,
                                       Key::kTVMFFIDLTensorPtr,
                                       Key::kTVMFFIRawStr,
                                       Key::kTVMFFIByteArrayPtr,
                                       Key::kTVMFFIObjectRValueRef,
                                       Key::kTVMFFISmallStr,
                                       Key::kTVMFFISmallBytes,
                                       Key::kTVMFFIUnchanged};

// From the index after Object's.
constexpr const char* kObjectKeys[] = {Key::kTVMFFIStr,
                                       Key::kTVMFFIBytes,
                                       Key::kTVMFFIError,
                                       Key::kTVMFFIFunction,
                                       Key::kTVMFFIShape,
                                       Key::kTVMFFITensor,
                                       Key::kTVMFFIArray,
                                       Key::kTVMFFIMap,
                                       Key::kTVMFFIModule,
                                       Key::kTVMFFIOpaquePyObject,
                                       Key::kTVMFFIList,
                                       Key::kTVMFFIDict,
                                       Key::kTVMFFIVisitInterrupt,
                                       Key::kTVMFFIBigInt};

class TypeTable {
 public:
  TypeTable() {
    int32_t index = kTVMFFINone;
    for (const char* key : kInlineKeys) Add(key, index++, nullptr, 0, true);
    index = kTVMFFIObject;
    TypeEntry& root = Add(Key::kTVMFFIObject, index++, nullptr, 0, true);
    root.metadata_storage.total_size = sizeof(TVMFFIObject);
    root.metadata = &root.metadata_storage;
    for (const char* key : kObjectKeys) Add(key, index++, &root, 0, true);
  }

  TypeEntry* Find(int32_t index) const {
    if (index < 0 || index >= __atomic_load_n(&size_, __ATOMIC_ACQUIRE)) return nullptr;
    return __atomic_load_n(__atomic_load_n(&by_index_, __ATOMIC_ACQUIRE) + index, __ATOMIC_ACQUIRE);
  }

  // The rest need the lock.
  TypeEntry* Find(std::string_view key) const {
    auto found = by_key_.find(key);
    return found == by_key_.end() ? nullptr : found->second;
  }

  int32_t size() const { return size_; }

  // Always gives an index, since the caller has no way to fail; `problem` says if it is a
  // makeshift.
  int32_t Register(std::string_view key, int32_t index, int32_t child_slots, bool may_overflow,
                   int32_t parent_index, const char*& problem) {
    TypeEntry* parent = Find(parent_index);
    if (parent == nullptr && parent_index != kRoot) problem = "its parent is not registered";
    if (child_slots < 0 || child_slots >= kMostIndices - next_free_) {
      problem = "it reserves too many indices";
      child_slots = 0;
    }
    if (index >= 0 && (index >= kMostIndices || Find(index) != nullptr)) {
      problem = "its fixed index is taken or too large";
      index = -1;
    }
    if (index < 0 && parent != nullptr) {
      if (parent->next_reserved + child_slots < parent->reserved_end) {
        index = std::exchange(parent->next_reserved, parent->next_reserved + child_slots + 1);
      } else if (!parent->may_overflow) {
        problem = "its parent has no index left for it";
      }
    }
    if (index < 0) index = next_free_;
    next_free_ = std::max(next_free_, index + child_slots + 1);
    return Add(key, index, parent, child_slots, may_overflow).type_index;
  }

 private:
  TypeEntry& Add(std::string_view key, int32_t index, const TypeEntry* parent, int32_t child_slots,
                 bool may_overflow) {
    auto* type = new TypeEntry();
    if (parent != nullptr) {
      type->ancestors = parent->ancestors;
      type->ancestors.push_back(parent);
    }
    type->type_index = index;
    type->type_depth = static_cast<int32_t>(type->ancestors.size());
    type->type_key = type->Keep(impl::Span(key));
    type->type_ancestors = type->ancestors.data();
    type->type_key_hash = HashTypeKey(key);
    type->next_reserved = index + 1;
    type->reserved_end = index + 1 + child_slots;
    type->may_overflow = may_overflow && (parent == nullptr || parent->may_overflow);

    by_key_.emplace(impl::View(type->type_key), type);
    TypeEntry** entries = storage_.Reserve(index + 1);
    __atomic_store_n(entries + index, type, __ATOMIC_RELEASE);
    Publish(by_index_, size_, entries, std::max(size_, index + 1));
    return *type;
  }

  PublishedArray<TypeEntry*> storage_;
  TypeEntry* const* by_index_ = nullptr;
  int32_t size_ = 0;
  int32_t next_free_ = kTVMFFIDynObjectBegin;
  std::unordered_map<std::string_view, TypeEntry*> by_key_;
};

}  // namespace

TypeEntry* FindType(int32_t index) { return Immortal<TypeTable>().Find(index); }

TypeEntry& RequireType(int32_t index) {
  if (TypeEntry* type = FindType(index)) return *type;
  impl::Throw("ValueError", {"No type has the index ", impl::Decimal(index)});
}

const TVMFFITypeInfo* RequireObjectType(int32_t index) {
  const TVMFFITypeInfo* type = &RequireType(index);
  if (!impl::Derives(index, kTVMFFIObject)) {
    impl::Throw("TypeError", {"`", impl::View(type->type_key), "` is not an object type"});
  }
  return type;
}

int32_t FindTypeIndex(std::string_view key) {
  auto lock = Acquire(Mutex::kTypes);
  const TypeEntry* known = Immortal<TypeTable>().Find(key);
  return known != nullptr ? known->type_index : kLookUpOnly;
}

int32_t AddChildType(std::string_view key, int32_t parent_index) {
  const TypeEntry& parent = RequireType(parent_index);
  TypeTable& table = Immortal<TypeTable>();
  auto lock = Acquire(Mutex::kTypes);
  if (const TypeEntry* known = table.Find(key)) return known->type_index;
  const char* problem = nullptr;
  if (parent.may_overflow || parent.next_reserved < parent.reserved_end) {
    return table.Register(key, -1, 0, true, parent_index, problem);
  }
  lock.unlock();
  impl::Throw("TypeError", {"`", impl::View(parent.type_key), "` allows no further subclass"});
}

std::vector<const TVMFFITypeInfo*> AllTypes() {
  auto lock = Acquire(Mutex::kTypes);
  std::vector<const TVMFFITypeInfo*> types;
  for (int32_t index = 0; index < Immortal<TypeTable>().size(); ++index) {
    if (const TypeEntry* type = FindType(index)) types.push_back(type);
  }
  return types;
}

TVM_FFI_C_EXPORT int32_t TVMFFITypeGetOrAllocIndex(const TVMFFIByteArray* key, int32_t fixed_index,
                                                   int32_t, int32_t child_slots,
                                                   int32_t may_overflow, int32_t parent) {
  TypeTable& table = Immortal<TypeTable>();
  auto lock = Acquire(Mutex::kTypes);
  if (const TypeEntry* known = table.Find(impl::View(*key))) {
    if (known->is_searched && (parent != kLookUpOnly || !IsInHost())) LookOnForGood();
    return known->type_index;
  }
  if (parent == kLookUpOnly) return kLookUpOnly;
  const char* problem = nullptr;
  int32_t index =
      table.Register(impl::View(*key), fixed_index, child_slots, may_overflow, parent, problem);
  lock.unlock();

  if (problem != nullptr) {
    Error error = impl::MakeError("RuntimeError",
                                  {"Cannot register type `", impl::View(*key), "`: ", problem});
    if (!DeferToLoader(error)) {
      std::fputs(error.FullMessage().c_str(), stderr);
      std::abort();
    }
  }
  return index;
}

TVM_FFI_C_EXPORT int TVMFFITypeKeyToIndex(const TVMFFIByteArray* key, int32_t* out) {
  TVM_FFI_SAFE_CALL_BEGIN();
  *out = FindTypeIndex(impl::View(*key));
  if (*out == kLookUpOnly)
    impl::Throw("InternalError", {"Cannot find type `", impl::View(*key), "`"});
  if (FindType(*out)->is_searched) LookOnForGood();
  TVM_FFI_SAFE_CALL_END();
}

TVM_FFI_C_EXPORT const TVMFFITypeInfo* TVMFFIGetTypeInfo(int32_t type_index) {
  static constexpr TVMFFITypeInfo kUnknown{kLookUpOnly, 0, {"<unknown>", 9}, nullptr, 0,
                                           0,           0, nullptr,          nullptr, nullptr};
  const TypeEntry* type = FindType(type_index);
  if (type == nullptr) return &kUnknown;
  if (type->is_searched.load(std::memory_order_relaxed)) LookOn();
  return type;
}

}  // namespace tvm::ffi::runtime
