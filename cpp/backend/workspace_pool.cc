#include "workspace_pool.h"

#include <tvm/ffi/extra/c_env_api.h>

#include <algorithm>
#include <cstdlib>
#include <string>

namespace tvm::ffi::backend {
namespace {

constexpr uint64_t kAlignment = 64;
constexpr size_t kMaxIdleBlocks = 32;
constexpr uint64_t kMaxIdleBytes = uint64_t{256} << 20;
// More than any address space holds.
constexpr uint64_t kImpossibleSize = uint64_t{1} << 56;

bool Same(DLDevice a, DLDevice b) {
  return a.device_type == b.device_type && a.device_id == b.device_id;
}

bool Fail(const char* kind, DLDevice device, uint64_t size, const char* reason) {
  std::string message = "Cannot allocate a workspace of " + std::to_string(size) +
                        " bytes on device type " + std::to_string(device.device_type) + ": ";
  TVMFFIErrorSetRaisedFromCStr(kind, (message + reason).c_str());
  return false;
}

}  // namespace

bool WorkspacePool::Obtain(Block& block) {
  if (block.device.device_type == kDLCPU) {
    if (posix_memalign(&block.data, kAlignment, block.size) == 0) return true;
    return Fail("MemoryError", block.device, block.size, "out of memory");
  }
  if (!TVMFFIEnvGetDLPackManagedTensorAllocator()) {
    return Fail("RuntimeError", block.device, block.size,
                "no allocator is registered (see TVMFFIEnvSetDLPackManagedTensorAllocator)");
  }
  int64_t extent = static_cast<int64_t>(block.size), stride = 1;
  DLTensor prototype{nullptr, block.device, 1, {kDLUInt, 8, 1}, &extent, &stride, 0};
  if (TVMFFIEnvTensorAlloc(&prototype, &block.tensor) != 0) return false;
  const DLTensor* tensor = TVMFFITensorGetDLTensorPtr(block.tensor);
  block.data = static_cast<char*>(tensor->data) + tensor->byte_offset;
  if (block.data && reinterpret_cast<uintptr_t>(block.data) % kAlignment == 0) return true;
  Release(block);
  return Fail("RuntimeError", block.device, block.size,
              "the registered allocator did not give memory aligned to 64 bytes");
}

void WorkspacePool::Release(const Block& block) {
  if (block.tensor) {
    TVMFFIObjectDecRef(block.tensor);
  } else {
    std::free(block.data);
  }
}

WorkspacePool::Block WorkspacePool::TakeIdle(size_t index) {
  Block block = idle_[index];
  idle_.erase(idle_.begin() + index);
  idle_bytes_ -= block.size;
  return block;
}

void WorkspacePool::Evict(size_t index, std::unique_lock<std::mutex>& lock) {
  Block block = TakeIdle(index);
  lock.unlock();
  Release(block);
  lock.lock();
}

void* WorkspacePool::Allocate(DLDevice device, uint64_t size) {
  if (size >= kImpossibleSize) {
    Fail("MemoryError", device, size, "out of memory");
    return nullptr;
  }
  size = std::max(size, kAlignment);
  void* stream = device.device_type == kDLCPU
                     ? nullptr
                     : TVMFFIEnvGetStream(device.device_type, device.device_id);

  std::unique_lock lock(mutex_);
  const size_t none = idle_.size();
  size_t fit = none, outgrown = none;
  for (size_t i = idle_.size(); i-- > 0;) {
    const Block& block = idle_[i];
    if (!Same(block.device, device) || block.stream != stream) continue;
    if (block.size < size) {
      if (outgrown == none || block.size > idle_[outgrown].size) outgrown = i;
    } else if (fit == none || block.size < idle_[fit].size) {
      fit = i;
      if (block.size == size) break;
    }
  }
  if (fit != none) return used_.emplace_back(TakeIdle(fit)).data;

  // The new block can do the work of a smaller one, so growing sizes do not pile up.
  if (outgrown != none) Evict(outgrown, lock);
  bool can_make_room = !idle_.empty();
  lock.unlock();
  Block block{nullptr, size, device, stream, nullptr};
  if (!Obtain(block)) {
    if (!can_make_room) return nullptr;
    TVMFFIObjectHandle error = nullptr;
    TVMFFIErrorMoveFromRaised(&error);
    TVMFFIObjectDecRef(error);
    Reset(true);
    if (!Obtain(block)) return nullptr;
  }
  lock.lock();
  return used_.emplace_back(block).data;
}

bool WorkspacePool::Free(DLDevice device, void* data) {
  std::unique_lock lock(mutex_);
  // Kernels free in the reverse order of allocation.
  auto found = std::find_if(used_.rbegin(), used_.rend(), [&](const Block& block) {
    return block.data == data && Same(block.device, device);
  });
  if (found == used_.rend()) return false;
  const uint64_t size = idle_.emplace_back(*found).size;
  idle_bytes_ += size;
  used_.erase(found.base() - 1);
  if (!keeps_blocks_ || size > kMaxIdleBytes) Evict(idle_.size() - 1, lock);
  while (idle_.size() > kMaxIdleBlocks || idle_bytes_ > kMaxIdleBytes) Evict(0, lock);
  return true;
}

void WorkspacePool::Reset(bool keeps_blocks) {
  std::unique_lock lock(mutex_);
  keeps_blocks_ = keeps_blocks;
  while (!idle_.empty()) Evict(0, lock);
}

}  // namespace tvm::ffi::backend
