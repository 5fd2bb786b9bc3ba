// The two layouts of Map and Dict, which prebuilt clients also read, change and free.
//
// A small table is a list of up to four entries. A dense one is a hash table whose collision chains
// are linked by jump codes, and whose entries also form a list in insertion order.
#ifndef TVM_FFI_IMPL_TABLE_LAYOUT_H_
#define TVM_FFI_IMPL_TABLE_LAYOUT_H_

#include <tvm/ffi/impl/value.h>

namespace tvm::ffi::impl {

struct TableEntry {
  TVMFFIAny key, value;
};

struct DenseEntry : TableEntry {
  uint64_t prev, next;
};

struct DenseBlock {
  uint8_t tags[16];
  DenseEntry entries[16];
};

// A position is the index of a small table's entry, or a dense table's slot.
inline constexpr uint64_t kNoPosition = ~uint64_t{0};
inline constexpr uint64_t kSmallBit = uint64_t{1} << 63;
inline constexpr uint64_t kSmallCapacity = 4;

// A tag is kFreeTag, or the jump code to the next slot of the chain, plus kFollowerBit unless the
// entry starts that chain. Code 0 ends a chain.
inline constexpr uint8_t kFreeTag = 255, kReservedTag = 254, kFollowerBit = 128, kLastCode = 125;

TVM_FFI_LOCAL inline uint64_t JumpDistance(uint8_t code) noexcept {
  static constexpr uint64_t kFar[] = {8515,
                                      19110,
                                      42778,
                                      96141,
                                      216153,
                                      486591,
                                      1092981,
                                      2458653,
                                      5532801,
                                      12442566,
                                      27993903,
                                      62983476,
                                      141717030,
                                      318844378,
                                      717352503,
                                      1614057336,
                                      3631522476,
                                      8170957530,
                                      18384510628,
                                      41364789378,
                                      93070452520,
                                      209408356380,
                                      471168559170,
                                      1060128894105,
                                      2385289465695,
                                      5366898840628,
                                      12075518705635,
                                      27169915244790,
                                      61132312065111,
                                      137547689707000,
                                      309482283181501,
                                      696335127828753,
                                      1566753995631385,
                                      3525196511162271,
                                      7931691992677701,
                                      17846306936293605,
                                      40154190677507445,
                                      90346928918121501,
                                      203280589587557251,
                                      457381325854679626,
                                      1029107982097042876,
                                      2315492959180353330,
                                      5209859154120846435};
  if (code < 16) return code;
  return code < 83 ? (code - 10) * (code - 9) / 2 : kFar[code - 83];
}

// What follows the header of a Map or Dict.
struct Table {
  void* data;
  uint64_t size;
  uint64_t slots;  // the capacity, plus kSmallBit in the small layout
  void (*data_deleter)(void*);
  // In the small layout these bytes are absent, or belong to the entries.
  uint32_t shift;
  uint64_t first, last;

  bool small() const noexcept { return (slots & kSmallBit) != 0; }
  uint64_t capacity() const noexcept { return slots & ~kSmallBit; }

  TableEntry& at(uint64_t position) const noexcept {
    return small() ? static_cast<TableEntry*>(data)[position] : dense(position);
  }
  // Whether a position, which may be stale, names a live entry.
  bool occupied(uint64_t position) const noexcept {
    return small() ? position < size : position < slots && tag(position) < kReservedTag;
  }

  // Iteration in insertion order. Each gives kNoPosition past the end.
  uint64_t begin() const noexcept { return size == 0 ? kNoPosition : small() ? 0 : first; }
  uint64_t back() const noexcept { return size == 0 ? kNoPosition : small() ? size - 1 : last; }
  uint64_t next(uint64_t position) const noexcept {
    return !small() ? dense(position).next : position + 1 < size ? position + 1 : kNoPosition;
  }
  uint64_t prev(uint64_t position) const noexcept {
    return small() ? position - 1 : dense(position).prev;
  }

  // The dense layout alone.
  DenseBlock& block(uint64_t slot) const noexcept {
    return static_cast<DenseBlock*>(data)[slot / 16];
  }
  uint8_t& tag(uint64_t slot) const noexcept { return block(slot).tags[slot % 16]; }
  DenseEntry& dense(uint64_t slot) const noexcept { return block(slot).entries[slot % 16]; }
  uint8_t code(uint64_t slot) const noexcept { return tag(slot) % kFollowerBit; }
  uint64_t home(uint64_t hash) const noexcept { return hash * 11400714819323198485u >> shift; }
  uint64_t jump(uint64_t slot, uint8_t by) const noexcept {
    return (slot + JumpDistance(by)) & (slots - 1);
  }
};

inline Table& TableOf(const TVMFFIObject* mapping) noexcept {
  return *reinterpret_cast<Table*>(const_cast<TVMFFIObject*>(mapping) + 1);
}

inline bool IsMapping(const TVMFFIAny& value) noexcept {
  return value.type_index == kTVMFFIMap || value.type_index == kTVMFFIDict;
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_TABLE_LAYOUT_H_
