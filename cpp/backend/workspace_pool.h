#ifndef TVM_FFI_BACKEND_WORKSPACE_POOL_H_
#define TVM_FFI_BACKEND_WORKSPACE_POOL_H_

#include <tvm/ffi/c_api.h>

#include <cstdint>
#include <mutex>
#include <vector>

#include "spin_lock.h"

namespace tvm::ffi::backend {

// The blocks that one thread has allocated: those in use, and a bounded number kept for reuse.
// Its lock is contended only when another thread frees one of them.
class WorkspacePool {
 public:
  // Returns null, with an error raised, if there is no such memory.
  void* Allocate(DLDevice device, uint64_t size);

  // Returns false if this pool has no such block in use.
  bool Free(DLDevice device, void* data);

  // Releases the blocks kept for reuse, and says whether to keep any from now on.
  void Reset(bool keeps_blocks);

  SpinLock& mutex() { return mutex_; }

 private:
  struct Block {
    void* data;
    uint64_t size;
    DLDevice device;
    // A device may still be using a freed block, so only later work on its stream may have it.
    void* stream;
    // The owner of memory on a device other than the CPU.
    TVMFFIObjectHandle tensor;
    // The value of `frees_` when it was freed, or 0 while it is in use.
    uint64_t freed_at;
  };

  static bool Obtain(Block& block);
  static void Release(const Block& block);
  void* AllocateNew(Block block);
  // Visits the blocks kept for reuse, newest first, until `visit` returns false.
  template <typename Visit>
  void ForEachIdle(Visit visit);
  Block& OldestIdle();
  // Unlocks while it releases the block, because a tensor's deleter may wait for the GIL.
  void Evict(Block& idle, std::unique_lock<SpinLock>& lock);

  SpinLock mutex_;
  // In order of creation. Reusing or freeing a block moves nothing.
  std::vector<Block> blocks_;
  uint64_t idle_count_ = 0, idle_bytes_ = 0, frees_ = 0;
  bool keeps_blocks_ = true;
};

}  // namespace tvm::ffi::backend

#endif  // TVM_FFI_BACKEND_WORKSPACE_POOL_H_
