// Any embedded blob is refused, or gives modules whose imports can be searched and freed.
#include "module/blob.h"

#include <sanitizer/asan_interface.h>
#include <tvm/ffi/reflection/registry.h>

#include "fuzz.h"

using namespace tvm::ffi;

struct EmptyModule : ModuleObj {
  const char* kind() const override { return "empty"; }
  Optional<Function> GetFunction(const String&) override { return std::nullopt; }
};

static Module NewModule() { return Module(make_object<EmptyModule>()); }

TVM_FFI_STATIC_INIT_BLOCK() {
  reflection::GlobalDef().def("ffi.Module.load_from_bytes.empty",
                              [](Bytes) { return NewModule(); });
}

// The reader is called directly: a library is never unloaded, so loading one per input would leak.
void Fuzz(std::string_view input) {
  // A blob must lie in a loaded segment, and starts with its size.
  alignas(8) static char blob[1 << 16];
  uint64_t size = std::min(input.size(), sizeof blob - sizeof size);
  ASAN_POISON_MEMORY_REGION(blob, sizeof blob);
  ASAN_UNPOISON_MEMORY_REGION(blob, sizeof size + size);
  std::memcpy(blob, &size, sizeof size);
  input.copy(blob + sizeof size, size);
  Accepts({"ValueError", "RuntimeError"},
          [&] { runtime::ReadBlob(blob, NewModule())->GetFunction("absent", true); });
}
