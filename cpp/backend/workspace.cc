// Gives each thread a pool of workspaces, and finds the pool that a workspace came from.
#include <pthread.h>
#include <tvm/runtime/c_backend_api.h>

#include <atomic>

#include "status.h"
#include "workspace_pool.h"

namespace tvm::ffi::backend {
namespace {

// A workspace may outlive its thread, so a pool is never destroyed: it passes to a later thread.
struct Slot {
  WorkspacePool pool;
  std::atomic<bool> taken{true};
  Slot* next = nullptr;
};

std::atomic<Slot*> slots{nullptr};
thread_local Slot* own_slot = nullptr;

void Vacate(void*) {
  own_slot->pool.Reset(false);
  own_slot->taken = false;
  own_slot = nullptr;
}

// Unlike a thread_local's destructor, a key's does not run in exit(). By then Python has shut down,
// and the deleters of its tensors cannot be called.
const pthread_key_t exit_key = [] {
  pthread_key_t key = -1;
  pthread_key_create(&key, Vacate);
  return key;
}();

// Other threads may have been changing their pools, so the child of a fork keeps only its own.
[[maybe_unused]] const int fork_hook = pthread_atfork(
    [] {
      if (own_slot) own_slot->pool.mutex().lock();
    },
    [] {
      if (own_slot) own_slot->pool.mutex().unlock();
    },
    [] {
      slots = own_slot;
      if (!own_slot) return;
      own_slot->next = nullptr;
      own_slot->pool.mutex().unlock();
    });

Slot* TakeSlot() {
  for (Slot* slot = slots; slot; slot = slot->next) {
    if (slot->taken.exchange(true)) continue;
    slot->pool.Reset(true);
    return slot;
  }
  Slot* slot = new Slot;
  while (!slots.compare_exchange_weak(slot->next, slot)) {
  }
  return slot;
}

WorkspacePool& OwnPool() {
  if (!own_slot) pthread_setspecific(exit_key, own_slot = TakeSlot());
  return own_slot->pool;
}

// All CPU memory is alike, whatever its device's number.
DLDevice DeviceOf(int type, int id) {
  return {static_cast<DLDeviceType>(type), type == kDLCPU ? 0 : id};
}

}  // namespace
}  // namespace tvm::ffi::backend

using namespace tvm::ffi::backend;

void* TVMBackendAllocWorkspace(int device_type, int device_id, uint64_t nbytes,
                               int /*dtype_code_hint*/, int /*dtype_bits_hint*/) {
  void* data = nullptr;
  StatusOf([&] {
    if (device_type <= 0 || device_id < 0) return Refuse("A workspace needs a valid device");
    data = OwnPool().Allocate(DeviceOf(device_type, device_id), nbytes);
    return 0;
  });
  return data;
}

int TVMBackendFreeWorkspace(int device_type, int device_id, void* ptr) {
  return StatusOf([&] {
    DLDevice device = DeviceOf(device_type, device_id);
    if (!ptr || (own_slot && own_slot->pool.Free(device, ptr))) return 0;
    for (Slot* slot = slots; slot; slot = slot->next) {
      if (slot->pool.Free(device, ptr)) return 0;
    }
    return Refuse("The pointer is not a workspace in use on that device: was it freed already?");
  });
}
