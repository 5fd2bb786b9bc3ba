#ifndef TVM_FFI_BACKEND_WORKSPACE_POOL_H_
#define TVM_FFI_BACKEND_WORKSPACE_POOL_H_

#include <tvm/ffi/c_api.h>

#include <cstdint>
#include <mutex>
#include <vector>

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

  std::mutex& mutex() { return mutex_; }

 private:
  struct Block {
    void* data;
    uint64_t size;
    DLDevice device;
    // A device may still be using a freed block, so only later work on its stream may have it.
    void* stream;
    // The owner of memory on a device other than the CPU.
    TVMFFIObjectHandle tensor;
  };

  static bool Obtain(Block& block);
  static void Release(const Block& block);
  Block TakeIdle(size_t index);
  // Unlocks while it releases a block, because a tensor's deleter may wait for the GIL.
  void Evict(size_t index, std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  // Both are ordered from oldest to newest.
  std::vector<Block> used_, idle_;
  uint64_t idle_bytes_ = 0;
  bool keeps_blocks_ = true;
};

}  // namespace tvm::ffi::backend

#endif  // TVM_FFI_BACKEND_WORKSPACE_POOL_H_
