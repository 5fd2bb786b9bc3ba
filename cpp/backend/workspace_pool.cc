#include "workspace_pool.h"

#include <tvm/ffi/extra/c_env_api.h>

#include <algorithm>
#include <cstdlib>
#include <string>

#include "status.h"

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
  block.tensor = nullptr;
  if (block.size >= kImpossibleSize)
    return Fail("MemoryError", block.device, block.size, "out of memory");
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

template <typename Visit>
void WorkspacePool::ForEachIdle(Visit visit) {
  auto block = blocks_.rbegin();
  for (uint64_t left = idle_count_; left > 0; ++block) {
    if (block->freed_at == 0) continue;
    if (!visit(*block)) return;
    --left;
  }
}

WorkspacePool::Block& WorkspacePool::OldestIdle() {
  Block* oldest = nullptr;
  ForEachIdle([&](Block& block) {
    if (!oldest || block.freed_at < oldest->freed_at) oldest = &block;
    return true;
  });
  return *oldest;
}

void WorkspacePool::Evict(Block& idle, std::unique_lock<SpinLock>& lock) {
  Block block = idle;
  blocks_.erase(blocks_.begin() + (&idle - blocks_.data()));
  --idle_count_;
  idle_bytes_ -= block.size;
  lock.unlock();
  Release(block);
  lock.lock();
}

void* WorkspacePool::Allocate(DLDevice device, uint64_t size) {
  size = std::max(size, kAlignment);
  void* stream = nullptr;
  if (device.device_type != kDLCPU)
    stream = TVMFFIEnvGetStream(device.device_type, device.device_id);

  std::unique_lock lock(mutex_);
  Block *fit = nullptr, *outgrown = nullptr;
  ForEachIdle([&](Block& block) {
    if (!Same(block.device, device) || block.stream != stream) return true;
    if (block.size < size) {
      if (!outgrown || block.size > outgrown->size) outgrown = &block;
    } else if (!fit || block.size < fit->size) {
      fit = &block;
    }
    return block.size != size;
  });
  if (fit) {
    fit->freed_at = 0;
    --idle_count_;
    idle_bytes_ -= fit->size;
    return fit->data;
  }
  // The new block can do the work of a smaller one, so growing sizes do not pile up.
  if (outgrown && size <= kMaxIdleBytes) Evict(*outgrown, lock);
  lock.unlock();
  return AllocateNew({nullptr, size, device, stream, nullptr, 0});
}

void* WorkspacePool::AllocateNew(Block block) {
  if (!Obtain(block)) {
    // The idle blocks may be what fills the device.
    TVMFFIObjectDecRef(TakeError("no memory"));
    Reset(true);
    if (!Obtain(block)) return nullptr;
  }
  std::lock_guard lock(mutex_);
  return blocks_.emplace_back(block).data;
}

bool WorkspacePool::Free(DLDevice device, void* data) {
  std::unique_lock lock(mutex_);
  auto block = blocks_.rbegin();
  while (block != blocks_.rend() && (block->data != data || !Same(block->device, device))) ++block;
  if (block == blocks_.rend() || block->freed_at != 0) return false;
  block->freed_at = ++frees_;
  ++idle_count_;
  idle_bytes_ += block->size;
  if (!keeps_blocks_ || block->size > kMaxIdleBytes) Evict(*block, lock);
  while (idle_count_ > kMaxIdleBlocks || idle_bytes_ > kMaxIdleBytes) Evict(OldestIdle(), lock);
  return true;
}

void WorkspacePool::Reset(bool keeps_blocks) {
  std::unique_lock lock(mutex_);
  keeps_blocks_ = keeps_blocks;
  while (idle_count_ > 0) Evict(OldestIdle(), lock);
}

}  // namespace tvm::ffi::backend
