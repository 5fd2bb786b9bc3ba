// The storage of Array and List, which prebuilt clients also read, change and free.
//
// Releasing a value can run any code, so each operation leaves the sequence whole before it does.
#ifndef TVM_FFI_IMPL_SEQUENCE_H_
#define TVM_FFI_IMPL_SEQUENCE_H_

#include <tvm/ffi/base/error.h>

#include <cstring>

namespace tvm::ffi::impl {

inline TVMFFISeqCell& SeqCell(const TVMFFIObject* sequence) noexcept {
  return *reinterpret_cast<TVMFFISeqCell*>(const_cast<TVMFFIObject*>(sequence) + 1);
}

inline TVMFFIAny* Items(const TVMFFISeqCell& cell) noexcept {
  return static_cast<TVMFFIAny*>(cell.data);
}

inline bool IsSequence(const TVMFFIAny& value) noexcept {
  return value.type_index == kTVMFFIArray || value.type_index == kTVMFFIList;
}

[[noreturn]] TVM_FFI_OUTLINE void ThrowBadIndex(int64_t index, int64_t size) {
  Throw("IndexError", {"Index ", Decimal(index), " out of bounds ", Decimal(size)});
}

inline TVMFFIAny& ItemAt(const TVMFFISeqCell& cell, int64_t index) {
  if (index < 0 || index >= cell.size) ThrowBadIndex(index, cell.size);
  return Items(cell)[index];
}

TVM_FFI_LOCAL inline void DestroySequence(void* handle, int flags) {
  if (flags & kTVMFFIObjectDeleterFlagBitMaskStrong) {
    TVMFFISeqCell cell = SeqCell(static_cast<TVMFFIObject*>(handle));
    for (int64_t i = 0; i < cell.size; ++i) Release(Items(cell)[i]);
    if (cell.data_deleter != nullptr) cell.data_deleter(cell.data);
  }
  FreeObject(handle, flags);
}

// Clients grow a List with operator new and keep this deleter, so it must be the matching one.
TVM_FFI_LOCAL inline void FreeListBuffer(void* buffer) { ::operator delete(buffer); }

inline void ReserveList(TVMFFISeqCell& cell, int64_t capacity) {
  if (capacity <= cell.capacity) return;
  void* buffer = ::operator new(SizeWithItems(0, capacity, sizeof(TVMFFIAny)));
  if (cell.size != 0) std::memcpy(buffer, cell.data, cell.size * sizeof(TVMFFIAny));
  if (cell.data_deleter != nullptr) cell.data_deleter(cell.data);
  cell = {buffer, cell.size, capacity, &FreeListBuffer};
}

// An empty Array or List that the caller owns.
inline TVMFFIObject* NewSequence(int32_t type_index, int64_t capacity) {
  constexpr size_t kFixed = sizeof(TVMFFIObject) + sizeof(TVMFFISeqCell);
  bool list = type_index == kTVMFFIList;
  Allocation pending{Allocate(SizeWithItems(kFixed, list ? 0 : capacity, sizeof(TVMFFIAny)))};
  auto* sequence = static_cast<TVMFFIObject*>(pending.memory);
  InitHeader(sequence, type_index, &FlatDeleter<&DestroySequence>);
  if (list) {
    SeqCell(sequence) = {nullptr, 0, 0, &FreeListBuffer};
    ReserveList(SeqCell(sequence), capacity);
  } else {
    SeqCell(sequence) = {static_cast<char*>(pending.memory) + kFixed, 0, capacity, nullptr};
  }
  pending.memory = nullptr;
  return sequence;
}

inline TVMFFIObject* NewArray(int64_t capacity) { return NewSequence(kTVMFFIArray, capacity); }

inline TVMFFIObject* NewList(int64_t capacity) { return NewSequence(kTVMFFIList, capacity); }

// There must be room.
inline void PushOwned(TVMFFISeqCell& cell, TVMFFIAny owned) noexcept {
  Items(cell)[cell.size++] = owned;
}

// A new sequence with the same items, and room for `capacity` or more.
inline TVMFFIObject* CopySequence(int32_t type_index, const TVMFFISeqCell& source,
                                  int64_t capacity) {
  TVMFFIObject* copy = NewSequence(type_index, capacity > source.size ? capacity : source.size);
  for (int64_t i = 0; i < source.size; ++i) {
    Retain(Items(source)[i]);
    PushOwned(SeqCell(copy), Items(source)[i]);
  }
  return copy;
}

// The capacity to have when `extra` more items are about to be added.
inline int64_t GrownCapacity(const TVMFFISeqCell& cell, int64_t extra) noexcept {
  int64_t needed = cell.size + extra, doubled = cell.capacity < 2 ? 4 : cell.capacity * 2;
  return needed <= cell.capacity ? cell.capacity : needed > doubled ? needed : doubled;
}

// Makes `sequence` safe to change, with room for `extra` more items. A List stays the same
// object. An Array is replaced if it is shared or full.
TVM_FFI_NO_INLINE inline void MakeWritable(ObjectPtr<Object>& sequence, int32_t type_index,
                                           int64_t extra) {
  if (sequence == nullptr) sequence = Adopt(NewSequence(type_index, extra));
  TVMFFISeqCell& cell = SeqCell(Header(sequence.get()));
  int64_t capacity = GrownCapacity(cell, extra);
  if (type_index == kTVMFFIList) return ReserveList(cell, capacity);
  if (!sequence.unique()) {
    sequence = Adopt(CopySequence(type_index, cell, capacity));
  } else if (capacity != cell.capacity) {
    TVMFFIObject* larger = NewArray(capacity);
    if (cell.size != 0) std::memcpy(SeqCell(larger).data, cell.data, cell.size * sizeof(TVMFFIAny));
    SeqCell(larger).size = std::exchange(cell.size, 0);
    sequence = Adopt(larger);
  }
}

// Inserts `count` Nones before `at`, for which there must be room, and returns the first.
inline TVMFFIAny* OpenGap(TVMFFISeqCell& cell, int64_t at, int64_t count) {
  if (at < 0 || at > cell.size) ThrowBadIndex(at, cell.size);
  TVMFFIAny* gap = Items(cell) + at;
  if (count == 0) return gap;
  std::memmove(gap + count, gap, (cell.size - at) * sizeof(TVMFFIAny));
  std::memset(static_cast<void*>(gap), 0, count * sizeof(TVMFFIAny));
  cell.size += count;
  return gap;
}

// Replaces the items from `first` up to `last` by retained copies of `count` others, for which
// there must be room. `source` must not point into this sequence.
inline void Splice(TVMFFISeqCell& cell, int64_t first, int64_t last,
                   const TVMFFIAny* source = nullptr, int64_t count = 0) {
  if (first < 0 || first > last) ThrowBadIndex(first, cell.size);
  if (last > cell.size) ThrowBadIndex(last, cell.size);
  if (first == last && count == 0) return;
  int64_t removed = last - first;
  TVMFFIAny few[4];
  Allocation many{removed > 4 ? Allocate(removed * sizeof(TVMFFIAny)) : nullptr};
  auto* old = many.memory != nullptr ? static_cast<TVMFFIAny*>(many.memory) : few;
  TVMFFIAny* items = Items(cell);
  std::memcpy(old, items + first, removed * sizeof(TVMFFIAny));
  std::memmove(items + first + count, items + last, (cell.size - last) * sizeof(TVMFFIAny));
  for (int64_t i = 0; i < count; ++i) Retain(items[first + i] = source[i]);
  cell.size += count - removed;
  for (int64_t i = 0; i < removed; ++i) Release(old[i]);
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_SEQUENCE_H_
