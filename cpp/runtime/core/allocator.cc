// The allocator hook that binaries built with the headers of version 0.1.13 call.
#include <tvm/ffi/error.h>

#include <algorithm>
#include <atomic>

#include "platform/export.h"

namespace tvm::ffi::runtime {
namespace {

// Directly before each body.
struct Prefix {
  void* block;
  TVMFFIObjectAllocHeader header;
};

void FreeBody(void* body) { std::free(static_cast<Prefix*>(body)[-1].block); }

int NewBody(size_t size, size_t alignment, void*& body) {
  TVM_FFI_SAFE_CALL_BEGIN();
  size_t lead = std::max(alignment, sizeof(Prefix));
  void* block = impl::Allocate(impl::SizeWithItems(lead, size, 1), lead);
  body = static_cast<char*>(block) + lead;
  static_cast<Prefix*>(body)[-1] = {block, {&FreeBody}};
  TVM_FFI_SAFE_CALL_END();
}

void* AllocateBody(size_t size, size_t alignment, int32_t, void*) {
  void* body = nullptr;
  NewBody(size, alignment, body);
  return body;
}

TVMFFICustomAllocator built_in{&AllocateBody, nullptr};
std::atomic<TVMFFICustomAllocator*> current{&built_in};

}  // namespace

TVM_FFI_C_EXPORT TVMFFICustomAllocator* TVMFFIGetCustomAllocator() { return current; }

TVM_FFI_C_EXPORT int TVMFFISetCustomAllocator(TVMFFICustomAllocator* allocator) {
  current = allocator != nullptr ? allocator : &built_in;
  return 0;
}

}  // namespace tvm::ffi::runtime
