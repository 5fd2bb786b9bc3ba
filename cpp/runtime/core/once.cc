// One-time initialisation of a handle.
#include <pthread.h>
#include <tvm/ffi/error.h>

#include <mutex>

#include "platform/export.h"

namespace tvm::ffi::runtime {
namespace {

// Recursive, since one initialiser may need another handle.
std::recursive_mutex initializing;

// An initialiser may run long, so a fork does not wait for it: the child starts afresh.
[[maybe_unused]] const int kForkHandler =
    pthread_atfork(nullptr, nullptr, [] { new (&initializing) std::recursive_mutex(); });

}  // namespace

TVM_FFI_C_EXPORT int TVMFFIHandleInitOnce(void** slot, int (*create)(void** out)) {
  if (__atomic_load_n(slot, __ATOMIC_ACQUIRE) != nullptr) return 0;
  std::lock_guard lock(initializing);
  if (__atomic_load_n(slot, __ATOMIC_ACQUIRE) != nullptr) return 0;
  void* handle = nullptr;
  if (int status = create(&handle)) return status;
  if (handle == nullptr)
    return impl::Raise("RuntimeError", "The initialiser of a handle gave null");
  __atomic_store_n(slot, handle, __ATOMIC_RELEASE);
  return 0;
}

TVM_FFI_C_EXPORT int TVMFFIHandleDeinitOnce(void** slot, int (*destroy)(void* held)) {
  void* handle = __atomic_exchange_n(slot, nullptr, __ATOMIC_ACQ_REL);
  return handle != nullptr ? destroy(handle) : 0;
}

}  // namespace tvm::ffi::runtime
