// The chains and the order list of a dense table. Nothing here hashes, compares or counts.
#ifndef TVM_FFI_IMPL_DENSE_TABLE_H_
#define TVM_FFI_IMPL_DENSE_TABLE_H_

#include <tvm/ffi/impl/lifetime.h>
#include <tvm/ffi/impl/table_layout.h>

#include <cstring>

namespace tvm::ffi::impl::dense {

TVM_FFI_LOCAL inline void FreeStorage(void* storage) { std::free(storage); }

inline uint64_t BlockCount(uint64_t slots) noexcept { return (slots + 15) / 16; }

// An empty table with room for `count` entries at no more than half load.
inline Table New(uint64_t count) {
  SizeWithItems(0, count, 4 * sizeof(DenseEntry));
  uint32_t bits = 3;
  while (uint64_t{1} << bits < 2 * count) ++bits;
  uint64_t slots = uint64_t{1} << bits;
  Table table{Allocate(BlockCount(slots) * sizeof(DenseBlock)),
              0,
              slots,
              &FreeStorage,
              64 - bits,
              kNoPosition,
              kNoPosition};
  for (uint64_t slot = 0; slot < slots; slot += 16)
    std::memset(table.block(slot).tags, kFreeTag, 16);
  return table;
}

inline uint64_t& LinkFromBefore(Table& table, const DenseEntry& entry) noexcept {
  return entry.prev == kNoPosition ? table.first : table.dense(entry.prev).next;
}

inline uint64_t& LinkFromAfter(Table& table, const DenseEntry& entry) noexcept {
  return entry.next == kNoPosition ? table.last : table.dense(entry.next).prev;
}

// Puts `entry` in `slot`, at the place in the order that its own links name.
inline void Place(Table& table, uint64_t slot, DenseEntry entry) noexcept {
  table.dense(slot) = entry;
  LinkFromBefore(table, entry) = slot;
  LinkFromAfter(table, entry) = slot;
}

inline void Unlink(Table& table, uint64_t slot) noexcept {
  const DenseEntry& entry = table.dense(slot);
  LinkFromBefore(table, entry) = entry.next;
  LinkFromAfter(table, entry) = entry.prev;
}

inline void SetCode(Table& table, uint64_t slot, uint8_t code) noexcept {
  table.tag(slot) = (table.tag(slot) & kFollowerBit) | code;
}

// Found by jumping backwards, which spares hashing the key to find where its chain starts.
inline uint64_t Predecessor(const Table& table, uint64_t follower) noexcept {
  for (uint8_t code = 1;; ++code) {
    uint64_t slot = (follower - JumpDistance(code)) & (table.slots - 1);
    if (table.code(slot) == code) return slot;
  }
}

inline uint64_t ChainEnd(const Table& table, uint64_t slot) noexcept {
  while (table.code(slot) != 0) slot = table.jump(slot, table.code(slot));
  return slot;
}

// Claims a free slot as the new end of the chain that now ends at `end`.
inline uint64_t Extend(Table& table, uint64_t end) noexcept {
  for (uint8_t code = 1; code <= kLastCode; ++code) {
    uint64_t slot = table.jump(end, code);
    if (table.tag(slot) != kFreeTag) continue;
    SetCode(table, end, code);
    table.tag(slot) = kFollowerBit;
    return slot;
  }
  return kNoPosition;
}

// Moves a follower and the rest of its chain elsewhere. After a failure only the order list holds.
inline bool Evict(Table& table, uint64_t follower) noexcept {
  uint64_t end = Predecessor(table, follower);
  for (uint64_t slot = follower;;) {
    uint8_t code = table.code(slot);
    end = Extend(table, end);
    if (end == kNoPosition) return false;
    Place(table, end, table.dense(slot));
    table.tag(slot) = slot == follower ? kReservedTag : kFreeTag;
    if (code == 0) return true;
    slot = table.jump(slot, code);
  }
}

// Appends an entry whose key is absent. On failure the table must be rebuilt larger.
inline bool Insert(Table& table, uint64_t hash, const TableEntry& entry) noexcept {
  uint64_t slot = table.home(hash);
  if (table.tag(slot) < kFollowerBit) {
    slot = Extend(table, ChainEnd(table, slot));
    if (slot == kNoPosition) return false;
  } else {
    if (table.tag(slot) != kFreeTag && !Evict(table, slot)) return false;
    table.tag(slot) = 0;
  }
  Place(table, slot, {entry, table.last, kNoPosition});
  ++table.size;
  return true;
}

// The chain's last member fills the hole.
inline void Remove(Table& table, uint64_t slot) noexcept {
  Unlink(table, slot);
  uint64_t end = ChainEnd(table, slot);
  if (end != slot) Place(table, slot, table.dense(end));
  if (table.tag(end) >= kFollowerBit) SetCode(table, Predecessor(table, end), 0);
  table.tag(end) = kFreeTag;
  --table.size;
}

inline void MoveToEnd(Table& table, uint64_t slot) noexcept {
  Unlink(table, slot);
  Place(table, slot, {table.dense(slot), table.last, kNoPosition});
}

}  // namespace tvm::ffi::impl::dense

#endif  // TVM_FFI_IMPL_DENSE_TABLE_H_
