// Creates, searches and changes a Map or Dict, in either layout.
//
// Key hooks and releases can run any code. So values are released only once the table is whole
// again, and a hook that changes the table under a search causes a RuntimeError.
#ifndef TVM_FFI_IMPL_TABLE_H_
#define TVM_FFI_IMPL_TABLE_H_

#include <tvm/ffi/any.h>
#include <tvm/ffi/impl/dense_table.h>

namespace tvm::ffi::impl {

// Releases the entries and the storage of a table that nothing else can reach.
inline void ReleaseEntries(const Table& table) {
  for (uint64_t at = table.begin(); at != kNoPosition; at = table.next(at)) {
    Release(table.at(at).key);
    Release(table.at(at).value);
  }
  if (table.data_deleter != nullptr) table.data_deleter(table.data);
}

TVM_FFI_LOCAL inline void DestroyMapping(void* handle, int flags) {
  if (flags & kTVMFFIObjectDeleterFlagBitMaskStrong) {
    ReleaseEntries(TableOf(static_cast<TVMFFIObject*>(handle)));
  }
  FreeObject(handle, flags);
}

// Small entries start where the dense fields would be, and leave enough room for those.
inline TVMFFIObject* AllocateMapping(int32_t type_index, bool small) {
  constexpr size_t kEntries = sizeof(TVMFFIObject) + offsetof(Table, shift);
  void* memory = Allocate(small ? kEntries + kSmallCapacity * sizeof(TableEntry)
                                : sizeof(TVMFFIObject) + sizeof(Table));
  auto* mapping = static_cast<TVMFFIObject*>(memory);
  InitHeader(mapping, type_index, &FlatDeleter<&DestroyMapping>);
  TableOf(mapping) = {};
  if (small) {
    TableOf(mapping).data = static_cast<char*>(memory) + kEntries;
    TableOf(mapping).slots = kSmallBit | kSmallCapacity;
  }
  return mapping;
}

// An empty Map or Dict that the caller owns, and that can take `count` keys as it is.
TVM_FFI_NO_INLINE inline TVMFFIObject* NewMapping(int32_t type_index, uint64_t count) {
  ObjectPtr<Object> mapping = Adopt(AllocateMapping(type_index, count <= kSmallCapacity));
  if (count > kSmallCapacity) TableOf(Header(mapping.get())) = dense::New(count);
  return Detach(std::move(mapping));
}

// A new Map or Dict with the same entries, each at the same position.
TVM_FFI_NO_INLINE inline TVMFFIObject* CopyMapping(int32_t type_index, const Table& source) {
  ObjectPtr<Object> copy = Adopt(AllocateMapping(type_index, source.small() || source.size == 0));
  Table& table = TableOf(Header(copy.get()));
  if (table.small()) {
    for (; table.size < source.size; ++table.size) table.at(table.size) = source.at(table.size);
  } else {
    size_t bytes = dense::BlockCount(source.slots) * sizeof(DenseBlock);
    void* storage = std::memcpy(Allocate(bytes), source.data, bytes);
    table = source;
    table.data = storage;
    table.data_deleter = &dense::FreeStorage;
  }
  for (uint64_t at = table.begin(); at != kNoPosition; at = table.next(at)) {
    Retain(table.at(at).key);
    Retain(table.at(at).value);
  }
  return Detach(std::move(copy));
}

// Remembers enough of a table to notice that positions in it have gone stale.
class TableWatch {
 public:
  explicit TableWatch(const Table& table) noexcept
      : table_(table), data_(table.data), size_(table.size), slots_(table.slots) {}

  bool intact(uint64_t position) const noexcept {
    return table_.data == data_ && table_.size == size_ && table_.slots == slots_ &&
           table_.occupied(position);
  }
  void Check(uint64_t position) const {
    if (!intact(position)) Throw("RuntimeError", {"The mapping changed while it was being read"});
  }

