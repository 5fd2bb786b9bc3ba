// Storage that other threads read with no lock while it grows.
#ifndef TVM_FFI_RUNTIME_CORE_PUBLISHED_H_
#define TVM_FFI_RUNTIME_CORE_PUBLISHED_H_

#include <algorithm>
#include <cstdint>
#include <forward_list>
#include <memory>

namespace tvm::ffi::runtime {

// An array whose outgrown buffers stay valid. Writers hold a lock.
template <typename T>
class PublishedArray {
 public:
  // Returns the storage, with room for `count` items. New items are zero.
  T* Reserve(int32_t count) {
    if (count > capacity_) {
      int32_t capacity = std::max(count, capacity_ * 2);
      auto grown = std::make_unique<T[]>(capacity);
      if (capacity_ != 0) std::copy_n(buffers_.front().get(), capacity_, grown.get());
      buffers_.push_front(std::move(grown));
      capacity_ = capacity;
    }
    return buffers_.front().get();
  }

 private:
  std::forward_list<std::unique_ptr<T[]>> buffers_;
  int32_t capacity_ = 0;
};

// The storage goes first, so a reader that sees the new size also sees storage that large.
template <typename T>
void Publish(const T*& data, int32_t& size, const T* new_data, int32_t new_size) {
  __atomic_store_n(&data, new_data, __ATOMIC_RELEASE);
  __atomic_store_n(&size, new_size, __ATOMIC_RELEASE);
}

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_CORE_PUBLISHED_H_
