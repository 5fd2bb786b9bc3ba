// The call environment: the thread's streams and allocator, and the host's signals.
#include <tvm/ffi/error.h>
#include <tvm/ffi/extra/c_env_api.h>

#include <atomic>

#include "core/signals.h"
#include "platform/export.h"

namespace tvm::ffi::runtime {
namespace {

struct DeviceStream {
  int32_t type, id;
  TVMFFIStreamHandle stream;
  DeviceStream* next;
};

// A thread uses few devices, so a list does.
struct Streams {
  ~Streams() {
    while (first != nullptr) delete __atomic_exchange_n(&first, first->next, __ATOMIC_RELAXED);
  }
  DeviceStream* Find(int32_t type, int32_t id) const {
    DeviceStream* entry = first;
    while (entry != nullptr && (entry->type != type || entry->id != id)) entry = entry->next;
    return entry;
  }

  DeviceStream* first = nullptr;
};

thread_local Streams streams;
thread_local DLPackManagedTensorAllocator thread_allocator = nullptr;
std::atomic<DLPackManagedTensorAllocator> default_allocator{nullptr};

std::atomic<void*> check_signals{nullptr}, take_gil{nullptr}, release_gil{nullptr},
    holds_gil{nullptr};

}  // namespace

bool IsInHost() {
  auto holds = reinterpret_cast<int (*)()>(holds_gil.load());
  return holds != nullptr && holds() != 0;
}

bool SignalHandlerRaised() { return IsInHost() && TVMFFIEnvCheckSignals() != 0; }

void ThrowHostError() { throw EnvErrorAlreadySet(); }

TVM_FFI_C_EXPORT int TVMFFIEnvSetStream(int32_t type, int32_t id, TVMFFIStreamHandle stream,
                                        TVMFFIStreamHandle* previous) {
  TVM_FFI_SAFE_CALL_BEGIN();
  Streams& own = streams;
  DeviceStream* entry = own.Find(type, id);
  if (entry == nullptr) entry = own.first = new DeviceStream{type, id, nullptr, own.first};
  if (previous != nullptr) *previous = entry->stream;
  entry->stream = stream;
  TVM_FFI_SAFE_CALL_END();
}

TVM_FFI_C_EXPORT TVMFFIStreamHandle TVMFFIEnvGetStream(int32_t type, int32_t id) {
  const DeviceStream* entry = streams.Find(type, id);
  return entry != nullptr ? entry->stream : nullptr;
}

TVM_FFI_C_EXPORT int TVMFFIEnvSetDLPackManagedTensorAllocator(
    DLPackManagedTensorAllocator allocator, int also_default,
    DLPackManagedTensorAllocator* previous) {
  DLPackManagedTensorAllocator before = std::exchange(thread_allocator, allocator);
  if (previous != nullptr) *previous = before;
  if (also_default) default_allocator = allocator;
  return 0;
}

TVM_FFI_C_EXPORT DLPackManagedTensorAllocator TVMFFIEnvGetDLPackManagedTensorAllocator() {
  return thread_allocator != nullptr ? thread_allocator : default_allocator.load();
}

TVM_FFI_C_EXPORT int TVMFFIEnvTensorAlloc(DLTensor* like, TVMFFIObjectHandle* out) {
  DLPackManagedTensorAllocator allocate = TVMFFIEnvGetDLPackManagedTensorAllocator();
  if (allocate == nullptr) {
    return impl::Raise(
        "RuntimeError",
        "TVMFFIEnvTensorAlloc: allocator is nullptr. The allocator comes from an argument "
        "whose class has __dlpack_c_exchange_api__, such as a torch tensor, or from "
        "TVMFFIEnvSetDLPackManagedTensorAllocator");
  }
  DLManagedTensorVersioned* loan = nullptr;
  auto report = [](void*, const char* kind, const char* message) { impl::Raise(kind, message); };
  if (allocate(like, &loan, nullptr, report) != 0) return -1;
  if (loan == nullptr) return impl::Raise("RuntimeError", "The tensor allocator returned nothing");
  int status = TVMFFITensorFromDLPackVersioned(loan, 0, 0, out);
  if (status != 0 && loan->deleter != nullptr) loan->deleter(loan);
  return status;
}

TVM_FFI_C_EXPORT int TVMFFIEnvCheckSignals() {
  auto check = reinterpret_cast<int (*)()>(check_signals.load());
  auto take = reinterpret_cast<int (*)()>(take_gil.load());
  auto release = reinterpret_cast<void (*)(int)>(release_gil.load());
  if (check == nullptr || take == nullptr || release == nullptr) return 0;
  int state = take();
  int pending = check();
  release(state);
  return pending != 0 ? -1 : 0;
}

TVM_FFI_C_EXPORT int TVMFFIEnvRegisterCAPI(const char* name, void* address) {
  TVM_FFI_SAFE_CALL_BEGIN();
  std::string_view wanted = name;
  std::atomic<void*>* slot = wanted == "PyErr_CheckSignals"   ? &check_signals
                             : wanted == "PyGILState_Ensure"  ? &take_gil
                             : wanted == "PyGILState_Release" ? &release_gil
                             : wanted == "PyGILState_Check"   ? &holds_gil
                                                              : nullptr;
  if (slot == nullptr)
    impl::Throw("ValueError", {"Unknown env API ", wanted, ": the runtime has no use for it"});
  *slot = address;
  TVM_FFI_SAFE_CALL_END();
}

}  // namespace tvm::ffi::runtime