 private:
  const Table& table_;
  void* data_;
  uint64_t size_, slots_;
};

// `hash` is read only if the table is dense.
inline uint64_t FindHashed(const Table& table, const TVMFFIAny& key, uint64_t hash) {
  if (table.size == 0) return kNoPosition;
  bool small = table.small();
  uint64_t at = small ? 0 : table.home(hash);
  if (!small && table.tag(at) >= kFollowerBit) return kNoPosition;
  for (TableWatch watch(table);; at = small ? at + 1 : table.jump(at, table.code(at))) {
    bool equal = KeyEqual(table.at(at).key, key);
    if (key.type_index > kTVMFFIBytes) watch.Check(at);
    if (equal) return at;
    if (small ? at + 1 == table.size : table.code(at) == 0) return kNoPosition;
  }
}

// The position of `key`, or kNoPosition. A string key must be of index 11 or 65, not borrowed.
TVM_FFI_NO_INLINE TVM_FFI_LOCAL inline uint64_t Find(const Table& table, const TVMFFIAny& key) {
  return FindHashed(table, key, table.small() ? 0 : KeyHash(key));
}

// Moves all entries to dense storage for `count` of them. If a hook throws, nothing has changed.
TVM_FFI_NO_INLINE inline void Rehash(Table& table, uint64_t count) {
  TableWatch watch(table);
  Allocation scratch{Allocate(SizeWithItems(8, table.size, sizeof(uint64_t)))};
  auto* hashes = static_cast<uint64_t*>(scratch.memory);
  uint64_t hashed = 0;
  for (uint64_t at = table.begin(); hashed < table.size; at = table.next(at)) {
    watch.Check(at);
    hashes[hashed++] = KeyHash(table.at(at).key);
    watch.Check(at);
  }
  for (;; count *= 2) {
    Table grown = dense::New(count);
    uint64_t at = table.begin();
    while (at != kNoPosition && dense::Insert(grown, hashes[grown.size], table.at(at))) {
      at = table.next(at);
    }
    if (at == kNoPosition) {
      if (table.data_deleter != nullptr) table.data_deleter(table.data);
      table = grown;
      return;
    }
    grown.data_deleter(grown.data);
  }
}

// Gives a small Dict that a client made with fewer entries the full small capacity.
inline void WidenSmall(Table& table) {
  void* storage = Allocate(kSmallCapacity * sizeof(TableEntry));
  std::memcpy(storage, table.data, table.size * sizeof(TableEntry));
  if (table.data_deleter != nullptr) table.data_deleter(table.data);
  table.data = storage;
  table.slots = kSmallBit | kSmallCapacity;
  table.data_deleter = &dense::FreeStorage;
}

// What a store does to the order when the key is already there.
enum class Existing {
  kStays,      // as in Python's dict
  kMayGoLast,  // as in clients' inline code: it goes last unless there are under four entries
};

// Stores in place, so the table must be a Dict's, or a Map's after MakeMapWritable or NewMapping.
TVM_FFI_NO_INLINE TVM_FFI_LOCAL inline void Store(Table& table, Any key, Any value,
                                                  Existing existing = Existing::kStays) {
  if (existing == Existing::kMayGoLast && table.small() && table.size == kSmallCapacity) {
    Rehash(table, kSmallCapacity);
  }
  bool fits_small = table.small() && table.size < kSmallCapacity;
  uint64_t hash = fits_small ? 0 : KeyHash(key.raw());
  if (uint64_t at = FindHashed(table, key.raw(), hash); at != kNoPosition) {
    std::swap(table.at(at).value, *value.slot());
    if (existing == Existing::kMayGoLast && !table.small()) dense::MoveToEnd(table, at);
    return;
  }
  if (table.small() && table.size < kSmallCapacity) {
    if (table.size == table.capacity()) WidenSmall(table);
    table.at(table.size++) = {key.Detach(), value.Detach()};
    return;
  }
  if (table.small() || table.size >= table.slots - table.slots / 4) {
    Rehash(table, table.size < kSmallCapacity ? kSmallCapacity : table.size);
  }
  while (!dense::Insert(table, hash, {key.raw(), value.raw()})) Rehash(table, table.slots);
  key.Detach();
  value.Detach();
}

// Makes `map` a Map that is safe to change. A client's deleter would not notice that its small Map
// had turned dense, so one that a store could outgrow is replaced, like a shared one.
TVM_FFI_NO_INLINE inline Table& MakeMapWritable(ObjectPtr<Object>& map) {
  if (map == nullptr) map = Adopt(NewMapping(kTVMFFIMap, 0));
  const Table& table = TableOf(Header(map.get()));
  if (!map.unique() || (table.small() && table.size == table.capacity())) {
    map = Adopt(CopyMapping(kTVMFFIMap, table));
  }
  return TableOf(Header(map.get()));
}

// Takes the entry at `position` out. The caller owns its key and value.
TVM_FFI_NO_INLINE inline TableEntry Extract(Table& table, uint64_t position) noexcept {
  TableEntry entry = table.at(position);
  if (table.small()) {
    for (--table.size; position < table.size; ++position)
      table.at(position) = table.at(position + 1);
  } else {
    dense::Remove(table, position);
  }
  return entry;
}

inline void EraseAt(Table& table, uint64_t position) {
  TableEntry entry = Extract(table, position);
  Release(entry.key);
  Release(entry.value);
}

// Returns whether the key was there.
inline bool Erase(Table& table, const TVMFFIAny& key) {
  uint64_t position = Find(table, key);
  if (position != kNoPosition) EraseAt(table, position);
  return position != kNoPosition;
}

// A dense table stays dense, since a client's deleter for it knows no other layout.
TVM_FFI_NO_INLINE inline void Clear(Table& table) {
  if (!table.small()) return ReleaseEntries(std::exchange(table, dense::New(0)));
  TableEntry entries[kSmallCapacity];
  Table old{entries, 0, table.slots, nullptr, 0, 0, 0};
  for (; old.size < table.size; ++old.size) entries[old.size] = table.at(old.size);
  table.size = 0;
  ReleaseEntries(old);
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_TABLE_H_
