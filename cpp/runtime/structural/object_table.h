// A hash table keyed by the identity of objects.
#ifndef TVM_FFI_RUNTIME_STRUCTURAL_OBJECT_TABLE_H_
#define TVM_FFI_RUNTIME_STRUCTURAL_OBJECT_TABLE_H_

#include <tvm/ffi/impl/value.h>

#include <vector>

namespace tvm::ffi::runtime {

// Keeps its keys alive: hooks pass temporaries, whose addresses would otherwise be used again.
// Open addressing, since an allocation for each entry would cost more than hashing the object.
template <typename Value>
class ObjectTable {
 public:
  ObjectTable() = default;
  ObjectTable(const ObjectTable&) = delete;
  ~ObjectTable() {
    for (const Slot& slot : slots_) {
      if (slot.key != nullptr) impl::Release(slot.key);
    }
  }

  size_t size() const { return size_; }

  // Null if there is no entry. Valid until the next Set.
  const Value* Find(const TVMFFIObject* key) const {
    if (size_ == 0) return nullptr;
    const Slot& slot = slots_[Position(key)];
    return slot.key != nullptr ? &slot.value : nullptr;
  }

  void Set(TVMFFIObject* key, Value value) {
    if (2 * size_ >= slots_.size()) Grow();
    Slot& slot = slots_[Position(key)];
    if (slot.key == nullptr) {
      impl::Retain(key);
      ++size_;
    }
    slot = {key, value};
  }

 private:
  struct Slot {
    TVMFFIObject* key;
    Value value;
  };

  size_t Position(const TVMFFIObject* key) const {
    size_t at = reinterpret_cast<uintptr_t>(key) * 11400714819323198485u >> shift_;
    while (slots_[at].key != key && slots_[at].key != nullptr) at = (at + 1) & (slots_.size() - 1);
    return at;
  }

  TVM_FFI_NO_INLINE void Grow() {
    std::vector<Slot> old(slots_.empty() ? 32 : 4 * slots_.size());
    old.swap(slots_);
    shift_ = 64 - __builtin_ctzll(slots_.size());
    for (const Slot& slot : old) {
      if (slot.key != nullptr) slots_[Position(slot.key)] = slot;
    }
  }

  std::vector<Slot> slots_;
  size_t size_ = 0;
  int shift_ = 0;
};

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_STRUCTURAL_OBJECT_TABLE_H_
